package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/critbatch/critbatch/internal/parallel"
)

// Cancel stops a study and keeps its finished trials; submitting it again
// resumes it. A study that has already stopped stays as it is.
func (s *Store) Cancel(ctx context.Context, name string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		study, err := findStudy(ctx, tx, name)
		if err != nil {
			return err
		}
		return stop(ctx, tx, study.ID, Cancelled, "")
	})
}

// stop ends an active study early. Its unfinished trials wait for it to resume.
func stop(ctx context.Context, tx *sql.Tx, id int, state, failure string) error {
	stopped, err := changed(tx.ExecContext(ctx,
		`UPDATE critbatch_studies SET state = $2, revision = revision + 1 WHERE study_id = $1 AND `+isActive, id, state))
	if !stopped {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE critbatch_details SET error = $2 WHERE study_id = $1`, id, clip(failure)); err != nil {
		return err
	}
	return release(ctx, tx, `study_id = $1`, id)
}

// AwaitAnswer waits, for at most the time-out, while a stopped study's answer lacks
// some finished trials and a worker is still there to store a better one.
func (s *Store) AwaitAnswer(ctx context.Context, name string, timeout time.Duration) error {
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		workers, err := collectLiving(ctx, s, oneColumn[int],
			`SELECT owner, study_id`+studyTables+` JOIN critbatch_sessions USING (study_id) WHERE study_name = $1 AND answered < finished`, name)
		if len(workers) == 0 || err != nil {
			return err
		}
		if err := parallel.Sleep(ctx, 10*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a study, and its data set unless another study uses it. Its trials
// can no longer be reached, and take their space until [Store.Purge].
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.exclusively(ctx, func(tx *sql.Tx) error {
		study, err := findStudy(ctx, tx, name)
		if err != nil {
			return err
		}
		err = execEach(ctx, tx, []string{
			`DELETE FROM critbatch_studies WHERE study_id = $1`,
			`DELETE FROM critbatch_claims WHERE study_id = $1`,
			`UPDATE studies SET study_name = 'deleted by critbatch: ' || CAST(study_id AS text) WHERE study_id = $1`,
			`INSERT INTO critbatch_deleted VALUES ($1)`,
		}, study.ID)
		if err != nil {
			return err
		}
		var hash sql.NullString
		if err := tx.QueryRowContext(ctx, `DELETE FROM critbatch_details WHERE study_id = $1 RETURNING hash`, study.ID).Scan(&hash); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM critbatch_datasets WHERE hash = $1 AND `+isUnused, hash)
		return err
	})
}

// Purge removes the trials of deleted studies, a few at a time. In one transaction, a long
// study's would keep other writers out for seconds, and need their size again for the log.
func (s *Store) Purge(ctx context.Context) error {
	ids, err := collect(ctx, s.reads, oneColumn[int], `SELECT study_id FROM critbatch_deleted`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		for more := true; more; {
			more, err = s.exec(ctx, `DELETE FROM trials WHERE trial_id IN (SELECT trial_id FROM trials WHERE study_id = $1 ORDER BY number LIMIT 100)`, id)
			if err != nil {
				return err
			}
			time.Sleep(time.Millisecond) // a gap for other processes' writers
		}
		if _, err := s.exec(ctx, `DELETE FROM studies WHERE study_id = $1`, id); err != nil {
			return err
		}
	}
	return nil
}
