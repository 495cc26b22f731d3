package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
	"github.com/critbatch/critbatch/objective/dataset/internal/descriptor"
)

func isImage(path string) bool {
	return slices.Contains([]string{".png", ".jpg", ".jpeg", ".tif", ".tiff"}, extension(path))
}

// Describe returns the covariance descriptors of images, and the path of the
// image behind each. Each of paths is an image or a folder of images.
func Describe(ctx context.Context, paths []string, o Options, p Progress) (*Set, []string, error) {
	if err := o.Validate(); err != nil {
		return nil, nil, err
	}
	var set *Set
	images, err := findImages(ctx, paths)
	if err == nil {
		set, images, err = loader{Options: o, progress: p}.images(ctx, images, ".")
	}
	set, err = finish(ctx, "images", set, err)
	return set, images, err
}

func findImages(ctx context.Context, paths []string) ([]string, error) {
	var images []string
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			images = append(images, path)
			continue
		}
		found, err := listFolder(ctx, path)
		if err != nil {
			return nil, err
		}
		images = append(images, found.images...)
	}
	if len(images) == 0 {
		return nil, errors.New("found no PNG, JPEG or TIFF file; check the path")
	}
	return images, nil
}

// images returns the descriptors of the images at paths, and the paths of those
// that were not dropped. Messages name an image as seen from folder.
func (l loader) images(ctx context.Context, paths []string, folder string) (*Set, []string, error) {
	if l.kind() != kind(matrices{}) || l.Var != "" || l.Layout != "" {
		return nil, nil, errors.New("images give SPD matrices in one way; leave out `manifold`, `var` and `layout`")
	}
	descriptors := make([]*mat.SymDense, len(paths))
	err := l.inParallel(ctx, "describing", len(paths), 1, func(i, _ int) (err error) {
		if descriptors[i], err = describeFile(paths[i]); err != nil {
			return fmt.Errorf("%s: %w", relativeName(folder, paths[i]), err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	all := collection{kind: matrices{}}
	for i, d := range descriptors {
		name := relativeName(folder, paths[i])
		if mat.Trace(d) == 0 {
			name += ", a flat image"
		}
		all.begin(name, descriptor.Dim, array.Float64.Precision())
		all.add(mat.DenseCopyOf(d).RawMatrix().Data)
	}
	if all.err != nil {
		return nil, nil, all.err
	}
	set, verdicts, err := l.validate(ctx, all.reading())
	if err != nil {
		return nil, nil, err
	}
	set.Notes = slices.Insert(set.Notes, 0, fmt.Sprint("images turned into covariance descriptors: ", len(paths)))
	var kept []string
	for i, path := range paths {
		if verdicts[i] == accepted {
			kept = append(kept, path)
		}
	}
	return set, kept, nil
}

func describeFile(path string) (*mat.SymDense, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return descriptor.Read(file)
}
