package dataset

import (
	"cmp"
	"context"
	"io"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// An interruptible leaves behind a read from a terminal or a stalled pipe when
// its context ends. That read may still write to its buffer.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(p)
		done <- err
	}()
	select {
	case <-r.ctx.Done():
		return 0, r.ctx.Err()
	case err := <-done:
		return n, err
	}
}

// A watchedFile reports the progress of a parser that reads it, and can cancel it.
type watchedFile struct {
	array.File
	onRead func(end int64) error
}

func (f *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if f.onRead != nil {
		err = cmp.Or(f.onRead(offset+int64(n)), err)
	}
	return n, err
}
