package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/c-bata/goptuna"
	rdb "github.com/c-bata/goptuna/rdb.v2"
)

// recentTrials is how many of its own trials a session remembers, at the least.
const recentTrials = 256

// storage is the [goptuna.Storage] of a session. A running trial lives in
// memory until [Session.Finish] writes it, so suggesting a parameter costs no
// query. What a trial does not call is left to rdb.v2.
type storage struct {
	*rdb.Storage
	ctx    context.Context // goptuna's methods take none
	worker *Worker
	study  Study

	mu      sync.Mutex
	running map[int]*goptuna.FrozenTrial // by ID
	recent  map[int]goptuna.FrozenTrial  // by number; a running trial's entry has no details
	newest  int                          // the highest number begun

	historyMu sync.Mutex
	history   []goptuna.FrozenTrial // the leading finished trials, once GetAllTrials is used
}

func newStorage(ctx context.Context, w *Worker, study Study) *storage {
	return &storage{
		Storage: rdb.NewStorage(w.store.orm), ctx: ctx, worker: w, study: study,
		running: map[int]*goptuna.FrozenTrial{}, recent: map[int]goptuna.FrozenTrial{},
	}
}

func (s *storage) begin(trial goptuna.FrozenTrial) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[trial.ID] = &trial
	s.recent[trial.Number] = goptuna.FrozenTrial{
		ID: trial.ID, StudyID: trial.StudyID, Number: trial.Number, DatetimeStart: trial.DatetimeStart,
	}
	s.newest = max(s.newest, trial.Number)
	if len(s.recent) > 2*recentTrials {
		maps.DeleteFunc(s.recent, func(number int, _ goptuna.FrozenTrial) bool { return number <= s.newest-recentTrials })
	}
}

func (s *storage) end(trial goptuna.FrozenTrial, stored bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, trial.ID)
	delete(s.recent, trial.Number)
	if stored {
		s.recent[trial.Number] = trial
	}
}

func (s *storage) isRunning(trialID int) bool {
	return s.with(trialID, func(*goptuna.FrozenTrial) {}) == nil
}

// with calls f on a trial that this session is running.
func (s *storage) with(trialID int, f func(*goptuna.FrozenTrial)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	trial, ok := s.running[trialID]
	if !ok {
		return goptuna.ErrTrialCannotBeUpdated
	}
	f(trial)
	return nil
}

// TrialsFrom returns at most [MaxPage] trials, from the given number on. While
// the session runs a trial, it may stop at the session's own newest.
func (s *storage) TrialsFrom(_, number int) (trials []goptuna.FrozenTrial, err error) {
	if trials, ok := s.cached(number); ok {
		return trials, nil
	}
	err = s.worker.retry(s.ctx, func(ctx context.Context) (err error) {
		trials, err = readTrials(ctx, s.worker.store.reads, s.study.ID, number, MaxPage)
		return err
	})
	return trials, err
}

func (s *storage) cached(from int) (trials []goptuna.FrozenTrial, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for number := from; number <= s.newest; number++ {
		trial, ok := s.recent[number]
		if !ok {
			return nil, false
		}
		trials = append(trials, trial)
	}
	return trials, len(s.running) > 0
}

// GetAllTrials serves goptuna's own samplers, which ask at every parameter.
func (s *storage) GetAllTrials(studyID int) ([]goptuna.FrozenTrial, error) {
	s.historyMu.Lock()
	defer s.historyMu.Unlock()
	all := slices.Clone(s.history)
	for more := true; more; {
		page, err := s.TrialsFrom(studyID, len(all))
		if err != nil {
			return nil, err
		}
		all, more = append(all, page...), len(page) == MaxPage
	}
	for len(s.history) < len(all) && all[len(s.history)].State.IsFinished() {
		s.history = append(s.history, all[len(s.history)])
	}
	return all, nil
}

// GetTrial shares a running trial's maps, which only its own goroutine writes.
func (s *storage) GetTrial(trialID int) (trial goptuna.FrozenTrial, err error) {
	if s.with(trialID, func(t *goptuna.FrozenTrial) { trial = *t }) == nil {
		return trial, nil
	}
	return s.Storage.GetTrial(trialID)
}

func (s *storage) GetTrialNumberFromID(trialID int) (int, error) {
	trial, err := s.GetTrial(trialID)
	return trial.Number, err
}

func (s *storage) GetTrialUserAttrs(trialID int) (map[string]string, error) {
	trial, err := s.GetTrial(trialID)
	return trial.UserAttrs, err
}

func (s *storage) GetTrialSystemAttrs(trialID int) (map[string]string, error) {
	trial, err := s.GetTrial(trialID)
	return trial.SystemAttrs, err
}

func (s *storage) SetTrialParam(trialID int, name string, internal float64, distribution any) error {
	var unknown error
	err := s.with(trialID, func(t *goptuna.FrozenTrial) { unknown = setParam(t, name, internal, distribution) })
	return cmp.Or(err, unknown)
}

func (s *storage) SetTrialIntermediateValue(trialID, step int, value float64) error {
	return s.with(trialID, func(t *goptuna.FrozenTrial) { t.IntermediateValues[step] = value })
}

func (s *storage) SetTrialUserAttr(trialID int, key, value string) error {
	return s.with(trialID, func(t *goptuna.FrozenTrial) { t.UserAttrs[key] = value })
}

func (s *storage) SetTrialSystemAttr(trialID int, key, value string) error {
	return s.with(trialID, func(t *goptuna.FrozenTrial) { t.SystemAttrs[key] = value })
}

func (s *storage) GetStudyIDFromName(string) (int, error) { return s.study.ID, nil }

func (s *storage) GetStudyNameFromID(int) (string, error) { return s.study.Name, nil }

func (s *storage) GetStudyDirection(int) (goptuna.StudyDirection, error) {
	return goptuna.StudyDirectionMinimize, nil
}
