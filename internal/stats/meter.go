package stats

import (
	"cmp"
	"context"
	"math"
	"slices"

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
		return math.Pow(max(spread/share, (spread+m.luck())/(share+m.tolerance())), 2)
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

// A Limit ends runs that take too long. Its zero fields set none.
type Limit struct {
	Steps int     // of any run
	Cost  float64 // of the runs, on average
}

// A Series is a growing measurement of one configuration on consecutive seeds.
type Series struct {
	objective.Point
	// Met reports whether the last runs gave a K. If not, they ended after at most LastStep steps.
	Met      bool
	LastStep int
	Calls    int64 // of all runs, also those that were repeated or given up

	meter    Meter
	first    int
	outcomes []objective.Outcome
}

// NewSeries starts a series whose runs are numbered from first on.
func (m Meter) NewSeries(c objective.Config, first int) *Series {
	return &Series{Point: objective.Point{Config: c}, meter: m, first: first}
}

// Grow estimates K from so many runs, of which the first few give their loss.
func (s *Series) Grow(ctx context.Context, count, losses int, limit Limit) error {
	if s.meter.ByShare() {
		return s.runToQuorum(ctx, count, s.meter.quorum(count), losses, limit)
	}
	return s.run(ctx, objective.Runs{Count: count, Losses: losses, MaxSteps: limit.Steps, MaxCost: limit.Cost}, false)
}

// Sketch is Grow for a budget that only serves to compare. Its quorum has no margin against
// luck, which among few runs would leave K to the very worst of them.
func (s *Series) Sketch(ctx context.Context, count, losses int, limit Limit) error {
	quorum := math.Ceil(float64(count) * (s.meter.Confidence - s.meter.tolerance()))
	return s.runToQuorum(ctx, count, int(quorum), losses, limit)
}

// runToQuorum starts all runs again, since a larger quorum may be met at an earlier step too.
func (s *Series) runToQuorum(ctx context.Context, count, quorum, losses int, limit Limit) error {
	s.outcomes = nil
	return s.run(ctx, objective.Runs{Count: count, Quorum: quorum, Losses: losses, MinSteps: 1, MaxSteps: limit.Steps, MaxCost: limit.Cost}, true)
}

// Screen reports whether a configuration may have a budget K within a limit. If it has,
// so many runs still say no one time in twenty.
func (s *Series) Screen(ctx context.Context, count int, limit Limit) (bool, error) {
	c := s.meter.Confidence
	quorum := float64(count)*c + distuv.UnitNormal.Quantile(0.05)*math.Sqrt(float64(count)*c*(1-c))
	err := s.runToQuorum(ctx, count, int(quorum), 0, limit)
	return s.Runs == count, err
}

// MayHoldSooner reports whether the series' runs leave it plausible that K is one step less.
func (s *Series) MayHoldSooner(ctx context.Context) (plausible bool, err error) {
	other := s.meter.NewSeries(s.Config, s.first)
	defer func() { s.Calls += other.Calls }()
	if s.Steps < 2 {
		return false, nil
	}
	for _, count := range slices.Compact([]int{FirstRung, s.Runs}) {
		if plausible, err = other.Screen(ctx, count, Limit{Steps: int(s.Steps) - 1}); !plausible || err != nil {
			break
		}
	}
	return plausible, err
}

// run adds the runs that the series lacks.
func (s *Series) run(ctx context.Context, runs objective.Runs, together bool) error {
	m, made := s.meter, len(s.outcomes)
	runs.Seed, runs.Workers = m.Seed, m.Workers
	runs.First, runs.Count, runs.Losses = s.first+made, runs.Count-made, runs.Losses-made
	if runs.MaxSteps > 0 {
		runs.MaxSteps = min(runs.MaxSteps, max(m.Hints.MaxSteps, runs.MinSteps))
	}
	if m.MaxCost > 0 {
		runs.MaxCost = min(cmp.Or(runs.MaxCost, m.MaxCost), m.MaxCost)
	}
	outcomes, err := m.Evaluator.Run(ctx, s.Config, runs)
	s.outcomes, s.LastStep = append(s.outcomes, outcomes...), 0
	for _, o := range outcomes {
		s.Calls, s.LastStep = s.Calls+o.Calls, max(s.LastStep, o.Steps)
	}
	s.Point = Summarise(s.Config, s.outcomes, together)
	if m.Deterministic {
		s.ReachedCI = [2]float64{s.Reached, s.Reached}
	}
	s.Met = s.Runs == len(s.outcomes) && m.Holds(s.Point)
	return err
}

// NextLimit tightens a limit for the series' next rung. A share that hovers below the
// confidence gives few runs a quorum by luck, and would hold many until the limit.
func (s *Series) NextLimit(limit Limit) Limit {
	if most := 8*int(s.Steps) + 32; s.meter.ByShare() && s.Met && (limit.Steps == 0 || most < limit.Steps) {
		limit.Steps = most
	}
	return limit
}

// losses returns how many of so many runs are worth a pass over the data for their final loss.
func (m Meter) losses(runs int) int { return max(min(runs/16, 64, 1<<17/m.Hints.Samples), 1) }

// AtSteps measures the share below the target after exactly so many steps, on fresh seeds.
func (m Meter) AtSteps(ctx context.Context, c objective.Config, steps, runs int) (objective.Point, error) {
	return m.atSteps(ctx, c, FirstFreshRun, steps, runs)
}

func (m Meter) atSteps(ctx context.Context, c objective.Config, first, steps, runs int) (objective.Point, error) {
	s := m.NewSeries(c, first)
	err := s.run(ctx, objective.Runs{Count: runs, MinSteps: steps, MaxSteps: steps, Losses: m.losses(runs)}, true)
	return s.Point, err
}

// Confirm measures a point again, on seeds that took no part in choosing it. Under a
// budget it keeps the point's K, unless the share there falls short: it then looks for a
// later one, and confirms that on yet other seeds. The result may not hold.
func (m Meter) Confirm(ctx context.Context, chosen objective.Point, runs int) (objective.Point, error) {
	if !m.ByShare() {
		s := m.NewSeries(chosen.Config, FirstFreshRun)
		err := s.Grow(ctx, runs, m.losses(runs), Limit{})
		return s.Point, err
	}
	first, steps := FirstFreshRun, int(chosen.Steps)
	p, err := m.atSteps(ctx, chosen.Config, first, steps, runs)
	if first += runs; err == nil && !m.Holds(p) && p.ReachedCI[1] > m.Confidence-m.tolerance() && runs < MostRuns {
		runs = min(4*runs, MostRuns) // The shortfall may be chance.
		p, err = m.atSteps(ctx, chosen.Config, first, steps, runs)
		first += runs
	}
	if err != nil || m.Holds(p) {
		return p, err
	}
	later := m.NewSeries(chosen.Config, first)
	err = later.run(ctx, objective.Runs{Count: runs, Quorum: m.quorum(runs), MinSteps: steps + 1, MaxSteps: 2*steps + 2}, true)
	if err != nil || !later.Met {
		return p, err
	}
	return m.atSteps(ctx, chosen.Config, first+runs, int(later.Steps), runs)
}
