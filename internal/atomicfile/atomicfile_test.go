//go:build unix

package atomicfile_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/testenv"
)

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	dir := t.TempDir()
	for _, c := range []struct {
		name  string
		umask int
		want  os.FileMode
	}{{"private", 0o077, 0o600}, {"shared", 0o002, 0o664}, {"private", 0o022, 0o600}, {"shared", 0o077, 0o664}} {
		syscall.Umask(c.umask)
		path := filepath.Join(dir, c.name)
		testenv.Check(t, atomicfile.Save(path, func(io.Writer) error { return nil }))
		info, err := os.Stat(path)
		testenv.Check(t, err)
		if info.Mode() != c.want {
			t.Errorf("%s under umask %03o has the mode %v, want %v", c.name, c.umask, info.Mode(), c.want)
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}
