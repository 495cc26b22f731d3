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

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// ErrTooLarge is wrapped by the refusal of input that holds, or decompresses to,
// more than the limit.
var ErrTooLarge = array.ErrTooLarge

// Load reads the data set at path: a file, an image, a folder of files or of
// images, "-" for standard input, or "" for the built-in synthetic set of
// o.Manifold. Faults of the input satisfy [invalid.Is].
func Load(ctx context.Context, path string, o Options, p Progress) (*Set, error) {
	if path == "" {
		return LoadAll(ctx, nil, o, p)
	}
	return LoadAll(ctx, []string{path}, o, p)
}

// LoadAll is [Load] for any number of files and folders, whose points make one
// set in the order given. No paths mean the built-in set; an empty one is refused.
func LoadAll(ctx context.Context, paths []string, o Options, p Progress) (set *Set, err error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	l, name := loader{o, p, array.MaxNumbers}, builtinName
	switch {
	case slices.Contains(paths, ""):
		return nil, invalid.Errorf("the path of the data is empty; name a file, or leave it out to use the built-in set")
	case len(paths) == 0:
		set, err = l.builtin(ctx)
	case len(paths) > 1:
		name = fmt.Sprintf("%s and %d more", filepath.Base(paths[0]), len(paths)-1)
		set, err = l.several(ctx, paths)
	case paths[0] == "-":
		name = "standard input"
		set, err = l.stream(ctx, os.Stdin)
	default:
		name = paths[0]
		set, err = l.path(ctx, name)
	}
	if err == nil {
		set.Source = Source{slices.Clone(paths), o}
	}
	return finish(ctx, name, set, err)
}

// Read is Load for the contents of one file, such as an upload. It never opens
// a path: name is only what the set is called. Besides the formats of Load it
// takes that of [Set.WriteTo], to which the options no longer apply.
// An [io.SectionReader] is read in place; any other reader is held in memory.
func Read(ctx context.Context, r io.Reader, name string, o Options) (*Set, error) {
	return ReadLimited(ctx, r, name, o, array.MaxNumbers)
}

// ReadLimited is [Read] for a file that may decode to at most so many numbers, in
// all its variables. Where a header gives their count, a larger file is refused
// from that, with [ErrTooLarge].
func ReadLimited(ctx context.Context, r io.Reader, name string, o Options, numbers int) (*Set, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	set, err := loader{Options: o, limit: numbers}.stream(ctx, r)
	if err == nil && len(set.Source.Paths) == 0 && set.Name != builtinName {
		set.Source = Source{[]string{cmp.Or(set.Name, name)}, o}
	}
	return finish(ctx, name, set, err)
}

// finish puts the name of the input on a set or on its error.
func finish(ctx context.Context, name string, set *Set, err error) (*Set, error) {
	var pathError *fs.PathError
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.As(err, &pathError):
		return nil, invalid.Errorf("cannot read %s: %w; check the path", text.Printable(pathError.Path), pathError.Err)
	case err != nil:
		return nil, invalid.Errorf("%s: %w", text.Printable(name), err)
	}
	if set.Name == "" {
		set.Name = text.Printable(filepath.Base(name))
	}
	return set, nil
}

// A loader holds what every stage of loading needs.
type loader struct {
	Options
	progress Progress
	limit    int // on the numbers of one file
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
	return l.file(ctx, io.NewSectionReader(file, 0, info.Size()))
}

func (l loader) stream(ctx context.Context, r io.Reader) (*Set, error) {
	if file, ok := r.(*io.SectionReader); ok {
		return l.file(ctx, file)
	}
	l.progress = nil // the size is not known
	stream := array.NewStream(interruptible{ctx, r})
	set, err := l.file(ctx, stream)
	return set, cmp.Or(stream.Err(), err)
}

func (l loader) file(ctx context.Context, file array.File) (*Set, error) {
	if strings.HasPrefix(head(file), binaryMagic) {
		return decode(array.From(file, 0), file.Size(), array.NewBudget(l.limit))
	}
	r, err := l.read(ctx, file)
	if err != nil {
		return nil, err
	}
	set, _, err := l.validate(ctx, r)
	if err != nil {
		if !r.plain() {
			err = fmt.Errorf("read as %s: %w", r, err)
		}
		return nil, inVariable(r.array, err)
	}
	return set, nil
}

// read parses a file and chooses how to read it.
func (l loader) read(ctx context.Context, file array.File) (reading, error) {
	watched := &watchedFile{File: file, onRead: func(end int64) error {
		if l.progress != nil {
			l.progress("reading", end, file.Size())
		}
		return ctx.Err()
	}}
	arrays, err := parse(watched, array.NewBudget(l.limit))
	watched.onRead = nil // what is read from here on is the progress of checking
	if err != nil {
		return reading{}, err
	}
	return l.choose(arrays)
}
