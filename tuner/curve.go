package tuner

import (
	"context"
	"math"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// Curve is the loss along one run, at the steps that CurveStep gives and at its first and last.
type Curve struct {
	Schedule string    `json:"schedule"`
	Steps    []int     `json:"steps"`
	Loss     []float64 `json:"loss"`
}

// CurveStep returns the first rounded power of √2 from step on.
func CurveStep(step int) int {
	for i := 0.0; ; i++ {
		if k := int(math.Round(math.Exp2(i / 2))); k >= step {
			return k
		}
	}
}

// curves returns the jobs that follow one run of each schedule's best. Each point can cost a pass over the data.
func (v validation) curves(ctx context.Context, e objective.Experiment, a *Answer) (jobs []func() error) {
	for _, schedule := range v.summary.space.schedules {
		best, i := v.summary.bestOf(schedule), len(a.Curves)
		if best == nil {
			continue
		}
		a.Curves = append(a.Curves, Curve{Schedule: schedule})
		jobs = append(jobs, func() error {
			curve, last := &a.Curves[i], int(math.Ceil(best.Steps))
			return e.Walk(ctx, best.Config, v.Seed, stats.FirstFreshRun, last, func(k int, x []float64) bool {
				if k != 0 && k != last && k != CurveStep(k) {
					return true
				}
				loss := objective.LossToShow(ctx, e.Problem, x, 0.01)
				finite := !math.IsNaN(loss) && !math.IsInf(loss, 0)
				if finite {
					curve.Steps, curve.Loss = append(curve.Steps, k), append(curve.Loss, loss)
				}
				return finite
			})
		})
	}
	return jobs
}
