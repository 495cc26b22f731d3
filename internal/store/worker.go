package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/critbatch/critbatch/internal/invalid"
)

// attemptTimeout bounds one attempt, in case the network swallows it.
const attemptTimeout = time.Minute

// A presence is a lock that lasts exactly as long as its process. It tells a
// dead worker from a slow one without any clock. Only wasted work depends on
// it: a trial that is run twice is still finished once.
type presence interface {
	owner() int64
	renew(ctx context.Context) error
	isDead(ctx context.Context, owner int64) (bool, error)
	end() error
}

// A Worker is a process that runs trials. Its methods, and those of its
// sessions, ride out a failing database: they retry until their context ends.
type Worker struct {
	store      *Store
	presence   presence
	onError    func(error)
	failing    atomic.Int32 // operations between a failed attempt and their success
	statements map[string]*sql.Stmt
}

// Join makes this process a worker. onError is told of every failed attempt.
func (s *Store) Join(ctx context.Context, onError func(error)) (*Worker, error) {
	p, err := s.backend.announce(ctx, s.reads)
	if err != nil {
		return nil, fmt.Errorf("cannot work on %s: %w", s, foldedError{err})
	}
	w := &Worker{store: s, presence: p, onError: onError, statements: map[string]*sql.Stmt{}}
	for _, query := range trialStatements {
		statement, err := s.writes.PrepareContext(ctx, query)
		if err != nil {
			return nil, errors.Join(err, w.Close())
		}
		w.statements[query] = statement
	}
	// A dead worker may have had this number. Its trials must not look alive.
	err = w.transact(ctx, func(ctx context.Context, tx *sql.Tx) error { return release(ctx, tx, `owner = $1`, p.owner()) })
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Close leaves the store. Other workers take over any trial left running.
func (w *Worker) Close() error {
	for _, statement := range w.statements {
		_ = statement.Close() // The store's connections free it anyway.
	}
	return w.presence.end()
}

// Poll lists the studies, and renews the worker's presence if a restart of the
// database ended it. Call it about once a second, from one goroutine.
func (w *Worker) Poll(ctx context.Context) (studies []Study, err error) {
	err = w.retry(ctx, func(ctx context.Context) (err error) {
		if err := w.presence.renew(ctx); err != nil {
			return err
		}
		studies, err = w.store.Studies(ctx)
		return err
	})
	return studies, err
}

// Ready reports whether the database answers and none of the worker's
// operations is failing. A full disk still answers.
func (w *Worker) Ready(ctx context.Context) bool {
	var version int
	return w.failing.Load() == 0 && w.store.reads.QueryRowContext(ctx, `SELECT version FROM critbatch_format`).Scan(&version) == nil
}

// ProbeWrite commits a write that changes nothing in the end. It takes two steps,
// because SQLite does not write a value that is already there.
func (s *Store) ProbeWrite(ctx context.Context) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		for range 2 {
			if _, err := tx.ExecContext(ctx, `UPDATE critbatch_format SET version = -version`); err != nil {
				return err
			}
		}
		return nil
	})
}

// retry repeats attempt until it succeeds, is refused, or ctx ends.
func (w *Worker) retry(ctx context.Context, attempt func(context.Context) error) error {
	pauses := backoff.ExponentialBackOff{
		InitialInterval: 50 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.25,
	}
	for first := true; ; first = false {
		bounded, cancel := context.WithTimeout(ctx, attemptTimeout)
		err := attempt(bounded)
		cancel()
		switch {
		case err == nil, invalid.Is(err), errors.Is(err, errDamaged), errors.Is(err, ErrLost):
			return err
		case ctx.Err() != nil:
			return ctx.Err()
		case first:
			w.failing.Add(1)
			defer w.failing.Add(-1)
		}
		w.onError(foldedError{err})
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return ctx.Err()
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
