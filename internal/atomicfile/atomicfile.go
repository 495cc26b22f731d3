// Package atomicfile saves files so that a failure leaves the old contents whole.
package atomicfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/moby/sys/atomicwriter"

	"github.com/critbatch/critbatch/internal/invalid"
)

// Save replaces a file atomically, and only once encode has succeeded. The file keeps its permissions.
func Save(path string, encode func(io.Writer) error) error {
	var contents bytes.Buffer
	if err := encode(&contents); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if existing, err := os.Stat(path); err == nil {
		mode = existing.Mode().Perm()
	}
	switch err := atomicwriter.WriteFile(path, contents.Bytes(), mode); {
	case errors.Is(err, fs.ErrNotExist):
		return invalid.Errorf("cannot write %s: make its folder first", path)
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
