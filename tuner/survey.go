package tuner

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/objective"
)

// A contender is within this factor of the best's cost or the knee's, and so may decide a tie or the knee.
const contender = 1.15

// A survey makes all the fresh measurements of one answer.
type survey struct {
	freshRuns
	workers int
	// The relative standard errors of the best point, the contenders and the rest.
	bestError, contenderError, otherError float64

	// measured holds the frontier's points and the contenders between them, the study's best first.
	measured   []objective.Point
	bestCurves []Curve
	yardstick  *objective.Point
}

// run needs standings with at least one record.
func (v *survey) run(ctx context.Context, current standings) error {
	jobs := v.jobs(current)
	// What another process was measuring is asked for again; the rest is then remembered.
	var again atomic.Bool
	for again.Store(true); again.Swap(false); {
		err := parallel.For(ctx, len(jobs), v.workers, func(i int) error {
			err := jobs[i](ctx)
			if errors.Is(err, errElsewhere) {
				again.Store(true)
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	v.bestCurves = slices.DeleteFunc(v.bestCurves, func(c Curve) bool { return len(c.Steps) == 0 })
	return nil
}

// jobs returns independent pieces of work, the largest first.
func (v *survey) jobs(current standings) (jobs []func(context.Context) error) {
	space, best := current.space, current.best()
	records := slices.DeleteFunc(current.ranking(), func(r *record) bool {
		return !space.onGrid(r.BatchSize) && r.value > contender*best.value
	})
	v.measured = make([]objective.Point, len(records))
	for i, r := range records {
		jobs = append(jobs, func(ctx context.Context) (err error) {
			v.measured[i], err = v.measure(ctx, r.Point, v.relativeError(r, current))
			return err
		})
	}
	if space.centroid {
		jobs = append(jobs, func(ctx context.Context) (err error) {
			v.yardstick, err = v.runningMean(ctx)
			return err
		})
	}
	v.bestCurves = make([]Curve, len(space.schedules))
	for i, schedule := range space.schedules {
		if r := current.leader(schedule); r != nil {
			jobs = append(jobs, func(ctx context.Context) (err error) {
				v.bestCurves[i], err = v.curve(ctx, r.Config)
				return err
			})
		}
	}
	return jobs
}

func (v *survey) relativeError(r *record, current standings) float64 {
	best := current.best()
	switch ratio := r.value / best.value; {
	case r == best:
		return v.bestError
	case ratio <= contender, ratio >= kneeCost/contender && ratio <= kneeCost*contender:
		return v.contenderError
	}
	return v.otherError / math.Sqrt(current.interest(r.SFO))
}
