package store

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/c-bata/goptuna"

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

// Open starts a session, which lasts no longer than ctx. The study counts as running
// until [Session.Close], or the death of the worker.
func (w *Worker) Open(ctx context.Context, study Study) (*Session, error) {
	s := &Session{worker: w, storage: newStorage(ctx, w, study)}
	err := w.transact(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err := lockStudy(ctx, tx, study.ID); err != nil {
			return err
		}
		if s.Spec, err = readSpec(ctx, tx, study); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO critbatch_sessions VALUES ($1, $2) ON CONFLICT DO NOTHING`, study.ID, w.lock.owner())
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

// Start stores what is known once the study's problem is solved: the budget of the initial
// answer, and that answer unless trials have finished. It reports false if the budget
// has changed or the study has stopped, which leaves the session out of date.
func (s *Session) Start(ctx context.Context, initial tuner.Answer) (current bool, err error) {
	err = s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		var budget, finished int
		err := tx.QueryRowContext(ctx, `
			UPDATE critbatch_studies SET budget = CASE WHEN started > $3 THEN started ELSE $3 END, revision = revision + 1
			WHERE study_id = $1 AND budget = $2 AND `+isActive+` RETURNING budget, finished`,
			s.Study.ID, s.Spec.Trials, initial.Budget).Scan(&budget, &finished)
		current = err == nil && budget == s.Spec.Trials
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil || finished > 0 {
			return err
		}
		return writeAnswer(ctx, tx, s.Study.ID, initial)
	})
	return current, err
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

// TimeLimitUnchanged reports whether the study is there, with the time limit that the session began with.
func (s *Session) TimeLimitUnchanged(ctx context.Context) (same bool, err error) {
	err = s.worker.retry(ctx, func(ctx context.Context) error {
		spec, err := readSpecAsStored(ctx, s.worker.store.reads, s.storage.study)
		same = err == nil && spec.Time == s.Spec.Time
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		return err
	})
	return same, err
}

// SaveInterim stores an answer for readers to see until the study is done.
func (s *Session) SaveInterim(ctx context.Context, answer tuner.Answer) error {
	return s.save(ctx, answer, false)
}

// SaveFinal stores the answer of a study that has ended, and marks it done.
func (s *Session) SaveFinal(ctx context.Context, answer tuner.Answer) error {
	return s.save(ctx, answer, true)
}

// save does nothing if the study is done, its budget has changed, or another worker
// has stored an answer from more trials.
func (s *Session) save(ctx context.Context, answer tuner.Answer, final bool) error {
	return s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		current, err := changed(tx.ExecContext(ctx, `
			UPDATE critbatch_studies SET state = CASE WHEN $3 THEN 'done' ELSE state END, answered = $4, revision = revision + 1
			WHERE study_id = $1 AND budget = $2 AND state <> 'done' AND ($3 OR answered <= $4)`, s.Study.ID, s.Spec.Trials, final, answer.Trials))
		if !current {
			return err
		}
		return writeAnswer(ctx, tx, s.Study.ID, answer)
	})
}

// Fail stops a study that cannot go on, and records why.
func (w *Worker) Fail(ctx context.Context, study Study, cause error) error {
	return w.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return stop(ctx, tx, study.ID, Failed, cause.Error())
	})
}

// Close hands back the trials that were interrupted. Should it fail, they are taken
// over like those of a killed worker.
func (s *Session) Close(ctx context.Context) error {
	return s.worker.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := lockStudy(ctx, tx, s.Study.ID); err != nil {
			return err
		}
		const ours = `study_id = $1 AND owner = $2`
		if err := release(ctx, tx, ours, s.Study.ID, s.worker.lock.owner()); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM critbatch_sessions WHERE `+ours, s.Study.ID, s.worker.lock.owner())
		return err
	})
}
