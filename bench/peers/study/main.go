// Command study runs a study through the library, in goptuna's memory, and prints its answer as JSON.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"runtime"

	"github.com/c-bata/goptuna"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: study FILE SPEC_AS_JSON")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, path, settings string) error {
	var spec tuner.Spec
	if err := json.Unmarshal([]byte(settings), &spec); err != nil {
		return err
	}
	search, err := newSearch(ctx, path, spec)
	if err != nil {
		return err
	}
	study, err := goptuna.CreateStudy("bench", goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner()))
	if err != nil {
		return err
	}
	var optimizing errgroup.Group
	workers := runtime.GOMAXPROCS(0)
	for w := range workers {
		optimizing.Go(func() error { return study.Optimize(search.Objective, (search.Trials()+w)/workers) })
	}
	if err := optimizing.Wait(); err != nil {
		return err
	}
	answer, err := search.Answer(ctx, study, workers)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(answer)
}

func newSearch(ctx context.Context, path string, spec tuner.Spec) (*tuner.Search, error) {
	set, err := dataset.Load(ctx, path, spec.Options, nil)
	if err != nil {
		return nil, err
	}
	problem, err := objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{})
	if err != nil {
		return nil, err
	}
	return tuner.New(problem, spec)
}
