package sweep

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// mostSingleRuns gives a single point's cost an interval of about ±5%.
const mostSingleRuns = 1024

// A Single is the measurement of one configuration.
type Single struct {
	Point
	objective.Rule
	// Failure says why the point's steps are not a K under the rule, if they are not.
	Failure error `json:"-"`
	byShare bool
	minLoss float64
	runs    *recorder
}

// Single measures one point with all the workers: the plan's first schedule at its
// smallest batch size, or at one that suits the target if it has no range. If steps is
// positive, every run takes exactly so many. If ctx ends first, it returns the error with
// the runs so far.
func (p Plan) Single(ctx context.Context, steps int) (Single, error) {
	if err := cmp.Or(p.validate(), objective.Method{MaxSteps: steps}.Validate()); err != nil {
		return Single{}, err
	}
	p.Schedules = slices.Clone(p.Schedules[:1])
	p.Schedules[0].Horizon = cmp.Or(p.Schedules[0].Horizon, steps)
	b := cmp.Or(p.Smallest, int(math.Round(p.balancedBatch())))
	schedules, err := p.schedules(b)
	if err != nil {
		return Single{}, err
	}
	m, c := p.meter(), p.config(schedules[0], b)
	if c.StepLimit(steps) < steps {
		return Single{}, invalid.Errorf("the schedule ends after %d steps, before `steps=%d`: raise `horizon`", c.Horizon, steps)
	}
	m.Workers = p.workers()
	s := Single{Point: Point{Epsilon: m.Hints.Epsilon}, Rule: m.Rule, byShare: m.ByShare() || steps > 0, minLoss: m.Hints.MinLoss}
	if p.EachRun {
		s.runs = &recorder{Evaluator: m.Evaluator}
		m.Evaluator = s.runs
	}
	if steps > 0 {
		s.Point.Point, err = p.takeSteps(ctx, m, c, steps)
	} else {
		s.Point.Point, err = p.findSteps(ctx, m, c)
	}
	if steps == 0 && !m.Holds(s.Point.Point) {
		s.Failure = s.failure(m.Hints.MaxSteps)
	}
	return s, err
}

// failure names the limit that the runs hit.
func (s Single) failure(maxSteps int) error {
	last, advice := s.StepLimit(maxSteps), "change `alpha`, or raise `batch` or `max_steps`"
	switch {
	case s.Diverged > s.OutOfSteps:
		return fmt.Errorf("%d of %d runs diverged: lower `alpha`", s.Diverged, s.Runs)
	case s.byShare && s.Steps > 0 && int(s.Steps) < last:
		last, advice = int(s.Steps), "more did not seem to help, so lower `alpha` or raise `batch`, or give `max_steps` to go on regardless"
	case last < maxSteps:
		advice = "change `alpha`, or raise `batch` or `horizon`"
	}
	return fmt.Errorf("%d of %d runs were not below %s after %d steps: %s", s.Diverged+s.OutOfSteps, s.Runs, text.Loss(s.Epsilon, s.minLoss), last, advice)
}

// takeSteps counts what one run costs before it decides how many to make: snapshots and a
// growing batch take many times the first batch's gradients.
func (p Plan) takeSteps(ctx context.Context, m stats.Meter, c objective.Config, steps int) (objective.Point, error) {
	if p.Runs > 0 && !m.Deterministic {
		return m.AtSteps(ctx, c, steps, p.Runs)
	}
	pilot, err := m.AtSteps(ctx, c, steps, 1)
	if err != nil || m.Deterministic {
		return pilot, err
	}
	return m.AtSteps(ctx, c, steps, p.runs(m, pilot, []int{c.BatchSize}, mostSingleRuns))
}

// findSteps makes no more runs if a pilot misses the target, unless the caller asked for them.
func (p Plan) findSteps(ctx context.Context, m stats.Meter, c objective.Config) (objective.Point, error) {
	effort := stats.Effort{Persist: p.Method.MaxSteps > 0 || !m.ByShare()}
	var pilot objective.Point
	if m.ByShare() || p.Runs == 0 && !m.Deterministic {
		series, err := m.Pilot(ctx, c, stats.Limit{})
		switch {
		case err != nil:
			return objective.Point{}, err
		case series.Met:
			pilot, effort.Limit = series.Point, series.NextLimit(stats.Limit{})
		case p.Method.MaxSteps == 0 || series.Runs == 1 && p.Runs == 0:
			return m.Miss(ctx, series)
		}
	}
	effort.Runs = p.runs(m, pilot, []int{c.BatchSize}, mostSingleRuns)
	if effort.Persist {
		effort.Limit = stats.Limit{}
	}
	return m.Measure(ctx, c, effort)
}
