package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
)

// toFormat2 leaves the JSON of specifications, answers and trials as it is.
func (*Store) toFormat2(ctx context.Context, tx *sql.Tx) error {
	if err := execEach(ctx, tx, format2); err != nil {
		return err
	}
	if err := fillDetails(ctx, tx); err != nil {
		return err
	}
	return fillShapes(ctx, tx)
}

var format2 = []string{
	`DROP TABLE critbatch_measurements`,

	// Under its new name, the column also fails every poll of a format 1 program that
	// had the database open already, before it can run a study that it would misread.
	`ALTER TABLE critbatch_studies RENAME COLUMN touched TO position`,
	`CREATE INDEX critbatch_studies_by_position ON critbatch_studies (position)`,
	`CREATE INDEX critbatch_studies_by_state ON critbatch_studies (state)`,
	// The number of trials that the stored answer rests on.
	`ALTER TABLE critbatch_studies ADD COLUMN answered bigint NOT NULL DEFAULT 0`,

	// A queued study is running while a living worker has a session on it.
	`UPDATE critbatch_studies SET state = 'queued' WHERE state = 'running'`,
	`CREATE TABLE critbatch_sessions (
		study_id bigint NOT NULL REFERENCES critbatch_studies ON DELETE CASCADE,
		owner    bigint NOT NULL,
		PRIMARY KEY (study_id, owner))`,

	// The hash is NULL for a study without a data set. The long columns come last,
	// where SQLite can skip them.
	`CREATE TABLE critbatch_details2 (
		study_id bigint PRIMARY KEY REFERENCES studies ON DELETE CASCADE,
		hash     text REFERENCES critbatch_datasets,
		created  bigint,
		error    text NOT NULL DEFAULT '',
		brief    text NOT NULL DEFAULT '',
		label    text NOT NULL,
		spec     text NOT NULL,
		answer   text NOT NULL DEFAULT '')`,
	`INSERT INTO critbatch_details2 (study_id, hash, error, label, spec, answer)
		SELECT study_id, hash, error, label, spec, answer FROM critbatch_details`,
	`DROP TABLE critbatch_details`,
	`ALTER TABLE critbatch_details2 RENAME TO critbatch_details`,
	`CREATE INDEX critbatch_details_by_hash ON critbatch_details (hash)`,

	`ALTER TABLE critbatch_datasets ADD COLUMN kind text NOT NULL DEFAULT ''`,
	`ALTER TABLE critbatch_datasets ADD COLUMN dim bigint NOT NULL DEFAULT 0`,
	`ALTER TABLE critbatch_datasets ADD COLUMN numbers bigint NOT NULL DEFAULT 0`,

	// Deleted studies whose trials are still to be removed.
	`CREATE TABLE critbatch_deleted (study_id bigint PRIMARY KEY REFERENCES studies ON DELETE CASCADE)`,

	`CREATE TABLE critbatch_rejections (owner bigint NOT NULL, study text NOT NULL, reason text NOT NULL)`,
}

// fillDetails gives each study its brief answer, and the time of its first trial as that of its making.
func fillDetails(ctx context.Context, tx *sql.Tx) error {
	ids, err := collect(ctx, tx, oneColumn[int], `SELECT study_id FROM critbatch_details`)
	if err != nil {
		return err
	}
	for _, id := range ids {
		var answer []byte
		var start sql.NullTime
		err := tx.QueryRowContext(ctx, `
			SELECT answer, datetime_start FROM critbatch_details d LEFT JOIN trials t ON t.study_id = d.study_id AND number = 0
			WHERE d.study_id = $1`, id).Scan(&answer, &start)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_details SET brief = $2, created = $3 WHERE study_id = $1`,
			id, briefOf(answer), sql.NullInt64{Int64: start.Time.Unix(), Valid: start.Valid})
		if err != nil {
			return err
		}
	}
	return nil
}

// fillShapes reads each data set's shape from its encoding: a first line, a line of
// JSON, eight bytes for each number, and a checksum of four. It skips a damaged one.
func fillShapes(ctx context.Context, tx *sql.Tx) error {
	hashes, err := collect(ctx, tx, oneColumn[string], `SELECT hash FROM critbatch_datasets`)
	if err != nil {
		return err
	}
	for _, hash := range hashes {
		var first []byte
		var size int
		err := tx.QueryRowContext(ctx, `SELECT content, (`+selectSize+`) FROM critbatch_dataset_parts WHERE hash = $1 AND part = 0`, hash).Scan(&first, &size)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		var header struct {
			Kind string
			Dim  int
		}
		lines := bytes.SplitAfterN(first, []byte("\n"), 3)
		if len(lines) < 3 || json.Unmarshal(lines[1], &header) != nil {
			continue
		}
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_datasets SET kind = $2, dim = $3, numbers = $4 WHERE hash = $1`,
			hash, clip(header.Kind), header.Dim, (size-len(lines[0])-len(lines[1]))/8)
		if err != nil {
			return err
		}
	}
	return nil
}
