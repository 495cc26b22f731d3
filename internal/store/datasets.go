package store

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"hash/crc32"
	"io"
	"time"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/objective/dataset"
)

const (
	// MaxUnusedDatasets is how many data sets are kept that no study uses. The oldest go first.
	MaxUnusedDatasets = 16

	// partSize is how much of a data set one transaction writes.
	partSize = 1 << 20
	// crcResidue is the CRC-32 of any bytes that end with their own, as an encoded data set does.
	crcResidue = 0x2144df1c

	selectSize = `SELECT coalesce(sum(length(content)), 0) FROM critbatch_dataset_parts WHERE hash = $1`
	isUnused   = `NOT EXISTS (SELECT 1 FROM critbatch_details WHERE hash = critbatch_datasets.hash)`
)

// A Shape is what it takes to find a data set, and to tell its size.
type Shape struct {
	Hash, Kind   string
	Dim, Numbers int // Numbers counts the coordinates of all points.
}

func (s *Shape) columns() []any { return []any{&s.Hash, &s.Kind, &s.Dim, &s.Numbers} }

// Data describes a stored data set without holding its points.
type Data struct {
	Shape
	Label
}

// A Label is what is known of a data set beyond its content. Two studies may
// share the content and differ in the label.
type Label struct {
	Name   string          `json:"name"`
	Notes  []string        `json:"notes,omitempty"`
	Source *dataset.Source `json:"source,omitempty"` // nil if format 1 stored it
}

// Describe returns what [Store.PutDataset] would.
func Describe(set *dataset.Set) Data {
	return Data{Shape{set.Hash(), set.Kind, set.Dim, len(set.Points)}, Label{set.Name, set.Notes, new(set.Source)}}
}

// PutDataset stores a data set under its hash. It replaces a copy that is damaged,
// or that was left unfinished.
func (s *Store) PutDataset(ctx context.Context, set *dataset.Set) (Data, error) {
	data := Describe(set)
	err := s.exclusively(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `
			INSERT INTO critbatch_datasets (hash, kind, dim, numbers, label, touched) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (hash) DO UPDATE SET kind = $2, dim = $3, numbers = $4, label = $5, touched = $6`,
			data.Hash, data.Kind, data.Dim, data.Numbers, asJSON{data.Label}, time.Now().UnixNano())
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			DELETE FROM critbatch_datasets WHERE `+isUnused+` AND hash NOT IN
			(SELECT hash FROM critbatch_datasets WHERE `+isUnused+` ORDER BY touched DESC LIMIT $1)`, MaxUnusedDatasets)
		return err
	})
	if err != nil {
		return data, err
	}
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, &parts{ctx: ctx, store: s, hash: data.Hash}); err != nil || sum.Sum32() == crcResidue {
		return data, err
	}
	return data, s.writeParts(ctx, data.Hash, set)
}

// writeParts leaves the label out, so that processes that store the same points at
// once write the same parts.
func (s *Store) writeParts(ctx context.Context, hash string, set *dataset.Set) error {
	bare := *set
	bare.Name, bare.Notes, bare.Source = "", nil, dataset.Source{}
	stored := &parts{ctx: ctx, store: s, hash: hash}
	buffer := bufio.NewWriterSize(stored, int(min(partSize, bare.BinarySize())))
	if _, err := bare.WriteTo(buffer); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		return err
	}
	_, err := s.exec(ctx, `DELETE FROM critbatch_dataset_parts WHERE hash = $1 AND part >= $2`, hash, stored.next)
	return err
}

// parts reads or writes a data set's encoding, with one short statement for each part.
type parts struct {
	ctx    context.Context
	store  *Store
	hash   string
	next   int
	unread []byte
}

func (p *parts) Write(content []byte) (int, error) {
	_, err := p.store.exec(p.ctx,
		`INSERT INTO critbatch_dataset_parts VALUES ($1, $2, $3) ON CONFLICT (hash, part) DO UPDATE SET content = $3`, p.hash, p.next, content)
	if err != nil {
		return 0, err
	}
	p.next++
	return len(content), nil
}

func (p *parts) Read(dst []byte) (int, error) {
	for ; len(p.unread) == 0; p.next++ {
		if err := parallel.Yield(p.ctx); err != nil {
			return 0, err
		}
		err := p.store.reads.QueryRowContext(p.ctx,
			`SELECT content FROM critbatch_dataset_parts WHERE hash = $1 AND part = $2`, p.hash, p.next).Scan(&p.unread)
		if errors.Is(err, sql.ErrNoRows) {
			return 0, io.EOF
		} else if err != nil {
			return 0, err
		}
	}
	n := copy(dst, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

// Data describes the data set with the given hash, under the label that it was last stored with.
func (s *Store) Data(ctx context.Context, hash string) (Data, error) {
	return findData(ctx, s.reads, hash)
}

func findData(ctx context.Context, q querier, hash string) (data Data, err error) {
	err = q.QueryRowContext(ctx, `SELECT hash, kind, dim, numbers, label FROM critbatch_datasets WHERE hash = $1`,
		clip(hash)).Scan(append(data.columns(), asJSON{&data.Label})...)
	if errors.Is(err, sql.ErrNoRows) {
		err = refuse(ErrNotFound, "no stored data set has the hash %.80q: upload the data, and give the hash that comes back", hash)
	}
	return data, err
}

// Dataset returns the data set with the given hash.
func (s *Store) Dataset(ctx context.Context, hash string) (*dataset.Set, error) {
	data, err := s.Data(ctx, hash)
	if err != nil {
		return nil, err
	}
	var size int64
	if err := s.reads.QueryRowContext(ctx, selectSize, hash).Scan(&size); err != nil {
		return nil, err
	}
	set, err := dataset.Decode(&parts{ctx: ctx, store: s, hash: hash}, size)
	if invalid.Is(err) {
		return nil, damaged("data set", err)
	} else if err != nil {
		return nil, err
	}
	set.Name, set.Notes = data.Name, data.Notes
	if data.Source != nil {
		set.Source = *data.Source
	}
	return set, nil
}

// Dataset is [Store.Dataset] with retries.
func (w *Worker) Dataset(ctx context.Context, hash string) (set *dataset.Set, err error) {
	err = w.retry(ctx, func(context.Context) (err error) {
		set, err = w.store.Dataset(ctx, hash) // It may be too large for the usual time-out.
		return err
	})
	return set, err
}
