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

// takeoverAfter is how long a stock storage's trial may be left running by another
// process before the search takes that process for dead and goes on without it.
const takeoverAfter = 10 * time.Second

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

// catchUp feeds the planner the finished trials, in order and stopping short of
// number limit. It returns the later trials that it read. The caller holds s.mu.
func (s *Search) catchUp(ctx context.Context, study *goptuna.Study, limit int) ([]goptuna.FrozenTrial, error) {
	for ctx.Err() == nil {
		trials, err := trialsFrom(study, s.planner.observed)
		if err != nil || len(trials) == 0 {
			return nil, err
		}
		for i, t := range trials {
			if t.Number != s.planner.observed {
				return nil, fmt.Errorf("the storage no longer holds trial %d, which the search needs", s.planner.observed)
			}
			if t.Number >= limit || !t.State.IsFinished() {
				return trials[i:], nil
			}
			s.observe(observationOf(t))
		}
	}
	return nil, ctx.Err()
}

func (s *Search) observe(o observation) {
	delete(s.stopped, s.planner.observed)
	s.planner.observe(o)
}

// replan starts the plan if there is none, or again if it has gone past trial n: one
// that was given up has then started after all. The caller holds s.mu.
func (s *Search) replan(n int) {
	if s.planner == nil || n < s.planner.observed {
		s.planner = newPlanner(s.space, s.meter.Criterion, s.spec.Seed)
	}
}

// proposal returns the plan for trial n, once the trials that it needs have finished.
func (s *Search) proposal(ctx context.Context, study *goptuna.Study, n int) (proposal, error) {
	if s.frugal != nil {
		next, err := s.frugal.plan(ctx, study, n)
		return proposal{config: next.config}, err
	}
	for start := time.Now(); ; {
		if p, err := s.tryProposal(ctx, study, n); err != nil {
			return proposal{}, err
		} else if p != nil {
			return *p, nil
		}
		if err := parallel.Sleep(ctx, min(100*time.Microsecond+time.Since(start)/8, 50*time.Millisecond)); err != nil {
			return proposal{}, err
		}
	}
}

func (s *Search) tryProposal(ctx context.Context, study *goptuna.Study, n int) (*proposal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.replan(n); s.planner.proposals[n] == nil; {
		later, err := s.catchUp(ctx, study, n)
		if err != nil {
			return nil, err
		}
		if s.planner.proposals[n] != nil || len(later) == 0 || !s.isDead(study, later[0]) {
			break
		}
		s.observe(observation{state: Failed})
	}
	return s.planner.proposals[n], nil
}

func (s *Search) isDead(study *goptuna.Study, t goptuna.FrozenTrial) bool {
	_, supervised := study.Storage.(incremental)
	stopped, ours := s.stopped[t.Number]
	return !supervised && time.Since(t.DatetimeStart) > takeoverAfter && (!ours || !stopped.IsZero() && time.Since(stopped) > takeoverAfter)
}

// workOn tells waiting trials that this process is at work on trial n, until done is called.
func (s *Search) workOn(n int) (done func()) {
	mark := func(t time.Time) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.stopped[n] = t
		if s.began.IsZero() {
			s.began, s.firstTrial = time.Now(), n
		}
		if !t.IsZero() {
			s.latest = t
		}
	}
	mark(time.Time{})
	return func() { mark(time.Now()) }
}

// currentSummary sums up every finished trial, also those past one that still runs.
func (s *Search) currentSummary(ctx context.Context, study *goptuna.Study) (summary, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replan(MaxTrials)
	later, err := s.catchUp(ctx, study, MaxTrials)
	current := s.planner.summary.clone()
	for _, t := range later {
		if t.State.IsFinished() {
			current.add(observationOf(t))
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
