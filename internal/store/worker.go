package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
)

// attemptTimeout bounds one attempt, in case the network drops it silently.
const attemptTimeout = time.Minute

// A workerLock lasts exactly as long as its process. It tells a
// dead worker from a slow one without any clock. Only wasted work depends on
// it: a trial that is run twice is still finished once.
type workerLock interface {
	owner() int64
	renew(ctx context.Context) error
	end() error
}

// A Worker is a process that runs trials. Its methods, and those of its
// sessions, outlast a failing database: they retry until their context ends,
// unless the error is permanent.
type Worker struct {
	store      *Store
	lock       workerLock
	onError    func(error)
	failing    atomic.Int32 // operations between a failed attempt and their success
	statements map[string]*sql.Stmt
}

// Join makes this process a worker. onError is told of every attempt that will be retried.
func (s *Store) Join(ctx context.Context, onError func(error)) (*Worker, error) {
	lock, err := s.backend.acquireLock(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot work on %s: %w", s, foldedError{err})
	}
	w := &Worker{store: s, lock: lock, onError: onError, statements: map[string]*sql.Stmt{}}
	for _, query := range trialStatements {
		statement, err := s.writes.PrepareContext(ctx, query)
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
		w.statements[query] = statement
	}
	if err := w.transact(ctx, w.clearDead); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// clearDead removes what dead workers left. One of them may have had this worker's number.
func (w *Worker) clearDead(ctx context.Context, tx *sql.Tx) error {
	owners, err := collect(ctx, tx, oneColumn[int64], `SELECT owner FROM critbatch_sessions UNION SELECT owner FROM critbatch_rejections`)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		dead, err := w.store.backend.isDead(ctx, tx, owner)
		if err == nil && (dead || owner == w.lock.owner()) {
			err = execEach(ctx, tx, []string{`DELETE FROM critbatch_sessions WHERE owner = $1`, `DELETE FROM critbatch_rejections WHERE owner = $1`}, owner)
		}
		if err != nil {
			return err
		}
	}
	return release(ctx, tx, `owner = $1`, w.lock.owner())
}

// Close leaves the store. Other workers take over any trial left running.
func (w *Worker) Close() error {
	for _, statement := range w.statements {
		_ = statement.Close() // The store's connections free it anyway.
	}
	return w.lock.end()
}

// A Task is an active study.
type Task struct {
	Study
	Created int64 // in Unix time
	Data    Shape // zero if the study has no data set
}

func (t *Task) columns() []any {
	return append(append(t.Study.columns(), &t.Created), t.Data.columns()...)
}

// Poll lists the active studies, oldest first, and renews the worker's lock if a
// restart of the database ended it. Call it at least once a second, from one goroutine.
func (w *Worker) Poll(ctx context.Context) (tasks []Task, err error) {
	err = w.retry(ctx, func(ctx context.Context) (err error) {
		if err := cmp.Or(w.store.backend.checkPresent(), w.lock.renew(ctx)); err != nil {
			return err
		}
		tasks, err = collect(ctx, w.store.reads, (*Task).columns,
			`SELECT `+studyColumns+`, coalesce(created, 0), coalesce(hash, ''), coalesce(kind, ''), coalesce(dim, 0), coalesce(numbers, 0)`+
				detailTables+` LEFT JOIN critbatch_datasets USING (hash) WHERE `+isActive+` ORDER BY position`)
		return err
	})
	return tasks, err
}

// Retrying reports whether any of the worker's operations is failing.
func (w *Worker) Retrying() bool { return w.failing.Load() > 0 }

// ProbeRead returns an error unless the database is in its place and answers. A full disk still answers.
func (s *Store) ProbeRead(ctx context.Context) error {
	return cmp.Or(s.backend.checkPresent(), s.reads.QueryRowContext(ctx, `SELECT version FROM critbatch_format`).Scan(new(int)))
}

// ProbeWrite commits a write that changes nothing in the end. It takes two steps,
// because SQLite does not write a value that is already there.
func (s *Store) ProbeWrite(ctx context.Context) error {
	const negate = `UPDATE critbatch_format SET version = -version`
	return s.transact(ctx, func(tx *sql.Tx) error { return execEach(ctx, tx, []string{negate, negate}) })
}

// retry repeats attempt until it succeeds, is refused, fails for good, or ctx ends.
func (w *Worker) retry(ctx context.Context, attempt func(context.Context) error) error {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.25,
	}
	for first := true; ; first = false {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded)
		cancel()
		switch {
		case err == nil, invalid.Is(err), errors.Is(err, ErrDamaged), errors.Is(err, ErrLost):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case w.store.backend.isPermanent(err):
			return fmt.Errorf("cannot use the database %s: %w", w.store, foldedError{err})
		case first:
			w.failing.Add(1)
			defer w.failing.Add(-1)
		}
		w.onError(foldedError{err})
		if err := parallel.Delay(ctx, pauses.NextBackOff()); err != nil {
			return err
		}
	}
}

// transact retries a transaction. f must be safe to repeat after a commit
// whose acknowledgement was lost.
func (w *Worker) transact(ctx context.Context, f func(context.Context, *sql.Tx) error) error {
	return w.retry(ctx, func(ctx context.Context) error {
		return w.store.transact(ctx, func(tx *sql.Tx) error { return f(ctx, tx) })
	})
}
