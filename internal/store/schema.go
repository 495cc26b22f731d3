package store

import (
	"context"
	"database/sql"

	rdb "github.com/c-bata/goptuna/rdb.v2"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/invalid"
)

// formatVersion covers the tables, the encoding of data sets, and the JSON of
// specifications, answers and trial attributes.
const formatVersion = 1

// sideTables is what format 1 adds to rdb.v2's schema. Both databases take it as it is.
var sideTables = []string{
	// Not unique, because stock goptuna inserts every trial as number 0 at first.
	`CREATE INDEX critbatch_trials_by_number ON trials (study_id, number)`,

	`CREATE TABLE critbatch_datasets (
		hash    text PRIMARY KEY,
		label   text NOT NULL,
		touched bigint NOT NULL)`,

	`CREATE TABLE critbatch_dataset_parts (
		hash    text NOT NULL REFERENCES critbatch_datasets ON DELETE CASCADE,
		part    bigint NOT NULL,
		content bytea NOT NULL,
		PRIMARY KEY (hash, part))`,

	// Every trial rewrites this row, so anything long goes in critbatch_details.
	`CREATE TABLE critbatch_studies (
		study_id bigint PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
		state    text NOT NULL,
		budget   bigint NOT NULL,
		started  bigint NOT NULL DEFAULT 0,
		finished bigint NOT NULL DEFAULT 0,
		revision bigint NOT NULL DEFAULT 0,
		touched  bigint NOT NULL DEFAULT 0)`,

	`CREATE TABLE critbatch_details (
		study_id bigint PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
		hash     text NOT NULL REFERENCES critbatch_datasets,
		label    text NOT NULL,
		spec     text NOT NULL,
		error    text NOT NULL DEFAULT '',
		answer   text NOT NULL)`,

	// One row for each unfinished trial. The owner is NULL once it has let go.
	`CREATE TABLE critbatch_claims (
		study_id bigint NOT NULL REFERENCES studies ON DELETE CASCADE,
		number   bigint NOT NULL,
		trial_id bigint NOT NULL,
		owner    bigint,
		PRIMARY KEY (study_id, number))`,

	// The parts of a final answer, while processes are measuring them.
	`CREATE TABLE critbatch_measurements (
		study_id bigint NOT NULL REFERENCES studies ON DELETE CASCADE,
		key      text NOT NULL,
		point    text NOT NULL,
		PRIMARY KEY (study_id, key))`,

	`CREATE TABLE critbatch_format (version bigint NOT NULL)`,
}

// checkFormat reports whether the database holds a store, and refuses one that
// this program must not write to. It only reads.
func (s *Store) checkFormat(ctx context.Context, q querier) (exists bool, err error) {
	var ours, optunas int
	if err := q.QueryRowContext(ctx, s.backend.tableQuery(), "critbatch_format").Scan(&ours); err != nil {
		return false, s.backend.explain(err)
	}
	if ours == 0 {
		// Optuna's tables have goptuna's names but other columns.
		err := q.QueryRowContext(ctx, s.backend.tableQuery(), "study_directions").Scan(&optunas)
		if optunas > 0 {
			return false, invalid.Errorf("%s is an Optuna database, which critbatch cannot share: name another with --db", s)
		}
		return false, err
	}
	var version int
	if err := q.QueryRowContext(ctx, `SELECT version FROM critbatch_format`).Scan(&version); err != nil {
		return false, err
	}
	if version > formatVersion {
		return false, invalid.Errorf("%s has format %d, but this critbatch knows only format %d: upgrade critbatch, or name another database with --db",
			s, version, formatVersion)
	}
	return true, nil
}

// createTables makes the whole schema or none of it.
func (s *Store) createTables(ctx context.Context) error {
	return s.exclusively(ctx, func(tx *sql.Tx) error {
		if exists, err := s.checkFormat(ctx, tx); exists || err != nil {
			return err
		}
		orm := s.orm.Session(&gorm.Session{Context: ctx})
		orm.Statement.ConnPool = tx
		if err := rdb.RunAutoMigrate(orm); err != nil {
			return err
		}
		for _, statement := range sideTables {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `INSERT INTO critbatch_format VALUES ($1)`, formatVersion)
		return err
	})
}
