package store_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// BenchmarkBookkeeping times whole trials, from claim to commit, early and late
// in one long study. The target is met at the start, so that RSGD takes no step
// and what remains is sampling and the store. Run it with -benchtime 1x.
func BenchmarkBookkeeping(b *testing.B) {
	const window = 2000 // trials; long enough to include its share of checkpoints
	starts := []int{100, 10_000, 100_000}
	pgtest.Each(b, func(b *testing.B, dsn string) {
		s := open(b, dsn)
		for run := 0; b.Loop(); run++ {
			sub := submission(fmt.Sprint(run), starts[len(starts)-1]+window)
			sub.Spec.Epsilon, sub.Spec.Batch = 1e6, tuner.Range{Low: 1, High: 1024}
			problem, err := objective.NewCentroid(b.Context(), sub.Set.Manifold(), sub.Set.Points, objective.SolveOptions{})
			check(b, err)
			search, err := tuner.New(problem, sub.Spec)
			check(b, err)
			_, session := join(b, s, submit(b, s, sub))
			session.Study.Sampler, session.Study.Pruner = search.Sampler(), search.Pruner()

			done := 0
			runTo := func(number int) time.Duration {
				start := time.Now()
				for ; done < number; done++ {
					trial := claim(b, session)
					value, outcome := search.Objective(trial)
					finish(b, session, trial, value, outcome)
				}
				return time.Since(start)
			}
			for _, start := range starts {
				runTo(start)
				b.ReportMetric(runTo(start+window).Seconds()*1e3/window, fmt.Sprintf("ms/trial@%d", start))
			}
		}
	})
}
