package tuner

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// Curve is the loss along one run, at the steps that CurveStep gives and at its first and last.
type Curve struct {
	Schedule string    `json:"schedule"`
	Steps    []int     `json:"steps"`
	Loss     []float64 `json:"loss"`
	// Band is there for the study's best configuration, if its runs differ and are cheap to follow.
	Band *Band `json:"band,omitempty"`
}

// A Band holds quantiles of the loss over several runs, which go on past K. A share
// Confidence of them is at or below High, and as many are at or above Low.
type Band struct {
	Runs       int       `json:"runs"`
	Confidence float64   `json:"confidence"`
	Steps      []int     `json:"steps"`
	Low        []float64 `json:"low"`
	Median     []float64 `json:"median"`
	High       []float64 `json:"high"`
}

// CurveStep returns the first rounded power of √2 from step on.
func CurveStep(step int) int {
	for i := 0.0; ; i++ {
		if k := int(math.Round(math.Exp2(i / 2))); k >= step {
			return k
		}
	}
}

// curves returns the jobs that follow one run of each schedule's best, and several of the best of all.
func (v validation) curves(ctx context.Context, e objective.Experiment, a *Answer) (jobs []func() error) {
	for _, schedule := range v.summary.space.schedules {
		best, i := v.summary.bestOf(schedule), len(a.Curves)
		if best == nil {
			continue
		}
		a.Curves = append(a.Curves, Curve{Schedule: schedule})
		jobs = append(jobs, func() (err error) {
			steps, last := []int{0}, int(math.Ceil(best.Steps))
			for k := 0; k < last; steps = append(steps, k) {
				k = min(CurveStep(k+1), last)
			}
			curve := &a.Curves[i]
			curve.Loss, err = v.losses(ctx, e, best.Config, 0, steps)
			curve.Steps = steps[:len(curve.Loss)]
			return err
		})
		if best == v.summary.best() && !v.Deterministic {
			jobs = append(jobs, func() (err error) {
				a.Curves[i].Band, err = v.band(ctx, e, best.Point)
				return err
			})
		}
	}
	return jobs
}

const (
	// bandShare is the most that a band may cost, as a share of the trials' gradients.
	bandShare = 1.0 / 20
	// A band has between so many runs, or none.
	fewestBandRuns, mostBandRuns = 10, 100
)

func (v validation) band(ctx context.Context, e objective.Experiment, p objective.Point) (*Band, error) {
	const lanes = 16 // A lone run's step costs at least so many gradients, and each loss a pass over the data.
	steps := bandSteps(p)
	cost := float64(steps[len(steps)-1])*max(p.SFO/p.Steps, lanes) + float64(len(steps)*v.Hints.Samples)
	runs := int(min(bandShare*float64(v.summary.oracleCalls)/cost, mostBandRuns))
	if runs < fewestBandRuns {
		return nil, nil
	}
	atStep := make([][]float64, len(steps))
	for run := range runs {
		losses, err := v.losses(ctx, e, p.Config, run, steps)
		if err != nil {
			return nil, err
		}
		for i, loss := range losses {
			atStep[i] = append(atStep[i], loss)
		}
	}
	b := &Band{Runs: runs, Confidence: cmp.Or(v.Confidence, objective.DefaultConfidence)}
	rank := int(math.Ceil(b.Confidence*float64(runs) - 1e-9))
	for i, losses := range atStep {
		if len(losses) < rank { // The runs that have diverged would be the highest.
			break
		}
		slices.Sort(losses)
		b.Steps = append(b.Steps, steps[i])
		b.Low, b.Median, b.High = append(b.Low, losses[min(runs-rank, rank-1)]), append(b.Median, losses[(runs-1)/2]), append(b.High, losses[rank-1])
	}
	return b, nil
}

// bandSteps returns K and the powers of two, up to twice K or 8. A growing batch stops at K.
func bandSteps(p objective.Point) []int {
	k := max(int(math.Ceil(p.Steps)), 1)
	last := p.StepLimit(max(2*k, 8))
	if p.Growth > 0 {
		last = k
	}
	steps := []int{k, last}
	for step := 1; step < last; step *= 2 {
		steps = append(steps, step)
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// losses returns those of a fresh run at the given steps, until it diverges.
func (v validation) losses(ctx context.Context, e objective.Experiment, c objective.Config, run int, steps []int) (losses []float64, err error) {
	err = e.Walk(ctx, c, v.Seed, stats.FirstFreshRun+run, steps[len(steps)-1], func(k int, x []float64) bool {
		if k != steps[len(losses)] {
			return true
		}
		loss := objective.LossToShow(ctx, e.Problem, x, 0.01)
		if math.IsNaN(loss) || math.IsInf(loss, 0) {
			return false
		}
		losses = append(losses, loss)
		return true
	})
	return losses, err
}
