package tuner

import (
	"context"
	"testing"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// unlucky takes two steps in the runs that slow names, and one in the others.
type unlucky struct {
	fake
	slow func(run int) bool
}

func (u unlucky) Hints() objective.Hints {
	h := u.fake.Hints()
	h.Freedom = 3
	return h
}

func (u unlucky) Run(_ context.Context, c objective.Config, runs objective.Runs) ([]objective.Outcome, error) {
	outcomes, quick := make([]objective.Outcome, runs.Count), 0
	for r := range outcomes {
		if !u.slow(runs.First + r) {
			quick++
		}
	}
	for r := range outcomes {
		switch o := &outcomes[r]; {
		case quick >= runs.Quorum && u.slow(runs.First+r):
			*o = objective.Outcome{Status: objective.OutOfSteps, Steps: 1}
		case quick >= runs.Quorum:
			*o = objective.Outcome{Status: objective.Reached, Steps: 1}
		case runs.MaxSteps != 1:
			*o = objective.Outcome{Status: objective.Reached, Steps: 2}
		}
		outcomes[r].Cost = int64(outcomes[r].Steps * c.BatchSize)
	}
	return outcomes, nil
}

// raceAgainst races a configuration at a batch size, in a study whose best, if any, is one step at another.
func raceAgainst(t *testing.T, u unlucky, batchSize, bestBatchSize int) result {
	s := newSearch(u, Spec{})
	c := objective.Config{Schedule: objective.Constant, BatchSize: batchSize, Alpha: 0.5}
	planned := proposal{config: c, steps: 1, summary: newSummary(s.space)}
	best := objective.Point{Config: c.With(objective.BatchSize, float64(bestBatchSize)), Runs: 1024, Steps: 1, SFO: float64(bestBatchSize)}
	planned.summary.add(observation{result: result{Point: best}, state: Complete, value: s.meter.Value(best)})
	r, err := newRace(s.meter, planned).run(t.Context(), func(runs int, value float64) (bool, error) {
		return planned.summary.prunes(cellOf(c), runs, value), nil
	})
	check(t, err)
	return r
}

// In all, 92% of the runs take one step, but only 88% of the first 256.
func slowAtFirst(run int) bool { return run < 256 && run%8 == 0 || run >= 256 && run%16 == 0 }

func TestAStepLessIsWorthMoreRunsWhileItIsPlausible(t *testing.T) {
	if r := raceAgainst(t, unlucky{slow: slowAtFirst}, 256, 16); r.Steps != 1 {
		t.Errorf("%g steps, from %d runs", r.Steps, r.Runs)
	}
	if r := raceAgainst(t, unlucky{slow: func(run int) bool { return run%2 == 0 }}, 256, 16); r.Steps != 2 || r.Runs > 64 {
		t.Errorf("with no doubt: %g steps, from %d runs", r.Steps, r.Runs)
	}
}

func TestFewRunsDoNotDenyANewBestBetweenThePowersOfTwo(t *testing.T) {
	if r := raceAgainst(t, unlucky{slow: slowAtFirst}, 200, 256); r.Reason != "" || r.Steps != 1 {
		t.Errorf("%g steps, from %d runs, pruned as %q", r.Steps, r.Runs, r.Reason)
	}
}

func TestTheFirstRungIsNotLeftToItsWorstRun(t *testing.T) {
	if r := raceAgainst(t, unlucky{slow: func(run int) bool { return run == 3 }}, 256, 16); r.Rungs[16] > 257 {
		t.Errorf("the first rung has the value %g", r.Rungs[16])
	}
}

func TestATrialThatCannotWinInOneStepMakesNoRun(t *testing.T) {
	if r := raceAgainst(t, unlucky{}, 300, 256); r.Reason != outraced {
		t.Errorf("%+v", r)
	}
}

func TestANewBestNeedsAWiderMarginThanAFrontierPoint(t *testing.T) {
	// 250 runs show a share of 0.9 one time in twelve where the true one is 0.87.
	u := unlucky{slow: func(run int) bool { return run%10 == 9 }}
	s := newSearch(u, Spec{}).meter.NewSeries(objective.Config{Schedule: objective.Constant, BatchSize: 200, Alpha: 0.5}, 0)
	check(t, s.Grow(t.Context(), 250, 0, stats.Limit{}))
	usual := s.Steps
	check(t, s.Certify(t.Context(), 250, 0, stats.Limit{}))
	if usual != 1 || s.Steps != 2 {
		t.Errorf("a frontier point takes %g steps, and the best %g", usual, s.Steps)
	}
}
