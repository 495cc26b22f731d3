package stats

import (
	"context"
	"math"

	"github.com/critbatch/critbatch/objective"
)

// Scout makes one run to its first hit. A configuration that never dips below the target has no K under any rule.
func (m Meter) Scout(ctx context.Context, c objective.Config, limit Limit) (*Series, error) {
	m.Stop = objective.StopFirstHit
	s := m.NewSeries(c, 0)
	return s, s.Grow(ctx, 1, 0, limit)
}

// Pilot gives a first idea of a configuration's K, and whether it has one.
func (m Meter) Pilot(ctx context.Context, c objective.Config, limit Limit) (*Series, error) {
	s, err := m.Scout(ctx, c, limit)
	if err != nil || !s.Met || !m.ByShare() {
		return s, err
	}
	// A dip can come by luck, long before enough noise has been averaged away.
	limit.Steps = int(min(64*max(s.Steps, m.Hints.SamplesNeeded()/float64(c.BatchSize), 1), float64(m.Hints.MaxSteps)))
	s = m.NewSeries(c, 0)
	return s, s.Grow(ctx, m.Round(0), 0, limit)
}

// AffordableRuns returns a power of two of runs, up to most, that take about half a second
// at such a cost each. It counts and reads no clock, so that results can be repeated.
func (m Meter) AffordableRuns(cost float64, most int) int {
	if m.Deterministic {
		return 1
	}
	runs := objective.PowerOfTwoAbove(m.AffordableCost() / max(cost, 1))
	return int(max(min(runs, float64(most)), float64(m.FewestRuns())))
}

// AffordableCost returns how many gradients take about half a second.
func (m Meter) AffordableCost() float64 { return 0.5 / m.Hints.GradientSeconds }

// FewestRuns returns how many a measurement needs. Under a budget, fewer meet their quorum by luck, long before K.
func (m Meter) FewestRuns() int {
	if m.ByShare() {
		return 4 * m.Round(0)
	}
	return FirstRung
}

// Effort bounds a measurement.
type Effort struct {
	Runs int
	// TotalCost, if positive, lowers Runs for an expensive configuration.
	TotalCost float64
	Limit     Limit
	// Persist makes every run go on to the limit, however hopeless the first ones look.
	Persist bool
}

// Measure finds a configuration's K. It starts with few runs, so that a hopeless one is
// given up early; the point then tells how those few ended, and does not hold.
func (m Meter) Measure(ctx context.Context, c objective.Config, e Effort) (objective.Point, error) {
	if m.Deterministic {
		e.Runs = 1
	}
	s := m.NewSeries(c, 0)
	for count := min(m.Round(0), e.Runs); count > len(s.outcomes); count = e.Runs {
		if !e.Persist {
			e.Limit = s.NextLimit(e.Limit)
		}
		if err := s.Grow(ctx, count, m.losses(e.Runs), e.Limit); err != nil {
			return s.Point, err
		}
		switch {
		case s.Met && e.TotalCost > 0:
			e.Runs = min(e.Runs, max(int(math.Ceil(e.TotalCost/max(s.SFO, 1))), m.FewestRuns()))
		case s.Met, e.Persist && count < e.Runs:
		case m.ByShare():
			return m.Miss(ctx, s)
		default:
			return s.Point, nil
		}
	}
	if m.ByShare() {
		return m.Confirm(ctx, s.Point, e.Runs)
	}
	return s.Point, nil
}

// Miss measures the share below the target at the step where a series gave up. That
// share may hold after all, if the series was unlucky.
func (m Meter) Miss(ctx context.Context, s *Series) (objective.Point, error) {
	if !s.meter.ByShare() {
		return s.Point, nil
	}
	p, err := m.AtSteps(ctx, s.Config, s.LastStep, min(len(s.outcomes), m.FewestRuns()))
	if err == nil && m.Holds(p) { // Few runs can hold by luck.
		return m.atSteps(ctx, s.Config, 2*FirstFreshRun, s.LastStep, 4*m.FewestRuns())
	}
	return p, err
}
