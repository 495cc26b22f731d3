package stats

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// The numbers of runs. They grow fourfold from one rung to the next.
const (
	FirstRung = 16 // fills the vector lanes
	MostRuns  = 4096
)

// FirstFreshRun is the number of the first run that takes no part in choosing anything.
const FirstFreshRun = 1 << 24

// A Meter measures configurations under a criterion.
type Meter struct {
	Criterion
	Evaluator objective.Evaluator
	Hints     objective.Hints
	Seed      uint64
	Workers   int // for each measurement. They change no result
	// MaxCost, if positive, lowers the Cost of every [Limit] to it.
	MaxCost float64
}

// NewMeter returns a meter that works on one goroutine.
func NewMeter(e objective.Evaluator, rule objective.Rule, seed uint64) Meter {
	hints := e.Hints()
	return Meter{Criterion: Criterion{rule.WithDefaults(), hints.Deterministic()}, Evaluator: e, Hints: hints, Seed: seed}
}

// RunsFor returns about how many runs give a cost the relative standard error precision.
// It goes by the spread of a pilot point, or under a budget by that of the excess loss.
func (m Meter) RunsFor(pilot objective.Point, precision float64) float64 {
	switch {
	case m.Deterministic:
		return 1
	case m.ByShare():
		// K is inversely proportional to a quantile of the excess loss.
		// Heavy tails add to the variance, 2/freedom, that Gaussian noise would give it.
		variance := 2 / m.Hints.Freedom
		variance += max(m.Hints.Kurtosis-1-variance, 0) / max(m.Hints.NoiseRatio(), 1)
		excess := distuv.ChiSquared{K: max(2/variance, 1)}
		q := excess.Quantile(m.Confidence)
		share := precision * q * excess.Prob(q) // the error in the share that moves K so far
		spread := math.Sqrt(m.Confidence * (1 - m.Confidence))
		// With few runs, the quorum's margin adds to that error.
		return math.Pow(max(spread/share, (spread+m.luck(usualChance))/(share+m.tolerance())), 2)
	}
	// At least enough to show one more step in one run.
	return max(float64(pilot.Runs)*math.Pow(StandardError(pilot)/max(pilot.SFO, 1)/precision, 2), 1/(max(pilot.Steps, 1)*precision))
}

// Round makes a number of runs a multiple of the lanes, within the limits.
func (m Meter) Round(runs float64) int {
	if m.Deterministic {
		return 1
	}
	if m.ByShare() { // Fewer could not show a failure as rare as those allowed.
		runs = max(runs, 1.5/(1-m.Confidence))
	}
	return FirstRung * int(min(max(math.Ceil(runs/FirstRung), 1), MostRuns/FirstRung))
}

// losses returns how many of so many runs are worth a pass over the data for their final loss.
func (m Meter) losses(runs int) int { return max(min(runs/16, 64, 1<<17/m.Hints.Samples), 1) }

// AtSteps measures the share below the target after exactly so many steps, on fresh seeds.
func (m Meter) AtSteps(ctx context.Context, c objective.Config, steps, runs int) (objective.Point, error) {
	return m.atSteps(ctx, c, FirstFreshRun, steps, runs)
}

func (m Meter) atSteps(ctx context.Context, c objective.Config, first, steps, runs int) (objective.Point, error) {
	s := m.NewSeries(c, first)
	err := s.growAt(ctx, steps, runs)
	return s.Point, err
}

// Confirm measures a point again, on seeds that took no part in choosing it. Under a
// budget it keeps the point's K, unless the share there falls short: it then looks for a
// later one, and confirms that on yet other seeds. The result may not hold.
func (m Meter) Confirm(ctx context.Context, chosen objective.Point, runs int) (objective.Point, error) {
	fresh := m.NewSeries(chosen.Config, FirstFreshRun)
	if !m.ByShare() {
		err := fresh.Grow(ctx, runs, m.losses(runs), Limit{})
		return fresh.Point, err
	}
	steps := int(chosen.Steps)
	err := fresh.growAt(ctx, steps, runs)
	if err == nil && !fresh.Met && fresh.ReachedCI[1] > m.Confidence-m.tolerance() && runs < MostRuns {
		runs = min(4*runs, MostRuns) // The shortfall may be chance.
		err = fresh.growAt(ctx, steps, runs)
	}
	if err != nil || fresh.Met {
		return fresh.Point, err
	}
	later := m.NewSeries(chosen.Config, FirstFreshRun+runs)
	err = later.run(ctx, objective.Runs{Count: runs, Quorum: m.quorum(runs, usualChance), MinSteps: steps + 1, MaxSteps: 2*steps + 2}, true)
	if err != nil || !later.Met {
		return fresh.Point, err
	}
	return m.atSteps(ctx, chosen.Config, FirstFreshRun+2*runs, int(later.Steps), runs)
}
