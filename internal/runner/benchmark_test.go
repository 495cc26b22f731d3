package runner

import (
	"fmt"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// BenchmarkTwoWorkers times the default study on 22 x 22 matrices, from the start
// of the processes to the final answer, with one one-core process and with two.
// Run it with -benchtime 1x, on a machine with two idle cores.
func BenchmarkTwoWorkers(b *testing.B) {
	pgtest.Each(b, func(b *testing.B, dsn string) {
		s := open(b, dsn)
		timeStudy := func(name string, processes int) float64 {
			study := submitOn(b, s, tuner.Spec{Name: name}, randomSet(288, 22))
			start, announced := time.Now(), ledger{counts: map[int]int{}}
			for range processes {
				defer announced.spawn(b, dsn, 1, "GOMAXPROCS=1").kill()
			}
			for study.Active() {
				time.Sleep(50 * time.Millisecond)
				study = find(b, s, name)
			}
			if study.State != store.Done {
				b.Fatalf("study = %+v", study)
			}
			return time.Since(start).Seconds()
		}
		for run := 0; b.Loop(); run++ {
			one, two := timeStudy(fmt.Sprint("one", run), 1), timeStudy(fmt.Sprint("two", run), 2)
			b.ReportMetric(one, "s/one-worker")
			b.ReportMetric(two, "s/two-workers")
			b.ReportMetric(one/two, "speedup")
		}
	})
}
