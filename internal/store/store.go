// Package store keeps studies in SQLite or PostgreSQL.
//
// Trials are stored in the tables of goptuna's rdb.v2, so stock goptuna can
// load a study and read its best parameters. Side tables hold what that schema
// has no room for: data sets, specifications, answers, and which process runs
// which trial.
//
// A [Store] creates, reads and removes studies. A process that runs trials
// joins it as a [Worker], and opens a [Session] on each study.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/critbatch/critbatch/internal/invalid"
)

// A backend is all that differs between the two databases.
type backend interface {
	fmt.Stringer // names the database, without a password
	connect(create bool) (reads, writes *sql.DB, err error)
	dialector(db *sql.DB) gorm.Dialector
	// tablesQuery lists the names of the tables and views, in lower case where case is ignored.
	tablesQuery() string
	// explain adds advice to an error from the first query.
	explain(err error) error
	// prepare configures a database whose format is known to be ours.
	prepare(ctx context.Context, db *sql.DB) error
	// checkPresent returns an error if what is written would not reach the named database.
	checkPresent() error
	begin(ctx context.Context, writes *sql.DB) (*sql.Tx, error)
	// exclude keeps every other caller out until tx ends.
	exclude(ctx context.Context, tx *sql.Tx) error
	// isPermanent reports whether the driver's error would come again at every retry.
	isPermanent(err error) bool

	acquireLock(ctx context.Context) (workerLock, error)
	// isDead reports whether the lock with that number has been released.
	isDead(ctx context.Context, q querier, owner int64) (bool, error)
	hasWorkers(ctx context.Context, q querier) (bool, error)
}

// A Store is a database of studies. It is safe for concurrent use, and several
// processes may open the same one.
type Store struct {
	backend       backend
	reads, writes *sql.DB
	orm           *gorm.DB
}

// Open opens the store at dsn, a SQLite path or a postgres:// URL, and creates
// it if need be. It migrates a store of an earlier format.
func Open(ctx context.Context, dsn string) (*Store, error) { return open(ctx, dsn, mayCreate) }

// OpenExisting is like [Open], but creates nothing.
func OpenExisting(ctx context.Context, dsn string) (*Store, error) { return open(ctx, dsn, mayMigrate) }

// Inspect is like [OpenExisting], but leaves an earlier format as it is, so that its release
// can go on using it. Only [Store.Spec] and [Store.Resolve] read every format.
func Inspect(ctx context.Context, dsn string) (*Store, error) { return open(ctx, dsn, mayRead) }

// An openMode is the most that opening a database may do to it.
type openMode int

const (
	mayRead openMode = iota
	mayMigrate
	mayCreate
)

func open(ctx context.Context, dsn string, mode openMode) (*Store, error) {
	b, err := parseDSN(dsn)
	if err != nil {
		return nil, err
	}
	s := &Store{backend: b}
	if s.reads, s.writes, err = b.connect(mode == mayCreate); err != nil {
		return nil, err
	}
	if err := s.initialise(ctx, mode); err != nil {
		_ = s.Close()
		if invalid.Is(err) {
			return nil, err
		}
		return nil, fmt.Errorf("cannot open the database %s: %w", b, foldedError{err})
	}
	return s, nil
}

// notAPath matches other kinds of DSN, and mistyped URLs, which must not become file names.
var notAPath = regexp.MustCompile(`^$|^:memory:$|://|^\w\w+:.*@|password=`)

func parseDSN(dsn string) (backend, error) {
	switch {
	case strings.HasPrefix(dsn, "postgres://"), strings.HasPrefix(dsn, "postgresql://"):
		return newPostgres(dsn)
	case notAPath.MatchString(dsn):
		// Not quoted back, as it may hold a password.
		return nil, invalid.Errorf("`db` takes the path of a SQLite file or a postgres://USER:PASSWORD@HOST/DATABASE URL")
	}
	return &sqliteFile{name: dsn}, nil
}

func (s *Store) initialise(ctx context.Context, mode openMode) error {
	version, err := s.readFormat(ctx, s.reads)
	if err != nil {
		return err
	}
	if version == 0 && mode != mayCreate {
		return errNoStore(s.backend)
	}
	if mode == mayCreate {
		if err := s.backend.prepare(ctx, s.writes); err != nil {
			return err
		}
	}
	s.orm, err = gorm.Open(s.backend.dialector(s.reads), &gorm.Config{Logger: logger.Discard})
	if err != nil || version == formatVersion || mode == mayRead {
		return err
	}
	err = s.migrate(ctx)
	if err != nil && version > 0 && !invalid.Is(err) {
		return fmt.Errorf("it has format %d, and upgrading it failed: %w", version, err)
	}
	return err
}

// String names the database. It holds no password.
func (s *Store) String() string { return s.backend.String() }

// Close closes the store. Close its workers first.
func (s *Store) Close() error { return errors.Join(s.reads.Close(), s.writes.Close()) }
