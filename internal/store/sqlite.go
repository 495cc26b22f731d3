package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
	"github.com/libtnb/sqlite"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/invalid"
)

// sqliteOptions: a commit survives the death of the process at once, and a power
// cut after the next checkpoint. Checkpoints wait for the disk and stall every
// worker, so they are rare.
const sqliteOptions = "_txlock=immediate&_time_format=sqlite&_pragma=busy_timeout(3000)&_pragma=foreign_keys(1)" +
	"&_pragma=synchronous(normal)&_pragma=wal_autocheckpoint(8192)&_pragma=journal_size_limit(67108864)"

// A sqliteFile is the path of a SQLite database.
type sqliteFile string

func (f sqliteFile) String() string { return string(f) }

func (f sqliteFile) connect(create bool) (reads, writes *sql.DB, err error) {
	if _, err := os.Stat(string(f)); !create && errors.Is(err, fs.ErrNotExist) {
		return nil, nil, errNoStore(f)
	}
	dsn := "file:" + url.PathEscape(string(f)) + "?" + sqliteOptions
	if reads, err = sql.Open(sqlite.DriverName, dsn); err != nil {
		return nil, nil, err
	}
	if writes, err = sql.Open(sqlite.DriverName, dsn); err != nil {
		return nil, nil, errors.Join(err, reads.Close())
	}
	reads.SetMaxOpenConns(4)
	reads.SetMaxIdleConns(4)
	writes.SetMaxOpenConns(1) // Writers queue here; in SQLite they would sleep and poll.
	return reads, writes, nil
}

func (sqliteFile) dialector(db *sql.DB) gorm.Dialector { return sqlite.New(sqlite.Config{Conn: db}) }

func (sqliteFile) tableQuery() string { return `SELECT count(*) FROM sqlite_master WHERE name = $1` }

func (f sqliteFile) explain(err error) error {
	const cannotOpen, notADatabase = 14, 26 // SQLite's result codes
	var coded interface{ Code() int }
	if errors.As(err, &coded) {
		switch coded.Code() & 0xff {
		case cannotOpen:
			return invalid.Errorf("cannot open the database %s: --db must name a file in a folder that exists and is writable", f)
		case notADatabase:
			return invalid.Errorf("%s is not a SQLite database: name another file with --db", f)
		}
	}
	return err
}

// prepare turns on the write-ahead log. SQLite does not wait for the lock that
// this needs, and two processes may be creating the file together.
func (sqliteFile) prepare(ctx context.Context, db *sql.DB) error {
	_, err := backoff.Retry(ctx, func() (sql.Result, error) {
		return db.ExecContext(ctx, `PRAGMA journal_mode = wal`)
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)), backoff.WithMaxElapsedTime(3*time.Second))
	return err
}

// exclude has nothing to do: SQLite runs one writing transaction at a time.
func (sqliteFile) exclude(context.Context, *sql.Tx) error { return nil }

// announce locks the first free file of DB-worker0, DB-worker1 and so on.
func (f sqliteFile) announce(context.Context, *sql.DB) (presence, error) {
	path, err := filepath.EvalSymlinks(string(f))
	if err != nil {
		return nil, err
	}
	if path, err = filepath.Abs(path); err != nil {
		return nil, err
	}
	for p := (&lockFile{database: path}); ; p.number++ {
		p.lock = flock.New(p.path(p.number), flock.SetPermissions(0o644))
		if locked, err := p.lock.TryLock(); locked || err != nil {
			return p, err
		}
	}
}

// A lockFile is a presence that the operating system ends with the process.
type lockFile struct {
	database string
	number   int64
	lock     *flock.Flock
}

func (p *lockFile) path(owner int64) string { return fmt.Sprintf("%s-worker%d", p.database, owner) }

func (p *lockFile) owner() int64 { return p.number }

func (p *lockFile) renew(context.Context) error { return nil }

func (p *lockFile) isDead(_ context.Context, owner int64) (bool, error) {
	probe := flock.New(p.path(owner), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	return free, err
}

func (p *lockFile) end() error {
	err := p.lock.Close()
	_ = os.Remove(p.lock.Path()) // Only tidiness: the next worker would reuse it.
	return err
}
