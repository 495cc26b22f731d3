package store

import (
	"context"
	"database/sql"
)

// A Rejection is a study of a daemon's config that could not be submitted.
type Rejection struct{ Study, Reason string }

// SetRejections replaces this worker's rejections. They last as long as it lives.
func (w *Worker) SetRejections(ctx context.Context, rejections []Rejection) error {
	return w.transact(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM critbatch_rejections WHERE owner = $1`, w.lock.owner())
		for _, r := range rejections {
			if err == nil {
				_, err = tx.ExecContext(ctx, `INSERT INTO critbatch_rejections VALUES ($1, $2, $3)`, w.lock.owner(), clip(r.Study), clip(r.Reason))
			}
		}
		return err
	})
}

// Rejections returns those of every living worker, by the study's name.
func (s *Store) Rejections(ctx context.Context) ([]Rejection, error) {
	return collectLiving(ctx, s, func(r *Rejection) []any { return []any{&r.Study, &r.Reason} },
		`SELECT owner, study, reason FROM critbatch_rejections ORDER BY study`)
}
