package store

import (
	"context"
	"database/sql"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
)

// migrations[i] takes a database from format i to the next, and a new database goes
// through them all. A format covers the tables, the encoding of data sets, and the JSON
// of specifications, answers and trial attributes. Never change a released migration.
var migrations = [...]func(*Store, context.Context, *sql.Tx) error{(*Store).toFormat1, (*Store).toFormat2}

const formatVersion = len(migrations)

// goptunaTables are those of rdb.v2. It alters any table that has one of these names.
var goptunaTables = []string{
	"studies", "study_user_attributes", "study_system_attributes",
	"trials", "trial_user_attributes", "trial_system_attributes", "trial_params", "trial_values",
}

// readFormat returns the format of the store in the database, or 0 if there is none.
// It refuses a database that this program must not write to, and only reads.
func (s *Store) readFormat(ctx context.Context, q querier) (version int, err error) {
	tables, err := collect(ctx, q, oneColumn[string], s.backend.tablesQuery())
	if err != nil {
		return 0, s.backend.explain(err)
	}
	if !slices.Contains(tables, "critbatch_format") {
		for _, name := range goptunaTables {
			if slices.Contains(tables, name) {
				return 0, invalid.Errorf("%s has another program's table %q, so critbatch cannot share it: name another database with `db`", s, name)
			}
		}
		return 0, nil
	}
	if err := q.QueryRowContext(ctx, `SELECT version FROM critbatch_format`).Scan(&version); err != nil {
		return 0, err
	}
	if version < 1 || version > formatVersion {
		return 0, invalid.Errorf("%s has format %d, but this critbatch knows only formats 1 to %d: upgrade critbatch, or name another database with `db`",
			s, version, formatVersion)
	}
	return version, nil
}

// migrate brings the database to the present format, or leaves it as it was.
func (s *Store) migrate(ctx context.Context) error {
	return s.exclusively(ctx, func(tx *sql.Tx) error {
		version, err := s.readFormat(ctx, tx)
		if err != nil || version == formatVersion {
			return err
		}
		if inUse, err := s.backend.hasWorkers(ctx, tx); err != nil {
			return err
		} else if inUse && version > 0 {
			return invalid.Errorf("%s has format %d, and an earlier critbatch is at work on it: stop that one, so that this one can upgrade the database", s, version)
		}
		for _, migration := range migrations[version:] {
			if err := migration(s, ctx, tx); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_format SET version = $1`, formatVersion)
		return err
	})
}
