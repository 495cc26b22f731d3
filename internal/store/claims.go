package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/c-bata/goptuna"
)

// failReason is the system attribute that says why a trial failed, as in Optuna.
const failReason = "fail_reason"

// The statements that every trial runs. A worker prepares them once.
const (
	takeNumber = `UPDATE critbatch_studies SET started = started + 1
		WHERE study_id = $1 AND started < budget AND budget = $2 AND ` + isActive + ` RETURNING started - 1`
	insertTrial      = `INSERT INTO trials (study_id, number, state, value, datetime_start) VALUES ($1, $2, 'RUNNING', 0, $3) RETURNING trial_id`
	insertClaim      = `INSERT INTO critbatch_claims (study_id, number, trial_id, owner) VALUES ($1, $2, $3, $4)`
	countFinished    = `UPDATE critbatch_studies SET finished = finished + 1 WHERE study_id = $1`
	deleteClaim      = `DELETE FROM critbatch_claims WHERE study_id = $1 AND number = $2 AND owner = $3`
	closeTrial       = `UPDATE trials SET state = $2, value = $3, datetime_complete = $4 WHERE trial_id = $1`
	insertParam      = `INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json) VALUES ($1, $2, $3, $4)`
	insertUserAttr   = `INSERT INTO trial_user_attributes (trial_id, key, value) VALUES ($1, $2, $3)`
	insertSystemAttr = `INSERT INTO trial_system_attributes (trial_id, key, value) VALUES ($1, $2, $3)`
)

var trialStatements = []string{
	takeNumber, insertTrial, insertClaim,
	countFinished, deleteClaim, closeTrial, insertParam, insertUserAttr, insertSystemAttr,
}

// A preparedTx runs prepared statements in a transaction until one fails.
type preparedTx struct {
	ctx    context.Context
	tx     *sql.Tx
	worker *Worker
	err    error
}

func (s *preparedTx) exec(query string, args ...any) (touched bool) {
	if s.err == nil {
		touched, s.err = changed(s.tx.StmtContext(s.ctx, s.worker.statements[query]).ExecContext(s.ctx, args...))
	}
	return touched
}

func (s *preparedTx) scan(dst any, query string, args ...any) {
	if s.err == nil {
		s.err = s.tx.StmtContext(s.ctx, s.worker.statements[query]).QueryRowContext(s.ctx, args...).Scan(dst)
	}
}

// Claim opens the study's next trial. It reports false when the budget is
// spent, or the study was stopped or changed since the session began.
func (s *Session) Claim(ctx context.Context) (_ goptuna.Trial, ok bool, err error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	trial := newTrial(s.Study.ID)
	err = s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		trial.DatetimeStart = time.Now().UTC()
		run := preparedTx{ctx: ctx, tx: tx, worker: s.worker}
		run.scan(&trial.Number, takeNumber, trial.StudyID, s.Spec.Trials)
		ok = !errors.Is(run.err, sql.ErrNoRows)
		if !ok {
			return nil
		}
		run.scan(&trial.ID, insertTrial, trial.StudyID, trial.Number, trial.DatetimeStart)
		run.exec(insertClaim, trial.StudyID, trial.Number, trial.ID, s.worker.lock.owner())
		return run.err
	})
	if !ok || err != nil {
		return goptuna.Trial{}, false, err
	}
	return s.begin(trial), true, nil
}

func (s *Session) begin(trial goptuna.FrozenTrial) goptuna.Trial {
	s.storage.begin(trial)
	return goptuna.Trial{Study: s.Study, ID: trial.ID}
}

// Finish stores a trial, all at once, given what its objective returned. An
// error other than [goptuna.ErrTrialPruned], or a value that is not finite,
// makes it a failed trial.
func (s *Session) Finish(ctx context.Context, t goptuna.Trial, value float64, outcome error) (goptuna.FrozenTrial, error) {
	trial, err := s.storage.GetTrial(t.ID)
	if err != nil {
		return trial, err
	}
	setOutcome(&trial, value, outcome)
	distributions := map[string]string{}
	for name, distribution := range trial.Distributions {
		text, err := goptuna.DistributionToJSON(distribution)
		if err != nil {
			return trial, err
		}
		distributions[name] = string(text)
	}
	err = s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		run := preparedTx{ctx: ctx, tx: tx, worker: s.worker}
		run.exec(countFinished, trial.StudyID)
		if !run.exec(deleteClaim, trial.StudyID, trial.Number, s.worker.lock.owner()) && run.err == nil {
			return ErrLost
		}
		run.exec(closeTrial, trial.ID, stateNames[trial.State], trial.Value, trial.DatetimeComplete)
		for name, value := range trial.InternalParams {
			run.exec(insertParam, trial.ID, name, value, distributions[name])
		}
		for key, value := range trial.UserAttrs {
			run.exec(insertUserAttr, trial.ID, key, value)
		}
		for key, value := range trial.SystemAttrs {
			run.exec(insertSystemAttr, trial.ID, key, value)
		}
		return run.err
	})
	s.storage.end(trial, err == nil)
	return trial, err
}

func setOutcome(trial *goptuna.FrozenTrial, value float64, outcome error) {
	if outcome == nil && (math.IsNaN(value) || math.IsInf(value, 0)) {
		outcome = fmt.Errorf("the objective returned %v", value)
	}
	switch {
	case outcome == nil:
		trial.State, trial.Value = goptuna.TrialStateComplete, value
	case errors.Is(outcome, goptuna.ErrTrialPruned):
		trial.State = goptuna.TrialStatePruned
	default:
		trial.State, trial.SystemAttrs[failReason] = goptuna.TrialStateFail, clip(outcome.Error())
	}
	trial.DatetimeComplete = time.Now().UTC()
	clear(trial.IntermediateValues) // They serve the pruner, and are not stored.
}
