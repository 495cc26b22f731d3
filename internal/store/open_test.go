package store_test

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	rdb "github.com/c-bata/goptuna/rdb.v2"
	"github.com/libtnb/sqlite"
	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
)

// connect opens a database behind the store's back.
func connect(tb testing.TB, dsn string) *sql.DB {
	tb.Helper()
	driver := "sqlite"
	if strings.HasPrefix(dsn, "postgres://") {
		driver = "pgx"
	}
	db, err := sql.Open(driver, dsn)
	check(tb, err)
	tb.Cleanup(func() { db.Close() })
	return db
}

func TestProcessesStartTogether(t *testing.T) {
	pgtest.Each(t, func(t *testing.T, dsn string) {
		if _, err := store.OpenExisting(t.Context(), dsn); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("OpenExisting on nothing: %v", err)
		}
		var starters errgroup.Group
		for range 6 {
			starters.Go(func() error {
				s, err := store.Open(t.Context(), dsn)
				if err != nil {
					return err
				}
				defer s.Close()
				_, err = submission("shared", 5).send(t.Context(), s)
				return err
			})
		}
		check(t, starters.Wait())
		if studies, err := open(t, dsn).Studies(t.Context()); len(studies) != 1 {
			t.Errorf("studies = %v, %v; want one", studies, err)
		}
	})
}

func TestForeignFilesAreRefusedUntouched(t *testing.T) {
	database := func(statements string) func(string) {
		return func(path string) {
			db := connect(t, path)
			_, err := db.Exec(statements)
			check(t, errors.Join(err, db.Close()))
		}
	}
	for want, write := range map[string]func(path string){
		"has format 3":             database(`CREATE TABLE critbatch_format (version bigint); INSERT INTO critbatch_format VALUES (3)`),
		`program's table "trials"`: database(`CREATE TABLE Trials (value text); INSERT INTO Trials VALUES ('007')`),
		`program's table "studies"`: func(path string) { // Stock goptuna reuses the IDs of deleted studies.
			orm, err := gorm.Open(sqlite.Open(path))
			check(t, err)
			db, _ := orm.DB()
			check(t, errors.Join(rdb.RunAutoMigrate(orm), db.Close()))
		},
		"is not a SQLite database": func(path string) { check(t, os.WriteFile(path, bytes.Repeat([]byte("1,2,3\n"), 99), 0o600)) },
	} {
		path := filepath.Join(t.TempDir(), "other.db")
		write(path)
		before, _ := os.ReadFile(path)
		if _, err := store.Open(t.Context(), path); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
		after, _ := os.ReadFile(path)
		if files, _ := filepath.Glob(path + "*"); !bytes.Equal(before, after) || len(files) != 1 {
			t.Errorf("%s: the file changed, or gained files: %v", want, files)
		}
	}
}

func TestForeignPostgresIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	dsn := pgtest.Start(t).URL
	db := connect(t, dsn)
	_, err := db.Exec(`CREATE TABLE trials (value text); INSERT INTO trials VALUES ('007')`)
	check(t, err)
	if _, err := store.Open(t.Context(), dsn); !invalid.Is(err) || !strings.Contains(err.Error(), `table "trials"`) {
		t.Errorf("Open: %v", err)
	}
	var columns int
	var value string
	check(t, db.QueryRow(`SELECT value, (SELECT count(*) FROM information_schema.columns WHERE table_schema = 'public') FROM trials`).Scan(&value, &columns))
	if value != "007" || columns != 1 {
		t.Errorf("the database now has the value %q and %d columns", value, columns)
	}
}

func TestPaths(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "50% of #1 & é.db")
	if _, err := store.OpenExisting(t.Context(), path); err == nil {
		t.Error("OpenExisting found a store that is not there")
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("OpenExisting created %v", files)
	}
	s := open(t, path)
	worker, _ := join(t, s, submit(t, s, submission("a", 1)))
	check(t, errors.Join(worker.Close(), s.Close()))
	if files, _ := os.ReadDir(dir); len(files) != 1 || files[0].Name() != filepath.Base(path) {
		t.Errorf("the folder holds %v, want only the database", files)
	}
	for _, bad := range []string{dir, filepath.Join(dir, "absent", "a.db")} {
		if _, err := store.Open(t.Context(), bad); !invalid.Is(err) {
			t.Errorf("Open(%s): %v, want bad input", bad, err)
		}
	}
}

func TestPostgresRefusalsHoldNoPassword(t *testing.T) {
	server := pgtest.Start(t)
	if name := open(t, server.URL).String(); strings.Contains(name, pgtest.Password) {
		t.Errorf("the store calls itself %s", name)
	}
	_, err := connect(t, server.URL).Exec(`UPDATE critbatch_format SET version = 3`)
	check(t, err)
	swap := func(old, replacement string) string { return strings.Replace(server.URL, old, replacement, 1) }
	for dsn, want := range map[string]string{
		server.URL:                            "has format 3",
		swap("battery", "battery2"):           "authentication failed",
		swap("/postgres?", "/absent?"):        "does not exist",
		swap("disable", "sometimes"):          "not valid",
		swap("correct", "%correct"):           "not valid",
		swap("correct", "12/correct"):         "not valid",
		swap("postgres://", "postgress://"):   "`db` takes",
		swap("postgres://", "postgres:/"):     "`db` takes",
		"user=me password=" + pgtest.Password: "`db` takes",
	} {
		_, err := store.Open(t.Context(), dsn)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "horse") || strings.Contains(err.Error(), "\n") {
			t.Errorf("Open(%s): %v; want one line with %q and no password", dsn, err, want)
		}
	}
}
