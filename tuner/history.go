package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/parallel"
)

// incremental is a storage that can return trials from a number on, in order,
// perhaps a page at a time. Its owner sees to it that every trial finishes.
type incremental interface {
	TrialsFrom(studyID, number int) ([]goptuna.FrozenTrial, error)
}

// patience is how long a stock storage's trial may be left running by another
// process before the search takes that process for dead and goes on without it.
const patience = 10 * time.Second

func trialsFrom(study *goptuna.Study, number int) ([]goptuna.FrozenTrial, error) {
	if storage, ok := study.Storage.(incremental); ok {
		return storage.TrialsFrom(study.ID, number)
	}
	all, err := study.Storage.GetAllTrials(study.ID)
	if err != nil && !errors.Is(err, goptuna.ErrTrialsPartiallyDeleted) {
		return nil, err
	}
	var trials []goptuna.FrozenTrial
	for _, t := range all {
		if t.Number >= number && !t.DatetimeStart.IsZero() { // a BlackHoleStorage pads with blanks
			trials = append(trials, t)
		}
	}
	slices.SortFunc(trials, func(a, b goptuna.FrozenTrial) int { return cmp.Compare(a.Number, b.Number) })
	return trials, nil
}

// catchUp feeds the plan the finished trials, in order and stopping short of
// number limit. It returns the later trials that it read. The caller holds s.mu.
func (s *Search) catchUp(ctx context.Context, study *goptuna.Study, limit int) ([]goptuna.FrozenTrial, error) {
	for ctx.Err() == nil {
		trials, err := trialsFrom(study, s.plan.observed)
		if err != nil || len(trials) == 0 {
			return nil, err
		}
		for i, t := range trials {
			if t.Number != s.plan.observed {
				return nil, fmt.Errorf("the storage no longer holds trial %d, which the search needs", s.plan.observed)
			}
			if t.Number >= limit || !t.State.IsFinished() {
				return trials[i:], nil
			}
			s.plan.observe(t)
		}
	}
	return nil, ctx.Err()
}

// turn returns the plan for trial n, once the trials that it needs have finished.
func (s *Search) turn(ctx context.Context, study *goptuna.Study, n int) (*turn, error) {
	for start := time.Now(); ; {
		if t, err := s.tryTurn(ctx, study, n); t != nil || err != nil {
			return t, err
		}
		if err := parallel.Sleep(ctx, min(100*time.Microsecond+time.Since(start)/8, 50*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}

func (s *Search) tryTurn(ctx context.Context, study *goptuna.Study, n int) (*turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n < s.plan.observed { // a trial that was given up has started after all
		s.plan = newPlan(s.space, s.spec.Seed)
	}
	for s.plan.turns[n] == nil {
		later, err := s.catchUp(ctx, study, n)
		if err != nil {
			return nil, err
		}
		if s.plan.turns[n] != nil || len(later) == 0 || !s.isDead(study, later[0]) {
			break
		}
		s.plan.observe(goptuna.FrozenTrial{State: goptuna.TrialStateFail})
	}
	return s.plan.turns[n], nil
}

func (s *Search) isDead(study *goptuna.Study, t goptuna.FrozenTrial) bool {
	_, supervised := study.Storage.(incremental)
	turn := s.plan.turns[t.Number]
	return !supervised && !turn.running && min(time.Since(t.DatetimeStart), time.Since(turn.stopped)) > patience
}

// setRunning tells waiting trials whether this process is at work on a turn.
func (s *Search) setRunning(t *turn, running bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t.running, t.stopped = running, time.Now()
}

// currentStandings sums up every finished trial, also those past one that still runs.
func (s *Search) currentStandings(ctx context.Context, study *goptuna.Study) (standings, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	later, err := s.catchUp(ctx, study, MaxTrials)
	current := s.plan.standings.clone()
	for _, t := range later {
		if t.State.IsFinished() {
			current.add(t, resultOf(t))
		}
	}
	return current, err
}

func contextOf(study *goptuna.Study) context.Context {
	trial := goptuna.Trial{Study: study}
	if ctx := trial.GetContext(); ctx != nil {
		return ctx
	}
	return context.Background()
}
