// Package testenv finds what this module's tests need beyond Go: the real data
// sets and outside programs. It is not for use by other modules.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Check ends the test at an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Missing skips the test with a reason. In CI, which installs everything, it fails.
func Missing(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") != "" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Shared returns the path of a real data set or reference file, such as
// "data/kylberg.npy". They live outside the repository for their licences' sake:
// in $CRITBATCH_SHARED, or else in the folder "shared" beside it.
func Shared(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("CRITBATCH_SHARED")
	if dir == "" {
		dir = filepath.Join(Root(tb), "..", "shared")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, "needs the real data: set CRITBATCH_SHARED to the folder that holds %s", name)
	}
	return path
}

// Program returns the path of a program on PATH, or else the first match of a glob.
func Program(tb testing.TB, name string, globs ...string) string {
	tb.Helper()
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for _, glob := range globs {
		if matches, _ := filepath.Glob(glob); len(matches) > 0 {
			return matches[0]
		}
	}
	Missing(tb, "needs %s on PATH", name)
	return ""
}

// startDir is the package under test, whatever a test later changes directory to.
var startDir, _ = os.Getwd()

// Root returns the repository's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatalf("no go.mod above %s", startDir)
	return ""
}
