package store

import (
	"context"
	"database/sql"

	rdb "github.com/c-bata/goptuna/rdb.v2"
	"gorm.io/gorm"
)

// toFormat1 makes rdb.v2's tables, and ours beside them.
func (s *Store) toFormat1(ctx context.Context, tx *sql.Tx) error {
	orm := s.orm.Session(&gorm.Session{Context: ctx})
	orm.Statement.ConnPool = tx
	if err := rdb.RunAutoMigrate(orm); err != nil {
		return err
	}
	return execEach(ctx, tx, format1)
}

var format1 = []string{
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

	`CREATE TABLE critbatch_measurements (
		study_id bigint NOT NULL REFERENCES studies ON DELETE CASCADE,
		key      text NOT NULL,
		point    text NOT NULL,
		PRIMARY KEY (study_id, key))`,

	`CREATE TABLE critbatch_format (version bigint NOT NULL)`,
	`INSERT INTO critbatch_format VALUES (1)`,
}
