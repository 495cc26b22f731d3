package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/c-bata/goptuna"
)

// ErrLost means that a trial is no longer the worker's: it was taken over, or
// its study was stopped or deleted. Nothing was stored.
var ErrLost = errors.New("the trial belongs to another worker, or its study has stopped")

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

// A script runs prepared statements in a transaction until one fails.
type script struct {
	ctx    context.Context
	tx     *sql.Tx
	worker *Worker
	err    error
}

func (s *script) exec(query string, args ...any) (touched bool) {
	if s.err == nil {
		touched, s.err = changed(s.tx.StmtContext(s.ctx, s.worker.statements[query]).ExecContext(s.ctx, args...))
	}
	return touched
}

func (s *script) scan(dst any, query string, args ...any) {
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
		run := script{ctx: ctx, tx: tx, worker: s.worker}
		run.scan(&trial.Number, takeNumber, trial.StudyID, s.Spec.Trials)
		if ok = !errors.Is(run.err, sql.ErrNoRows); !ok {
			return nil
		}
		run.scan(&trial.ID, insertTrial, trial.StudyID, trial.Number, trial.DatetimeStart)
		run.exec(insertClaim, trial.StudyID, trial.Number, trial.ID, s.worker.presence.owner())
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
	conclude(&trial, value, outcome)
	distributions := map[string]string{}
	for name, distribution := range trial.Distributions {
		text, err := goptuna.DistributionToJSON(distribution)
		if err != nil {
			return trial, err
		}
		distributions[name] = string(text)
	}
	err = s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		run := script{ctx: ctx, tx: tx, worker: s.worker}
		run.exec(countFinished, trial.StudyID)
		if !run.exec(deleteClaim, trial.StudyID, trial.Number, s.worker.presence.owner()) && run.err == nil {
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

func conclude(trial *goptuna.FrozenTrial, value float64, outcome error) {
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

// A claim is an unfinished trial and who runs it.
type claim struct {
	number, trialID int
	owner           sql.NullInt64
}

// release makes the trials of the matching claims wait for a new owner.
func release(ctx context.Context, tx *sql.Tx, claims string, args ...any) error {
	return execEach(ctx, tx, []string{
		`UPDATE trials SET state = 'WAITING' WHERE trial_id IN (SELECT trial_id FROM critbatch_claims WHERE ` + claims + `)`,
		`UPDATE critbatch_claims SET owner = NULL WHERE ` + claims,
	}, args...)
}

// Adopt takes over the trials that no living worker is running, to be run again
// under the same numbers. Later trials may be waiting for them, so run them at once.
func (s *Session) Adopt(ctx context.Context) (adopted []goptuna.Trial, err error) {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	err = s.worker.retry(ctx, func(ctx context.Context) error {
		orphans, err := s.orphans(ctx)
		for _, orphan := range orphans {
			trial := newTrial(s.Study.ID)
			trial.ID, trial.Number, trial.DatetimeStart = orphan.trialID, orphan.number, time.Now().UTC()
			switch err := s.takeOver(ctx, orphan, trial.DatetimeStart); {
			case err == nil:
				adopted = append(adopted, s.begin(trial))
			case !errors.Is(err, ErrLost):
				return err
			}
		}
		return err
	})
	return adopted, err
}

func (s *Session) orphans(ctx context.Context) (orphans []claim, err error) {
	claims, err := collect(ctx, s.worker.store.reads, func(c *claim) []any { return []any{&c.number, &c.trialID, &c.owner} },
		`SELECT number, trial_id, owner FROM critbatch_claims WHERE study_id = $1 ORDER BY number`, s.Study.ID)
	if err != nil {
		return nil, err
	}
	for _, c := range claims {
		orphan := !s.storage.isRunning(c.trialID)
		// A claim of our own that we do not run is one whose commit we never heard of.
		if orphan && c.owner.Valid && c.owner.Int64 != s.worker.presence.owner() {
			if orphan, err = s.worker.store.backend.isDead(ctx, s.worker.store.reads, c.owner.Int64); err != nil {
				return nil, err
			}
		}
		if orphan {
			orphans = append(orphans, c)
		}
	}
	return orphans, nil
}

// takeOver returns ErrLost if the claim has changed since it was read.
func (s *Session) takeOver(ctx context.Context, c claim, start time.Time) error {
	return s.worker.store.transact(ctx, func(tx *sql.Tx) error {
		for _, step := range []struct {
			query string
			args  []any
		}{
			{`UPDATE critbatch_studies SET revision = revision WHERE study_id = $1 AND ` + isActive, []any{s.Study.ID}},
			{
				`UPDATE critbatch_claims SET owner = $4 WHERE study_id = $1 AND number = $2 AND owner IS NOT DISTINCT FROM $3`,
				[]any{s.Study.ID, c.number, c.owner, s.worker.presence.owner()},
			},
			{`UPDATE trials SET state = 'RUNNING', datetime_start = $2 WHERE trial_id = $1`, []any{c.trialID, start}},
		} {
			if touched, err := changed(tx.ExecContext(ctx, step.query, step.args...)); !touched {
				return cmp.Or(err, ErrLost)
			}
		}
		return nil
	})
}
