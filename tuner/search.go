package tuner

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// Search looks for the batch size and step schedule that reach the target with the
// fewest gradient evaluations. It serves one study, and its methods are safe for
// concurrent use.
type Search struct {
	spec   Spec
	meter  stats.Meter
	space  *space
	limit  Limit
	clock  clock
	frugal *frugal // nil unless it is from NewFrugal, and then in place of the planner

	mu      sync.Mutex
	planner *planner // made when it is first needed
	// stopped holds when this process last worked on each unobserved trial, and the zero time while it does.
	stopped map[int]time.Time
	// began is when this search started on its first trial, and latest when one last ended.
	began, latest time.Time
	firstTrial    int
}

// New prepares a search on a problem. It ignores the spec's data and data options.
func New(p objective.Problem, spec Spec) (*Search, error) {
	e, err := spec.Experiment(p)
	if err != nil {
		return nil, err
	}
	s := newSearch(e, spec)
	return s, s.checkDuration()
}

func newSearch(e objective.Evaluator, spec Spec) *Search {
	spec = spec.WithPreset()
	meter := stats.NewMeter(e, spec.Rule, spec.Seed)
	meter.Hints = meter.Hints.For(spec.Optimizer)
	return &Search{spec: spec, meter: meter, space: newSpace(spec, meter.Hints), stopped: map[int]time.Time{}}
}

// A deterministic method's cost is jagged in the batch size, and its trials
// are single runs: up to this many configurations, it tries them all.
const maxExhaustive = 4096

// Trials returns the study's budget: the spec's, or else one that suits the
// space, and never more than there are configurations.
func (s *Search) Trials() int {
	if s.frugal != nil {
		return s.frugal.budget()
	}
	budget, size := s.spec.Trials, s.space.size()
	if budget == 0 {
		budget = s.defaultTrials()
		if s.meter.Deterministic && size <= maxExhaustive {
			budget = maxExhaustive
		}
	}
	return int(min(float64(budget), size))
}

// defaultTrials allows few rounds where the model's first guesses are close or runs go on
// for epochs, and half as many where such runs are also slow.
func (s *Search) defaultTrials() int {
	const slowEpoch, slowRun = 1e-3, 1e-4 // seconds
	h := s.meter.Hints
	rounds, slow := 9, false
	switch {
	case h.VarianceReduced || h.SamplesNeeded() > float64(h.Samples) && h.Sampling != objective.SamplingIID:
		rounds, slow = 4, float64(h.Samples)*h.GradientSeconds > slowEpoch
	case s.space.wellModelled:
		rounds, slow = 3, h.SamplesNeeded()*h.GradientSeconds > slowRun
	}
	trials := max(rounds*roundLength(s.space), 128)
	if slow {
		return trials / 2
	}
	return trials
}

// Needs returns how many of the study's first trials must have finished before
// trial n can start. Objective waits for them; a scheduler can ask beforehand.
func (s *Search) Needs(n int) int { return needs(n) }

// Objective is the goptuna objective: a configuration's cost, under a budget times a
// small power of its steps. It returns goptuna.ErrTrialPruned if the runs diverge or miss
// the target, or if the trial cannot beat the best of its schedule and batch size.
// It returns [ErrFinished] if the study has ended short of its budget.
func (s *Search) Objective(trial goptuna.Trial) (value float64, err error) {
	frozen, err := trial.Study.Storage.GetTrial(trial.ID) // trial.Number gives -1 on a BlackHoleStorage
	if err != nil {
		return 0, err
	}
	try, share := s.try, trialsShare
	if s.frugal != nil {
		try, share = s.frugal.try, 1
	}
	err = s.within(contextOf(trial.Study), trial.Study, share, func(ctx context.Context) (err error) {
		value, err = try(ctx, trial, frozen.Number)
		return err
	})
	if errors.Is(err, ErrFinished) {
		s.clock.finished.Store(true)
	}
	return value, err
}

func (s *Search) try(ctx context.Context, trial goptuna.Trial, n int) (float64, error) {
	planned, err := s.proposal(ctx, trial.Study, n)
	if err != nil {
		return 0, err
	}
	defer s.workOn(n)()
	config, err := s.space.suggest(trial)
	if err != nil {
		return 0, err
	}
	if cellOf(config) != cellOf(planned.config) { // It was enqueued, or another sampler chose it.
		planned.steps = 0
	}
	planned.config = config
	r, err := s.raceWithinLimit(ctx, planned, func(runs int, value float64) (bool, error) {
		err := trial.ShouldPrune(runs, value)
		if errors.Is(err, goptuna.ErrTrialPruned) {
			return true, nil
		}
		return false, err
	})
	if err != nil {
		return 0, err
	}
	return s.record(trial, r)
}

// record keeps a result in its trial, and returns what the objective does.
func (s *Search) record(trial goptuna.Trial, r result) (float64, error) {
	attr, err := json.Marshal(r)
	if err != nil {
		return 0, err
	}
	if err := trial.SetUserAttr(resultAttr, string(attr)); err != nil {
		return 0, err
	}
	if r.Reason != "" {
		return 0, goptuna.ErrTrialPruned
	}
	return s.meter.Value(r.Point), nil
}
