package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A listing is the files below a folder, in name order, hidden ones apart.
type listing struct {
	data, images []string
	total        int
}

func list(ctx context.Context, folder string) (listing, error) {
	var found listing
	// The separator makes WalkDir follow a folder that is itself a link.
	root := folder + string(filepath.Separator)
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
			return nil
		case isImage(path):
			found.images = append(found.images, path)
		case slices.Contains(extensions, extension(path)):
			found.data = append(found.data, path)
		}
		found.total++
		return ctx.Err()
	})
	return found, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// below returns the name of path as seen from folder.
func below(folder, path string) string {
	if relative, err := filepath.Rel(folder, path); err == nil {
		path = relative
	}
	return text.Printable(filepath.ToSlash(path))
}

// ofImages goes by what a folder has more of: images come with a table of labels,
// and matrices with a plot.
func (found listing) ofImages() bool { return len(found.images) > len(found.data) }

// readsFrom reports whether input is a folder of data files that takes in those of dir.
func readsFrom(input, dir string) bool {
	root, err := os.Stat(input)
	if err != nil || !root.IsDir() {
		return false
	}
	for path, _ := filepath.Abs(dir); ; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, root) {
			found, _ := list(context.Background(), input) // an error comes back when it is read
			return !found.ofImages()
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}

func (l loader) folder(ctx context.Context, folder string) (set *Set, err error) {
	found, err := list(ctx, folder)
	switch {
	case err != nil:
		return nil, err
	case found.ofImages():
		set, _, err = l.images(ctx, found.images, folder)
	case len(found.data) > 0:
		set, err = l.files(ctx, found.data, folder)
	default:
		err = fmt.Errorf("has no images and no %s files; check the path", strings.Join(extensions, ", "))
	}
	if err != nil {
		return nil, err
	}
	if others := found.total - max(len(found.images), len(found.data)); others > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("passed over files of other types: %d", others))
	}
	return set, nil
}

// several reads files and folders as one set.
func (l loader) several(ctx context.Context, paths []string) (*Set, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, path)
			continue
		}
		found, err := list(ctx, path)
		if err != nil {
			return nil, err
		}
		files = append(files, found.data...)
	}
	return l.files(ctx, files, ".")
}

// files reads the points of many files as one set.
func (l loader) files(ctx context.Context, paths []string, folder string) (*Set, error) {
	all, taken := collection{kind: l.kind()}, 0
	next := func() (int, bool) {
		taken++
		return taken - 1, taken <= len(paths)
	}
	err := parallel.InOrder(ctx, next, func(i int, await func() error) error {
		name := below(folder, paths[i])
		if err := (loader{Options: l.Options, limit: l.limit}).collect(ctx, &all, paths[i], name, await); err != nil {
			return fmt.Errorf("%s: %w (or move it out of the folder)", name, err)
		}
		l.report("reading", int64(i+1), int64(len(paths)))
		return nil
	})
	if err != nil {
		return nil, err
	}
	set, _, err := l.validate(ctx, all.reading())
	if err != nil {
		return nil, err
	}
	note := fmt.Sprintf("read %s from %d files in name order", describe(all.kind, all.count, all.dim), len(paths))
	set.Notes = slices.Insert(set.Notes, 0, note)
	return set, nil
}

// collect reads one file and, when its turn has come, adds its points to all.
func (l loader) collect(ctx context.Context, all *collection, path, name string, await func() error) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("is not a regular file; replace it by one")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	r, err := l.read(ctx, io.NewSectionReader(file, 0, info.Size()))
	if err != nil {
		return err
	}
	if err := await(); err != nil {
		return err
	}
	if all.count > 0 && r.dim != all.dim {
		return fmt.Errorf("holds %s, but %s has dimension %d; keep one size in a folder",
			describe(r.kind, r.len(), r.dim), all.names[0], all.dim)
	}
	all.begin(name, r.dim, r.array.Precision)
	cursor := r.cursor()
	for first := 0; first < r.len() && all.err == nil; first += r.chunk() {
		err := cursor.each(first, min(first+r.chunk(), r.len()), func(_ int, values []float64) { all.add(values) })
		if err != nil {
			return err
		}
	}
	return all.err
}

// A collection gathers whole matrices or vectors from many sources, and
// remembers where each came from.
type collection struct {
	kind       string
	dim, count int
	precision  array.Precision
	values     array.Buffer
	names      []string // of the sources
	starts     []int    // the index of each source's first point
	err        error
}

func (c *collection) begin(name string, dim int, p array.Precision) {
	c.dim, c.precision = dim, c.precision.Coarsest(p)
	c.names, c.starts = append(c.names, name), append(c.starts, c.count)
}

func (c *collection) add(values []float64) {
	if c.err == nil {
		c.err = c.values.WriteFloats(values)
		c.count++
	}
}

func (c *collection) reading() reading {
	a := &array.Array{Shape: []int{c.count, c.dim}, Type: array.Float64, Data: &c.values, Precision: c.precision}
	if c.kind == SPD {
		a.Shape = append(a.Shape, c.dim)
	}
	if len(c.names) > 0 {
		a.Origin = func(index int) string { return c.names[sort.SearchInts(c.starts, index+1)-1] }
	}
	return readings(a, c.kind)[0]
}
