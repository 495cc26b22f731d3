package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/critbatch/critbatch/objective/dataset"
)

const (
	// MaxUnusedDatasets is how many data sets are kept that no study uses. The oldest go first.
	MaxUnusedDatasets = 16

	partSize = 4 << 20 // Both databases limit a value to about 1 GB.
)

// A label is what is known of a data set beyond its content. Two studies may
// share the content and differ in the label.
type label struct {
	Name   string          `json:"name"`
	Notes  []string        `json:"notes,omitempty"`
	Source *dataset.Source `json:"source,omitempty"` // nil in format 1
}

func labelOf(set *dataset.Set) string {
	text, _ := json.Marshal(label{set.Name, set.Notes, &set.Source}) // Valid options always marshal.
	return string(text)
}

// PutDataset stores a data set under its hash, which it returns.
func (s *Store) PutDataset(ctx context.Context, set *dataset.Set) (string, error) {
	hash := set.Hash()
	return hash, s.exclusively(ctx, func(tx *sql.Tx) error {
		if err := putDataset(ctx, tx, hash, set); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			WITH unused AS (SELECT hash, touched FROM critbatch_datasets WHERE hash NOT IN (SELECT hash FROM critbatch_details))
			DELETE FROM critbatch_datasets WHERE hash IN (SELECT hash FROM unused)
			AND hash NOT IN (SELECT hash FROM unused ORDER BY touched DESC LIMIT $1)`, MaxUnusedDatasets)
		return err
	})
}

func putDataset(ctx context.Context, tx *sql.Tx, hash string, set *dataset.Set) error {
	var stored bool
	err := tx.QueryRowContext(ctx, `
		INSERT INTO critbatch_datasets (hash, label, touched) VALUES ($1, $2, $3)
		ON CONFLICT (hash) DO UPDATE SET label = $2, touched = $3
		RETURNING EXISTS (SELECT 1 FROM critbatch_dataset_parts WHERE hash = $1)`,
		hash, labelOf(set), time.Now().UnixNano()).Scan(&stored)
	if stored || err != nil {
		return err
	}
	content, err := set.MarshalBinary()
	if err != nil {
		return err
	}
	for i, part := range slices.Collect(slices.Chunk(content, partSize)) {
		if _, err := tx.ExecContext(ctx, `INSERT INTO critbatch_dataset_parts VALUES ($1, $2, $3)`, hash, i, part); err != nil {
			return err
		}
	}
	return nil
}

// Dataset returns the data set with the given hash.
func (s *Store) Dataset(ctx context.Context, hash string) (*dataset.Set, error) {
	var named label
	err := s.reads.QueryRowContext(ctx, `SELECT label FROM critbatch_datasets WHERE hash = $1`, clip(hash)).Scan(asJSON{&named})
	if errors.Is(err, sql.ErrNoRows) {
		return nil, refuse(ErrNotFound, "no stored data set has the hash %.80q: upload the data, and give the hash that comes back", hash)
	} else if err != nil {
		return nil, err
	}
	var content []byte
	err = each(ctx, s.reads, func(rows *sql.Rows) error {
		var part sql.RawBytes
		err := rows.Scan(&part)
		content = append(content, part...)
		return err
	}, `SELECT content FROM critbatch_dataset_parts WHERE hash = $1 ORDER BY part`, hash)
	if err != nil {
		return nil, err
	}
	set := new(dataset.Set)
	if err := set.UnmarshalBinary(content); err != nil {
		return nil, damaged("data set", err)
	}
	set.Name, set.Notes = named.Name, named.Notes
	return set, nil
}
