package store

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

// CreateFormat1 makes an empty store of format 1.
func CreateFormat1(ctx context.Context, dsn string) (err error) {
	s := new(Store)
	if s.backend, err = parseDSN(dsn); err != nil {
		return err
	}
	if s.reads, s.writes, err = s.backend.connect(true); err != nil {
		return err
	}
	defer s.Close()
	if s.orm, err = gorm.Open(s.backend.dialector(s.reads)); err != nil {
		return err
	}
	return s.transact(ctx, func(tx *sql.Tx) error { return s.toFormat1(ctx, tx) })
}

// AcquireLock takes a worker's lock without opening the store.
func AcquireLock(ctx context.Context, dsn string) (end func() error, err error) {
	b, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	if file, ok := b.(*sqliteFile); ok {
		if err := file.locate(false); err != nil {
			return nil, err
		}
	}
	p, err := b.acquireLock(ctx)
	if err != nil {
		return nil, err
	}
	return p.end, nil
}
