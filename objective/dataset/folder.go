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

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/text"
)

// A listing is the files below a folder, in name order, hidden ones apart.
type listing struct {
	data, images []string
	total        int
}

func listFolder(ctx context.Context, folder string) (listing, error) {
	found, unpacked := listing{}, map[string]bool{}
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
		case extension(path) == ".gz" && unpacked[path[:len(path)-len(".gz")]]: // a copy would count twice
		case slices.Contains(extensions, extension(strings.TrimSuffix(strings.ToLower(path), ".gz"))):
			found.data, unpacked[path] = append(found.data, path), true
		}
		found.total++
		return ctx.Err()
	})
	return found, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// relativeName returns the name of path as seen from folder.
func relativeName(folder, path string) string {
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
			found, _ := listFolder(context.Background(), input) // an error comes back when it is read
			return !found.ofImages()
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}

func (l loader) folder(ctx context.Context, folder string) (*Set, error) {
	found, err := listFolder(ctx, folder)
	if err != nil {
		return nil, err
	}
	return l.listed(ctx, found, folder)
}

// listed reads the images or the data files of a listing. Messages name them as seen from folder.
func (l loader) listed(ctx context.Context, found listing, folder string) (set *Set, err error) {
	switch {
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
		set.Notes = append(set.Notes, fmt.Sprintf("skipped files of other types: %d", others))
	}
	return set, nil
}

// several reads files and folders as one set.
func (l loader) several(ctx context.Context, paths []string) (*Set, error) {
	if slices.Contains(paths, "-") {
		return nil, errors.New("standard input cannot be read together with other paths; save it as a file")
	}
	found, err := listAll(ctx, paths)
	switch {
	case err != nil:
		return nil, err
	case len(found.data) > 0 && len(found.images) > 0:
		return nil, fmt.Errorf("%s is an image and %s is not; give paths of one sort", relativeName(".", found.images[0]), relativeName(".", found.data[0]))
	}
	return l.listed(ctx, found, ".")
}

// listAll lists files as they are named, and of each folder what [listing.ofImages] chooses.
func listAll(ctx context.Context, paths []string) (all listing, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return all, err
		}
		found := listing{data: []string{path}, total: 1}
		if info.IsDir() {
			found, err = listFolder(ctx, path)
		} else if isImage(path) {
			found.images, found.data = found.data, nil
		}
		if err != nil {
			return all, err
		}
		all.total += found.total
		if found.ofImages() {
			all.images = append(all.images, found.images...)
		} else {
			all.data = append(all.data, found.data...)
		}
	}
	return all, nil
}

// files reads the points of many files as one set.
func (l loader) files(ctx context.Context, paths []string, folder string) (*Set, error) {
	all, taken := collection{kind: l.kind()}, 0
	next := func() (int, bool) {
		taken++
		return taken - 1, taken <= len(paths)
	}
	err := parallel.InOrder(ctx, next, func(i int, await func() error) error {
		name := relativeName(folder, paths[i])
		if err := (loader{Options: l.Options, limit: l.limit}).collect(ctx, &all, paths[i], name, await); err != nil {
			return fmt.Errorf("%s: %w (or leave that file out)", name, err)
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
	note := fmt.Sprintf("read %s from %d files", all.kind.describe(all.count, all.dim), len(paths))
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
	if r.notDataAdvice != "" && r.len() > 1 { // a single matrix may be dropped, as one of many
		_, _, err = l.validate(ctx, r)
	}
	if err := cmp.Or(await(), err); err != nil {
		return err
	}
	return all.addFile(name, r)
}
