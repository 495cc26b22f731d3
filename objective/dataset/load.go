package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// Load reads the data set at path: a file, an image, a folder of files or of
// images, "-" for standard input, or "" for the built-in synthetic set of
// o.Manifold. Faults of the input satisfy [invalid.Is].
func Load(ctx context.Context, path string, o Options, p Progress) (*Set, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	set, err := loader{o, p}.load(ctx, path)
	if err == nil && path != "" {
		set.Source.Paths = []string{path}
	}
	if err == nil {
		set.Source.Options = o
	}
	return set, err
}

func (l loader) load(ctx context.Context, path string) (*Set, error) {
	switch path {
	case "":
		set, err := l.builtin(ctx)
		return finish(ctx, "built-in", set, err)
	case "-":
		set, err := l.stream(ctx, os.Stdin)
		return finish(ctx, "standard input", set, err)
	}
	set, err := l.path(ctx, path)
	return finish(ctx, path, set, err)
}

// Read is Load for the contents of one file, such as an upload. It never opens
// a path: name is only what the set is called. Besides the formats of Load it
// takes that of [Set.MarshalBinary], to which the options no longer apply.
func Read(ctx context.Context, r io.Reader, name string, o Options) (*Set, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	set, err := loader{Options: o}.stream(ctx, r)
	return finish(ctx, name, set, err)
}

// finish puts the name of the input on a set or on its error.
func finish(ctx context.Context, name string, set *Set, err error) (*Set, error) {
	var pathError *fs.PathError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &pathError):
		return nil, invalid.Errorf("cannot read %s: %w; check the path", printable(pathError.Path), pathError.Err)
	case err != nil:
		return nil, invalid.Errorf("%s: %w", printable(name), err)
	}
	if set.Name == "" {
		set.Name = printable(filepath.Base(name))
	}
	return set, nil
}

// printable returns a file's name in a form that is safe on one line of a terminal.
func printable(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, name)
}

// A loader holds what every stage of loading needs.
type loader struct {
	Options
	progress Progress
}

func (l loader) report(stage string, done, total int64) {
	if l.progress != nil {
		l.progress(stage, done, total)
	}
}

func (l loader) path(ctx context.Context, path string) (*Set, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return l.folder(ctx, path)
	case isImage(path):
		set, _, err := l.images(ctx, []string{path}, filepath.Dir(path))
		return set, err
	case !info.Mode().IsRegular():
		return l.stream(ctx, file) // a pipe
	}
	return l.file(ctx, file, info.Size())
}

func (l loader) stream(ctx context.Context, r io.Reader) (*Set, error) {
	// A read from a terminal or a stalled pipe cannot be interrupted, only left behind.
	var contents array.Buffer
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(&contents, r)
		copied <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-copied:
		if err != nil {
			return nil, err
		}
	}
	return l.file(ctx, &contents, contents.Size())
}

func (l loader) file(ctx context.Context, contents io.ReaderAt, size int64) (*Set, error) {
	if strings.HasPrefix(head(contents), binaryMagic) {
		return readBinary(contents, size)
	}
	r, err := l.read(ctx, contents, size)
	if err != nil {
		return nil, err
	}
	set, _, err := l.validate(ctx, r)
	if err != nil {
		if r.guessed() {
			err = fmt.Errorf("read as %s: %w", r, err)
		}
		return nil, inVariable(r.array, err)
	}
	if r.array.Name != "" {
		set.Notes = slices.Insert(set.Notes, 0, fmt.Sprintf("read the variable %.80q as %s", r.array.Name, r))
	} else if r.guessed() {
		set.Notes = slices.Insert(set.Notes, 0, fmt.Sprint("read as ", r))
	}
	return set, nil
}

// guessed reports whether r is anything but the plain reading of its shape.
func (r reading) guessed() bool {
	plain := r.name == stackFirst.name || r.name == ballRows.name || r.name == blocks.name && r.len() == 1
	return !plain || r.ids > 0
}

// read parses a file and chooses how to read it.
func (l loader) read(ctx context.Context, contents io.ReaderAt, size int64) (reading, error) {
	if size == 0 {
		return reading{}, errors.New("is empty; check how it was saved")
	}
	watched := &watchedFile{ReaderAt: contents, onRead: func(end int64) error {
		l.report("reading", end, size)
		return ctx.Err()
	}}
	arrays, err := parse(io.NewSectionReader(watched, 0, size))
	watched.onRead = nil // what is read from here on is the progress of checking
	if err != nil {
		return reading{}, err
	}
	return l.choose(arrays)
}

// A watchedFile lets a parser be followed and cancelled without its knowing.
type watchedFile struct {
	io.ReaderAt
	onRead func(end int64) error
}

func (f *watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.ReaderAt.ReadAt(p, offset)
	if f.onRead != nil {
		err = cmp.Or(f.onRead(offset+int64(n)), err)
	}
	return n, err
}

func readBinary(contents io.ReaderAt, size int64) (*Set, error) {
	if size > array.MaxBytes {
		return nil, array.ErrTooLarge
	}
	data := make([]byte, size)
	if _, err := contents.ReadAt(data, 0); err != nil {
		return nil, err
	}
	set := new(Set)
	return set, set.UnmarshalBinary(data)
}
