package store

import (
	"cmp"
	"context"
	"database/sql"
)

// transact runs f in a transaction. One that changes a study must lock the
// study's row in critbatch_studies first, which rules out deadlocks. Keep it to
// milliseconds, because on SQLite every other writer waits.
func (s *Store) transact(ctx context.Context, f func(*sql.Tx) error) error {
	tx, err := s.backend.begin(ctx, s.writes)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // Does nothing after Commit.
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// exclusively is transact for changes to the set of studies or data sets.
func (s *Store) exclusively(ctx context.Context, f func(*sql.Tx) error) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		if err := s.backend.exclude(ctx, tx); err != nil {
			return err
		}
		return f(tx)
	})
}

// exec is transact for one statement, and reports whether that touched any row.
func (s *Store) exec(ctx context.Context, statement string, args ...any) (touched bool, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) (err error) {
		touched, err = changed(tx.ExecContext(ctx, statement, args...))
		return err
	})
	return touched, err
}

// execEach runs statements that take the same arguments, until one fails.
func execEach(ctx context.Context, tx *sql.Tx, statements []string, args ...any) error {
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

// changed reports whether a statement touched any row.
func changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// each calls scan for every row of a query. An error from scan means damage.
func each(ctx context.Context, q querier, scan func(*sql.Rows) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return cmp.Or(ctx.Err(), damaged("row", err))
		}
	}
	return rows.Err()
}

// collect returns a value for every row of a query, given where its columns go.
func collect[T any](ctx context.Context, q querier, columns func(*T) []any, query string, args ...any) (all []T, err error) {
	err = each(ctx, q, func(rows *sql.Rows) error {
		var value T
		err := rows.Scan(columns(&value)...)
		all = append(all, value)
		return err
	}, query, args...)
	return all, err
}

// oneColumn makes [collect] read a query of one column.
func oneColumn[T any](value *T) []any { return []any{value} }
