package store_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/objective"
)

// BenchmarkBookkeeping times whole trials, from claim to commit, early and late
// in one long study. The objective only asks for parameters and leaves a result, so
// what is timed is the store. Run it with -benchtime 1x.
func BenchmarkBookkeeping(b *testing.B) {
	const window = 2000 // trials; long enough to include its share of checkpoints
	starts := []int{100, 10_000, 100_000}
	pgtest.Each(b, func(b *testing.B, dsn string) {
		s := open(b, dsn)
		for run := 0; b.Loop(); run++ {
			_, session := join(b, s, submit(b, s, submission(fmt.Sprint(run), starts[len(starts)-1]+window)))
			done := 0
			runTo := func(number int) time.Duration {
				start := time.Now()
				for ; done < number; done++ {
					trial := claim(b, session)
					_, batchErr := trial.SuggestInt("batch_size", 1, 1024)
					alpha, alphaErr := trial.SuggestLogFloat("alpha", 1e-3, 1)
					_, scheduleErr := trial.SuggestCategorical("schedule", objective.Schedules())
					check(b, errors.Join(batchErr, alphaErr, scheduleErr, trial.SetUserAttr("result", strings.Repeat("x", 300))))
					finish(b, session, trial, alpha, nil)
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
