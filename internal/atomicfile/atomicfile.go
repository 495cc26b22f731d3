// Package atomicfile saves files so that a failure leaves the old contents whole.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/atomicwriter"

	"github.com/critbatch/critbatch/internal/invalid"
)

// Save replaces a file atomically, and only once encode has succeeded. The file keeps its
// permissions, and a new one gets those that the umask leaves.
func Save(path string, encode func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := encode(&contents); err != nil {
		return err
	}
	mode, err := modeFor(path)
	if err == nil {
		err = atomicwriter.WriteFile(path, contents.Bytes(), mode)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return invalid.Errorf("cannot write %s: make its folder first", path)
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// modeFor returns the permissions that writing to path in place would leave. The umask
// cannot be read without changing it, so it creates a file and looks.
func modeFor(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if err != nil {
		probe := filepath.Join(filepath.Dir(path), ".critbatch-"+rand.Text())
		if err := os.WriteFile(probe, nil, 0o666); err != nil {
			return 0, errors.Unwrap(err) // without the probe's name
		}
		defer os.Remove(probe)
		if info, err = os.Stat(probe); err != nil {
			return 0, err
		}
	}
	return info.Mode().Perm(), nil
}
