package store

import (
	"context"
	"database/sql"

	"github.com/critbatch/critbatch/objective"
)

// Share lets processes split the measurements behind a final answer. It returns
// the point stored under key, or else measures and stores it. The first time that
// it finds another process at work on a key, it reports false instead: ask again
// after other work. Nobody waits, so a process that dies costs only a repeat.
func (s *storage) Share(key string, measure func() (objective.Point, error)) (point objective.Point, ok bool, err error) {
	var reserved bool
	var stored *objective.Point
	err = s.worker.transact(s.ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		if err := lockStudy(ctx, tx, s.study.ID); err != nil {
			return err
		}
		reserved, err = changed(tx.ExecContext(ctx, `
			INSERT INTO critbatch_measurements SELECT study_id, $2, 'null' FROM critbatch_studies
			WHERE study_id = $1 AND `+isActive+` ON CONFLICT DO NOTHING`, s.study.ID, key))
		if reserved || err != nil {
			return err
		}
		return each(ctx, tx, func(rows *sql.Rows) error { return rows.Scan(asJSON{&stored}) },
			`SELECT point FROM critbatch_measurements WHERE study_id = $1 AND key = $2`, s.study.ID, key)
	})
	if err != nil {
		return point, false, err
	}
	if stored != nil {
		return *stored, true, nil
	}
	if _, askedBefore := s.asked.LoadOrStore(key, true); !reserved && !askedBefore {
		return point, false, nil
	}
	if point, err = measure(); err != nil {
		return point, false, err
	}
	err = s.worker.retry(s.ctx, func(ctx context.Context) error {
		_, err := s.worker.store.writes.ExecContext(ctx,
			`UPDATE critbatch_measurements SET point = $3 WHERE study_id = $1 AND key = $2`, s.study.ID, key, asJSON{point})
		return err
	})
	return point, err == nil, err
}
