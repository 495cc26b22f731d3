package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/c-bata/goptuna"
)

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
		if orphan && c.owner.Valid && c.owner.Int64 != s.worker.lock.owner() {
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
				[]any{s.Study.ID, c.number, c.owner, s.worker.lock.owner()},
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
