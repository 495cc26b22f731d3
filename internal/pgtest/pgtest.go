// Package pgtest starts real PostgreSQL servers for this module's tests. It is
// not for use by other modules.
package pgtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
)

// Password is that of every server, so that tests can look for it in output.
const Password = "correct-horse-battery"

// A Server listens on loopback until its test ends.
type Server struct {
	// URL names an empty database.
	URL string

	t        testing.TB
	bin, dir string
	options  string
}

// Start starts a server, or skips the test if PostgreSQL is not installed.
// Benchmarks get PostgreSQL's default durability; tests do not wait for the disk.
func Start(tb testing.TB) *Server {
	tb.Helper()
	initdb := testenv.Program(tb, "initdb", "/usr/lib/postgresql/*/bin/initdb")
	dir, err := os.MkdirTemp("", "pgtest") //nolint:usetesting // Another user cannot enter tb.TempDir.
	testenv.Check(tb, err)
	tb.Cleanup(func() { testenv.Check(tb, os.RemoveAll(dir)) })
	testenv.Check(tb, os.Chmod(dir, 0o777))
	testenv.Check(tb, os.WriteFile(filepath.Join(dir, "password"), []byte(Password), 0o644))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Check(tb, err)
	port := listener.Addr().(*net.TCPAddr).Port
	_, isBenchmark := tb.(*testing.B)
	s := &Server{
		URL: fmt.Sprintf("postgres://critbatch:%s@127.0.0.1:%d/postgres?sslmode=disable", Password, port),
		t:   tb, bin: filepath.Dir(initdb), dir: dir,
		options: fmt.Sprintf("-p %d -h 127.0.0.1 -c unix_socket_directories= -c fsync=%t", port, isBenchmark),
	}
	testenv.Check(tb, s.run("initdb", "--no-sync", "--no-locale", "-E", "UTF8", "-U", "critbatch", "--pwfile", "password", "--auth", "password"))
	testenv.Check(tb, listener.Close())
	tb.Cleanup(func() { _ = s.stop() }) // The test may have left it stopped.
	s.Recover()
	return s
}

// Crash stops the server without warning or checkpoint.
func (s *Server) Crash() { testenv.Check(s.t, s.stop()) }

// Recover starts the server again after [Server.Crash].
func (s *Server) Recover() {
	testenv.Check(s.t, s.run("pg_ctl", "start", "--wait", "--log", "log", "--options", s.options))
}

func (s *Server) stop() error { return s.run("pg_ctl", "stop", "--wait", "--mode", "immediate") }

func (s *Server) run(program string, args ...string) error {
	line := append([]string{filepath.Join(s.bin, program), "--pgdata", "data"}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root.
		line = append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, line...)
	}
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = s.dir
	if output, err := cmd.CombinedOutput(); err != nil {
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return fmt.Errorf("%s: %w\n%s%s", program, err, output, log)
	}
	return nil
}

// Each runs a test on a new SQLite file and on a new PostgreSQL server.
func Each[T interface {
	testing.TB
	Run(string, func(T)) bool
}](t T, test func(t T, dsn string)) {
	t.Run("sqlite", func(t T) { test(t, filepath.Join(t.TempDir(), "test.db")) })
	t.Run("postgres", func(t T) { test(t, Start(t).URL) })
}
