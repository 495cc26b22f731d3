package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/libtnb/sqlite"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/invalid"
)

// sqliteOptions: a commit survives the death of the process at once, and a power
// cut after the next checkpoint, which comes when the log has 4 MB. No connection
// may create the file, in case it was removed.
const sqliteOptions = "mode=rw&_txlock=immediate&_time_format=sqlite&_pragma=foreign_keys(1)" +
	"&_pragma=synchronous(normal)&_pragma=journal_size_limit(4194304)"

// lockTimeout is how long to wait for another process's lock.
const lockTimeout = 5 * time.Second

// SQLite's result codes.
const (
	sqliteError        = 1
	sqliteBusy         = 5
	sqliteCorrupt      = 11
	sqliteCannotOpen   = 14
	sqliteConstraint   = 19
	sqliteNotADatabase = 26
)

func resultCode(err error) int {
	var coded interface{ Code() int }
	if !errors.As(err, &coded) {
		return 0
	}
	return coded.Code() & 0xff
}

var errRemoved = errors.New("was removed or replaced while in use, so nothing more can be stored: restart critbatch")

// A sqliteFile is a SQLite database.
type sqliteFile struct {
	name   string      // as the user gave it
	path   string      // absolute, with links resolved
	opened fs.FileInfo // the file that was at path then
}

func (f *sqliteFile) String() string { return f.name }

func (f *sqliteFile) connect(create bool) (reads, writes *sql.DB, err error) {
	if err := f.locate(create); !create && errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errNoStore(f)
	} else if err != nil {
		return nil, nil, f.errCannotOpen()
	}
	pool := func(connections int, busyTimeout time.Duration) (*sql.DB, error) {
		db, err := sql.Open(sqlite.DriverName,
			fmt.Sprintf("file:%s?_pragma=busy_timeout(%d)&%s", url.PathEscape(f.path), busyTimeout.Milliseconds(), sqliteOptions))
		if err == nil {
			db.SetMaxOpenConns(connections)
			db.SetMaxIdleConns(connections)
		}
		return db, err
	}
	if reads, err = pool(4, lockTimeout); err != nil {
		return nil, nil, err
	}
	// This process's writers queue for one connection, and whileBusy waits for other processes.
	if writes, err = pool(1, 0); err != nil {
		return nil, nil, errors.Join(err, reads.Close())
	}
	return reads, writes, nil
}

func (f *sqliteFile) locate(create bool) (err error) {
	if _, err := os.Stat(f.name); create && err != nil {
		file, err := os.OpenFile(f.name, os.O_CREATE|os.O_WRONLY, 0o644)
		if err != nil {
			return err
		}
		_ = file.Close() // Nothing was written.
	}
	if f.path, err = filepath.EvalSymlinks(f.name); err != nil {
		return err
	}
	if f.path, err = filepath.Abs(f.path); err != nil {
		return err
	}
	f.opened, err = os.Stat(f.path)
	return err
}

func (f *sqliteFile) errCannotOpen() error {
	return invalid.Errorf("cannot open the database %s: `db` must name a file in a folder that exists and is writable", f)
}

func (*sqliteFile) dialector(db *sql.DB) gorm.Dialector { return sqlite.New(sqlite.Config{Conn: db}) }

func (*sqliteFile) tablesQuery() string { return `SELECT lower(name) FROM sqlite_master` }

func (f *sqliteFile) explain(err error) error {
	switch resultCode(err) {
	case sqliteCannotOpen:
		return f.errCannotOpen()
	case sqliteNotADatabase:
		return invalid.Errorf("%s is not a SQLite database: name another file with `db`", f)
	}
	return err
}

func (*sqliteFile) isPermanent(err error) bool {
	switch resultCode(err) {
	case sqliteCorrupt, sqliteConstraint, sqliteNotADatabase:
		return true
	case sqliteError:
		return strings.Contains(err.Error(), "no such") // table or column
	}
	return errors.Is(err, errRemoved)
}

// checkPresent is needed because SQLite goes on writing to a file that has lost its name.
func (f *sqliteFile) checkPresent() error {
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, f.opened) {
		return fmt.Errorf("%s %w", f, errRemoved)
	}
	return nil
}

func (f *sqliteFile) prepare(ctx context.Context, db *sql.DB) error {
	_, err := whileBusy(ctx, f, func() (sql.Result, error) { return db.ExecContext(ctx, `PRAGMA journal_mode = wal`) })
	return err
}

func (f *sqliteFile) begin(ctx context.Context, writes *sql.DB) (*sql.Tx, error) {
	if err := f.checkPresent(); err != nil {
		return nil, err
	}
	return whileBusy(ctx, f, func() (*sql.Tx, error) { return writes.BeginTx(ctx, nil) })
}

// whileBusy repeats attempt while another process has the lock. SQLite's own wait
// cannot be cancelled, and looks too seldom to find a gap between busy writers.
func whileBusy[T any](ctx context.Context, f *sqliteFile, attempt func() (T, error)) (T, error) {
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		result, err := attempt()
		if resultCode(err) != sqliteBusy {
			return result, err
		}
		if time.Since(start) > lockTimeout || ctx.Err() != nil {
			return result, cmp.Or(ctx.Err(), fmt.Errorf("another program has kept %s locked for %v", f, lockTimeout))
		}
	}
}

// exclude has nothing to do: SQLite runs one writing transaction at a time.
func (*sqliteFile) exclude(context.Context, *sql.Tx) error { return nil }
