package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
)

// Requests that the store refuses match one of these with [errors.Is], and are
// also [invalid.Is].
var (
	ErrNotFound = errors.New("not found")
	ErrConflict = errors.New("conflict")
	ErrFull     = errors.New("limit reached")
)

// refusal is an error that matches its kind without repeating it in the message.
type refusal struct {
	error
	kind error
}

func (r refusal) Unwrap() []error { return []error{r.error, r.kind} }

func refuse(kind error, format string, args ...any) error {
	return refusal{invalid.Errorf(format, args...), kind}
}

func errNoStore(b backend) error {
	return refuse(ErrNotFound, "there are no studies in %s: run `critbatch tune` first, or name another database with `db`", b)
}

// A foldedError joins the PostgreSQL driver's list of failed attempts into a line.
type foldedError struct{ error }

func (e foldedError) Error() string { return strings.Join(strings.Fields(e.error.Error()), " ") }

func (e foldedError) Unwrap() error { return e.error }

// ErrDamaged marks stored content that no retry will make readable.
var ErrDamaged = errors.New("the database is damaged")

func damaged(what string, err error) error {
	if errors.Is(err, ErrDamaged) {
		return err
	}
	return fmt.Errorf("%w: cannot decode a stored %s: %w", ErrDamaged, what, err)
}

// ErrLost means that a trial is no longer the worker's: it was taken over, or
// its study was stopped or deleted. Nothing was stored.
var ErrLost = errors.New("the trial belongs to another worker, or its study has stopped")

// errNotStored is errNoStudy, or the reason for which a config's study of that name was rejected.
func errNotStored(ctx context.Context, q querier, name string) error {
	var reason string
	if err := q.QueryRowContext(ctx, `SELECT reason FROM critbatch_rejections WHERE study = $1`, name).Scan(&reason); err != nil {
		return errNoStudy(name)
	}
	return refuse(ErrNotFound, "a daemon rejected study %.80q from its config, so it was never stored: %s", name, reason)
}

func errNoStudy(name string) error {
	return refuse(ErrNotFound, "there is no study named %.80q: `critbatch studies` lists them", name)
}
