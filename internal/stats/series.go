package stats

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// A Limit ends runs that take too long. Its zero fields set none.
type Limit struct {
	Steps int     // of any run
	Cost  float64 // of the runs, on average
	// Expected is a model's K, for a budget whose runs are too few to find K themselves.
	Expected int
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
	switch {
	case !s.meter.ByShare():
		return s.run(ctx, objective.Runs{Count: count, Losses: losses, MaxSteps: limit.Steps, MaxCost: limit.Cost}, false)
	case limit.Expected > 0:
		return s.testExpected(ctx, count, losses, limit)
	}
	return s.runToQuorum(ctx, count, s.meter.quorum(count, usualChance), losses, limit)
}

// testExpected raises the expected K until enough runs are below the target, and tries a lower one if nearly all are.
func (s *Series) testExpected(ctx context.Context, count, losses int, limit Limit) error {
	const wellBefore = 0.75
	err := s.Sketch(ctx, count, losses, limit)
	if err != nil || !s.Met || int(s.Steps) > limit.Expected || s.Reached < 1-s.meter.tolerance() {
		return err
	}
	return s.lowerTo(ctx, min(int(wellBefore*float64(limit.Expected)), int(s.Steps)), count, losses)
}

// lowerTo takes a K of at most so many steps, if runs on other seeds give one. Few runs that are looked at
// step after step meet a quorum early by luck, so count of them only decide whether to make FewestRuns.
func (s *Series) lowerTo(ctx context.Context, steps, count, losses int) error {
	if steps < 1 {
		return nil
	}
	sooner := s.meter.NewSeries(s.Config, s.first+MostRuns)
	defer func() { s.Calls += sooner.Calls }()
	for _, runs := range slices.Compact([]int{count, max(count, s.meter.FewestRuns())}) {
		if err := sooner.Grow(ctx, runs, losses, Limit{Steps: steps}); err != nil || !sooner.Met {
			return err
		}
	}
	s.Point, s.outcomes = sooner.Point, sooner.outcomes
	return nil
}

// Certify is Grow for a budget that may become the recommendation. Its quorum has a wider margin against luck.
func (s *Series) Certify(ctx context.Context, count, losses int, limit Limit) error {
	return s.runToQuorum(ctx, count, s.meter.quorum(count, bestChance), losses, limit)
}

// Sketch is Grow with a quorum that has no margin against luck, which among few runs
// would leave K to the very worst of them.
func (s *Series) Sketch(ctx context.Context, count, losses int, limit Limit) error {
	quorum := math.Ceil(float64(count) * (s.meter.Confidence - s.meter.tolerance()))
	return s.runToQuorum(ctx, count, int(quorum), losses, limit)
}

// runToQuorum starts all runs again, since a larger quorum may be met at an earlier step too.
func (s *Series) runToQuorum(ctx context.Context, count, quorum, losses int, limit Limit) error {
	s.outcomes = nil
	return s.run(ctx, objective.Runs{Count: count, Quorum: quorum, Losses: losses, MinSteps: max(limit.Expected, 1), MaxSteps: limit.Steps, MaxCost: limit.Cost}, true)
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

// growAt brings the series up to so many runs of exactly so many steps.
func (s *Series) growAt(ctx context.Context, steps, count int) error {
	return s.run(ctx, objective.Runs{Count: count, MinSteps: steps, MaxSteps: steps, Losses: s.meter.losses(count)}, true)
}
