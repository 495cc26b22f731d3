package objective

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// A Loop is the [Evaluator] of a training loop that measures its own loss. Each run ends
// at its first report below the target, so a Loop takes no quorum.
type Loop struct {
	// Train performs one run. It calls report as often as it likes, with the number of steps
	// taken, and returns once that says to stop or ctx ends. The seed is below 2³¹.
	Train func(ctx context.Context, c Config, seed uint64, report func(step int, loss float64) (stop bool)) error
	// Epsilon is the target: a loss below this.
	Epsilon float64
}

// A Trace is the loss along a run, at steps that grow by a factor of √2 or more.
type Trace struct {
	Steps []int     `json:"steps"`
	Loss  []float64 `json:"loss"`
}

// Hints implements [Evaluator]. Nothing is known before the first run.
func (l Loop) Hints() Hints { return Hints{Epsilon: l.Epsilon} }

// Run implements [Evaluator]. It makes one run after another.
func (l Loop) Run(ctx context.Context, c Config, runs Runs) ([]Outcome, error) {
	outcomes := make([]Outcome, runs.Count)
	if runs.Quorum > 0 {
		return outcomes, errors.New("the runs of a loop cannot end together")
	}
	for i := range outcomes {
		const seedsApart = 1_000_003 // more than a study has runs
		seed := (runs.Seed*seedsApart + uint64(runs.First+i)) % (1 << 31)
		o, err := l.run(ctx, c, seed, c.StepLimit(cmp.Or(runs.MaxSteps, defaultMaxSteps)))
		if err != nil {
			outcomes[i].Calls = o.Calls
			return outcomes, err
		}
		outcomes[i] = o
	}
	return outcomes, nil
}

func (l Loop) run(ctx context.Context, c Config, seed uint64, limit int) (o Outcome, err error) {
	start, trace, ended := time.Now(), &Trace{}, false
	var miscounted error
	err = l.Train(ctx, c, seed, func(step int, loss float64) bool {
		if 2*step < o.Steps && !ended { // Parallel replicas may report a little out of order.
			miscounted, ended = fmt.Errorf("the step went back from %d to %d: count from the start of the run, not of the epoch", o.Steps, step), true
		}
		if ended {
			return true
		}
		o = Outcome{Status: OutOfSteps, Steps: step, Seconds: time.Since(start).Seconds(), Trace: trace}
		if !finite(loss) {
			o.Status, ended = Diverged, true
			return true
		}
		if o.Loss, o.HasLoss = loss, true; loss < l.Epsilon {
			o.Status = Reached
		}
		ended = o.Status == Reached || step >= limit
		if n := len(trace.Steps); n == 0 || ended || float64(step) > math.Sqrt2*float64(trace.Steps[n-1]) {
			trace.Steps, trace.Loss = append(trace.Steps, step), append(trace.Loss, loss)
		}
		return ended || ctx.Err() != nil
	})
	o.Cost = c.gradientsIn(o.Steps)
	switch o.Calls = o.Cost; {
	case o.Status == Reached && o.Steps < 1:
		return o, errors.New("the loss is below the target at step 0: give a lower `epsilon`, or count the steps from 1")
	case ended:
		return o, miscounted
	case err == nil && ctx.Err() == nil && o.Status == Abandoned:
		return o, errors.New("the run reported no loss")
	}
	return o, cmp.Or(ctx.Err(), err)
}

// gradientsIn returns the sum of the first batch sizes.
func (c Config) gradientsIn(steps int) (sum int64) {
	k := 0
	for ; c.Growth > 0 && k+c.Stage < steps && c.BatchAt(k) < MaxBatchSize; k += c.Stage {
		sum += int64(c.Stage) * int64(c.BatchAt(k))
	}
	return sum + int64(steps-k)*int64(c.BatchAt(k))
}
