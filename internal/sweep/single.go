package sweep

import (
	"cmp"
	"context"
	"math"

	"github.com/critbatch/critbatch/objective"
)

// mostSingleRuns gives a lone point an interval of about ±5%.
const mostSingleRuns = 1024

// Single measures one point with all the workers: the plan's first schedule at its
// smallest batch size, or at 2 alpha f*/(epsilon - f*) if it has no range. Only Method's
// MaxSteps limits a run. If the plan sets no Runs and the first runs out of steps,
// no more are made. If ctx ends first, it returns the error with the runs so far.
func (p Plan) Single(ctx context.Context) (Point, error) {
	if err := p.validate(); err != nil {
		return Point{}, err
	}
	b := cmp.Or(p.Smallest, int(math.Round(p.balancedBatch())))
	schedules, err := p.schedules(b)
	if err != nil {
		return Point{}, err
	}
	e, config := p.experiment(), p.config(schedules[0], b)

	var y yardstick
	if p.Runs == 0 && !p.Method.Deterministic() {
		first := e.Run(ctx, config, objective.Runs{Seed: p.Seed, Count: 1})
		if first[0].Status == objective.OutOfSteps {
			return Point{objective.Summarise(config, first), e.Epsilon}, nil
		}
		if first[0].Status == objective.Reached {
			y = yardstick{b, max(first[0].Steps, 1)}
		}
	}
	point, err := e.Measure(ctx, config, objective.Runs{Seed: p.Seed, Count: p.runs(y, []int{b}, mostSingleRuns)}, p.Workers)
	return Point{point, e.Epsilon}, err
}
