package store

import (
	"context"
	"database/sql"
	"sync"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// A Session is a worker's part in one study. It is safe for concurrent use. A
// worker may run a study's trials through only one session at a time.
type Session struct {
	// Spec is the study's specification, as [Store.Spec] returns it.
	Spec tuner.Spec
	// Study is the goptuna study that the trials belong to, and has the
	// session's context. Set its Sampler and Pruner before claiming a trial.
	Study *goptuna.Study

	worker  *Worker
	storage *storage
	// claiming keeps Adopt from mistaking a trial just claimed for a lost one.
	claiming sync.Mutex
}

// Open starts a session, which lasts no longer than ctx.
func (w *Worker) Open(ctx context.Context, study Study) (*Session, error) {
	s := &Session{worker: w, storage: newStorage(ctx, w, study)}
	err := w.retry(ctx, func(ctx context.Context) (err error) {
		s.Spec, err = readSpec(ctx, w.store.reads, study)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.Study, err = goptuna.LoadStudy(study.Name, goptuna.StudyOptionStorage(s.storage), goptuna.StudyOptionLogger(nil))
	if err != nil {
		return nil, err
	}
	s.Study.WithContext(ctx)
	return s, nil
}

// Dataset returns the study's data.
func (s *Session) Dataset(ctx context.Context) (set *dataset.Set, err error) {
	err = s.worker.retry(ctx, func(context.Context) (err error) {
		set, err = s.worker.store.Dataset(ctx, s.Spec.Data) // It may be too large for the usual time-out.
		return err
	})
	return set, err
}

// Exhausted reports whether every trial of the budget has finished.
func (s *Session) Exhausted(ctx context.Context) (exhausted bool, err error) {
	err = s.worker.retry(ctx, func(ctx context.Context) error {
		return s.worker.store.reads.QueryRowContext(ctx,
			`SELECT EXISTS (SELECT 1 FROM critbatch_studies WHERE study_id = $1 AND finished = $2)`,
			s.Study.ID, s.Spec.Trials).Scan(&exhausted)
	})
	return exhausted, err
}

// SaveInterim stores an answer for readers to see until the study is done.
func (s *Session) SaveInterim(ctx context.Context, answer tuner.Answer) error {
	return s.save(ctx, answer, false)
}

// SaveFinal stores the answer of an exhausted study and marks it done.
func (s *Session) SaveFinal(ctx context.Context, answer tuner.Answer) error {
	return s.save(ctx, answer, true)
}

// save does nothing if the study is done, or its budget has changed.
func (s *Session) save(ctx context.Context, answer tuner.Answer, final bool) error {
	text, err := asJSON{answer}.Value()
	if err != nil {
		return err
	}
	return s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		current, err := changed(tx.ExecContext(ctx,
			`UPDATE critbatch_studies SET state = CASE WHEN $3 THEN 'done' ELSE state END, revision = revision + 1
			WHERE study_id = $1 AND budget = $2 AND state <> 'done'`, s.Study.ID, s.Spec.Trials, final))
		if !current {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_details SET answer = $2 WHERE study_id = $1`, s.Study.ID, text)
		if err == nil && final {
			_, err = tx.ExecContext(ctx, `DELETE FROM critbatch_measurements WHERE study_id = $1`, s.Study.ID)
		}
		return err
	})
}

// Fail stops a study that cannot go on, and records why.
func (w *Worker) Fail(ctx context.Context, study Study, cause error) error {
	return w.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return stop(ctx, tx, study.ID, Failed, cause.Error())
	})
}

// Close hands back the trials that were interrupted, and queues the study again
// if no one else is running it. It tries once: should that fail, the trials are
// taken over like those of a killed worker.
func (s *Session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	return s.worker.store.transact(ctx, func(tx *sql.Tx) error {
		if err := lockStudy(ctx, tx, s.Study.ID); err != nil {
			return err
		}
		if err := release(ctx, tx, `study_id = $1 AND owner = $2`, s.Study.ID, s.worker.presence.owner()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			UPDATE critbatch_studies SET state = 'queued' WHERE study_id = $1 AND state = 'running'
			AND NOT EXISTS (SELECT 1 FROM critbatch_claims WHERE study_id = $1 AND owner IS NOT NULL)`, s.Study.ID)
		return err
	})
}
