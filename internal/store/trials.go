package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/tuner"
)

// MaxPage is the most trials that are read at once.
const MaxPage = 1000

// stateNames are rdb.v2's, which it does not export.
var stateNames = map[goptuna.TrialState]string{
	goptuna.TrialStateRunning:  "RUNNING",
	goptuna.TrialStateComplete: "COMPLETE",
	goptuna.TrialStatePruned:   "PRUNED",
	goptuna.TrialStateFail:     "FAIL",
	goptuna.TrialStateWaiting:  "WAITING",
}

func parseState(name string) goptuna.TrialState {
	for state, known := range stateNames {
		if name == known {
			return state
		}
	}
	return goptuna.TrialStateFail
}

// Trials yields a study's trials in order, reading a page at a time. Here and
// in [Store.Page], interrupted trials that wait to be run again are left out.
func (s *Store) Trials(ctx context.Context, name string) iter.Seq2[goptuna.FrozenTrial, error] {
	return s.trials(ctx, name, 0, MaxPage)
}

// Page returns at most limit trials of a study, from the given number on.
func (s *Store) Page(ctx context.Context, name string, from, limit int) ([]tuner.Trial, error) {
	page := []tuner.Trial{}
	limit = max(limit, 1)
	for trial, err := range s.trials(ctx, name, max(from, 0), min(limit, MaxPage)) {
		if err != nil {
			return nil, err
		}
		page = append(page, tuner.TrialOf(trial))
		if len(page) == limit {
			break
		}
	}
	return page, nil
}

// Latest returns the last count finished trials of a study, or about as many.
func (s *Store) Latest(ctx context.Context, name string, count int) ([]tuner.Trial, error) {
	study, err := s.findOrLatest(ctx, name)
	if err != nil {
		return nil, err
	}
	page, err := s.Page(ctx, study.Name, study.Finished-count, 2*count) // Running trials lie among them.
	page = slices.DeleteFunc(page, func(t tuner.Trial) bool { return t.State == tuner.Running })
	return page[max(0, len(page)-count):], err
}

func (s *Store) trials(ctx context.Context, name string, from, pageSize int) iter.Seq2[goptuna.FrozenTrial, error] {
	return func(yield func(goptuna.FrozenTrial, error) bool) {
		study, err := s.findOrLatest(ctx, name)
		for next := from; err == nil; next += pageSize {
			var page []goptuna.FrozenTrial
			page, err = readTrials(ctx, s.reads, study.ID, next, pageSize)
			for _, trial := range page {
				if trial.State != goptuna.TrialStateWaiting && !yield(trial, nil) {
					return
				}
			}
			if err == nil && len(page) < pageSize {
				if err = s.stillExists(ctx, study); err == nil {
					return
				}
			}
		}
		yield(goptuna.FrozenTrial{}, err)
	}
}

// stillExists tells the end of a study's trials from their being deleted.
func (s *Store) stillExists(ctx context.Context, study Study) error {
	now, err := s.findOrLatest(ctx, study.Name)
	if errors.Is(err, ErrNotFound) || err == nil && now.ID != study.ID {
		return refuse(ErrNotFound, "study %s was deleted while its trials were being read", study.Name)
	}
	return err
}

func newTrial(studyID int) goptuna.FrozenTrial {
	return goptuna.FrozenTrial{
		StudyID:            studyID,
		IntermediateValues: map[int]float64{},
		InternalParams:     map[string]float64{},
		Params:             map[string]any{},
		Distributions:      map[string]any{},
		UserAttrs:          map[string]string{},
		SystemAttrs:        map[string]string{},
	}
}

func setParam(trial *goptuna.FrozenTrial, name string, internal float64, distribution any) (err error) {
	trial.InternalParams[name], trial.Distributions[name] = internal, distribution
	trial.Params[name], err = goptuna.ToExternalRepresentation(distribution, internal)
	return err
}

const inRange = ` WHERE study_id = $1 AND number >= $2 AND number < $3`

// readTrials reads count trials, starting at number from. It needs no
// transaction: a trial's details are written as it finishes, and never change.
func readTrials(ctx context.Context, q querier, studyID, from, count int) ([]goptuna.FrozenTrial, error) {
	var trials []goptuna.FrozenTrial
	err := each(ctx, q, func(rows *sql.Rows) error {
		var state string
		var start, end sql.NullTime
		trial := newTrial(studyID)
		err := rows.Scan(&trial.ID, &trial.Number, &state, &trial.Value, &start, &end)
		trial.State, trial.DatetimeStart, trial.DatetimeComplete = parseState(state), start.Time, end.Time
		trials = append(trials, trial)
		return err
	}, `SELECT trial_id, number, state, value, datetime_start, datetime_complete FROM trials`+inRange+` ORDER BY number`,
		studyID, from, from+count)
	if err != nil {
		return nil, err
	}
	finished := map[int]*goptuna.FrozenTrial{}
	for i, trial := range trials {
		if trial.State.IsFinished() {
			finished[trial.ID] = &trials[i]
		}
	}
	if len(finished) > 0 {
		if err := readDetails(ctx, q, finished, studyID, from, from+count); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

// readDetails fills in the parameters and attributes of trials, given by ID.
func readDetails(ctx context.Context, q querier, trials map[int]*goptuna.FrozenTrial, numbers ...any) error {
	distributions := map[string]any{} // They repeat, and are slow to parse.
	return each(ctx, q, func(rows *sql.Rows) error {
		var id int
		var kind, name, text string
		var value float64
		err := rows.Scan(&id, &kind, &name, &text, &value)
		trial := trials[id]
		if err != nil || trial == nil {
			return err
		}
		switch kind {
		case "user":
			trial.UserAttrs[name] = text
		case "system":
			trial.SystemAttrs[name] = text
		default:
			if distributions[text] == nil {
				if distributions[text], err = goptuna.JSONToDistribution([]byte(text)); err != nil {
					return damaged("parameter", err)
				}
			}
			return setParam(trial, name, value, distributions[text])
		}
		return nil
	}, `SELECT trial_id, 'param', param_name, distribution_json, param_value FROM trials JOIN trial_params USING (trial_id)`+inRange+`
		UNION ALL SELECT trial_id, 'user', key, a.value, 0 FROM trials JOIN trial_user_attributes a USING (trial_id)`+inRange+`
		UNION ALL SELECT trial_id, 'system', key, a.value, 0 FROM trials JOIN trial_system_attributes a USING (trial_id)`+inRange,
		numbers...)
}
