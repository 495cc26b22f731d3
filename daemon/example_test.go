package daemon_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func Example() {
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	dir, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(context.Background())
	db, err := daemon.Open(ctx, filepath.Join(dir, "critbatch.db"))
	must(err)
	defer db.Close()

	listener, err := daemon.Listen("127.0.0.1:0")
	must(err)
	var serving sync.WaitGroup
	serving.Go(func() { must(daemon.Serve(ctx, listener, db, daemon.Options{})) })
	defer serving.Wait()
	defer stop()

	client, err := daemon.NewClient(listener.Addr().String(), "")
	must(err)
	set := &dataset.Set{Name: "four numbers", Kind: dataset.SPD, Dim: 1, Points: []float64{2, 3, 5, 8}}
	study, err := client.Submit(ctx, tuner.Spec{Name: "mine", Trials: 20}, set)
	must(err)
	fmt.Println(study.Study, "on", study.Data, "has a budget of", study.Budget)
	// Output: mine on four numbers has a budget of 20
}
