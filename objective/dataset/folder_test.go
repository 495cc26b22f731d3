package dataset_test

import (
	"image"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/objective/dataset/internal/descriptor"
)

func TestFolderOfMatrices(t *testing.T) {
	values := wishart(5, 2)
	files := map[string][]byte{
		"a.csv":      textOf(values[:4], 2, "%v", ","),
		"b.NPY":      stackOf(values[4:12], 2),
		"c/1.mat":    matlab.file(matlab.double("c", values[12:16], 2, 2)),
		"d.txt":      textOf(values[16:], 2, "%v", " "),
		"a.csv.gz":   gzipOf(textOf(values[:4], 2, "%v", ",")),
		"README.md":  []byte("five matrices"),
		"._a.csv":    {0, 5},
		".git/x.csv": nil,
	}
	set := must(dataset.Load(t.Context(), folderOf(t, files), defaults, nil))
	if !closeTo(entries(set), values, 1e-14) {
		t.Errorf("read %v, want %v", entries(set), values)
	}
	checkWords(t, notes(set), "4 files", "other types: 2")

	for contents, words := range map[string][]string{
		"1,2\n2,1":            {"matrix 3 (bad.csv)", "not positive definite"},
		"1,0,0\n0,1,0\n0,0,1": {"bad.csv", "3 x 3", "a.csv has dimension 2"},
		"":                    {"bad.csv", "empty"},
	} {
		files["bad.csv"] = []byte(contents)
		_, err := dataset.Load(t.Context(), folderOf(t, files), defaults, nil)
		checkRefusal(t, err, words...)
	}
	_, err := dataset.Load(t.Context(), t.TempDir(), defaults, nil)
	checkRefusal(t, err, "no images and no .npy")
}

func TestFolderOfImages(t *testing.T) {
	a, b := noiseImage(1, 64), noiseImage(2, 200)
	want := slices.Concat(mat.DenseCopyOf(descriptor.Of(a)).RawMatrix().Data, mat.DenseCopyOf(descriptor.Of(b)).RawMatrix().Data)
	folder := folderOf(t, map[string][]byte{
		"bark/1.png": pngOf(a), "blank.png": pngOf(image.NewGray(a.Rect)), "wool/1.png": pngOf(b), "labels.csv": []byte("bark,wool"),
	})
	_, err := dataset.Load(t.Context(), folder, defaults, nil)
	checkRefusal(t, err, "blank.png, a flat image", "singular", "--drop-invalid")

	drop := dataset.Options{DropInvalid: true}
	loaded := must(dataset.Load(t.Context(), folder, drop, nil))
	described, images, err := dataset.Describe(t.Context(), []string{folder}, drop, nil)
	if err != nil || !closeTo(entries(loaded), want, 1e-14) || described.Hash() != loaded.Hash() {
		t.Errorf("read %v (%v), want %v", entries(loaded), err, want)
	}
	if want := []string{filepath.Join(folder, "bark", "1.png"), filepath.Join(folder, "wool", "1.png")}; !slices.Equal(images, want) {
		t.Errorf("images are %v, want %v", images, want)
	}
	if one := must(dataset.Load(t.Context(), images[0], defaults, nil)); !closeTo(entries(one), want[:25], 1e-14) {
		t.Errorf("one image gives %v", entries(one))
	}

	_, err = dataset.Load(t.Context(), folder, ball, nil)
	checkRefusal(t, err, "--manifold")
	_, _, err = dataset.Describe(t.Context(), []string{filepath.Join(folder, "labels.csv")}, defaults, nil)
	checkRefusal(t, err, "labels.csv", "PNG, JPEG or TIFF")
}

func TestOutputRoundTrip(t *testing.T) {
	for _, o := range []dataset.Options{defaults, ball} {
		set := must(read(textOf(times(0.01, wishart(3, 2)), 4, "%v", ","), o))
		size := set.Manifold().Size()
		for _, name := range []string{"out.npy", "out.csv"} {
			path := filepath.Join(t.TempDir(), name)
			output := must(dataset.NewOutput(path))
			must(0, output.WriteSet(set))
			if got := must(dataset.Load(t.Context(), path, o, nil)); got.Dim != set.Dim || !closeTo(got.Points, set.Points, 1e-14) {
				t.Errorf("%s: wrote %s, read %s", name, set, got)
			}
			must(0, output.WritePoint(set, set.Points[:size]))
			if got := must(dataset.Load(t.Context(), path, o, nil)); got.Dim != set.Dim || !closeTo(got.Points, set.Points[:size], 1e-14) {
				t.Errorf("%s: wrote one of %s, read %s", name, set, got)
			}
			if left := must(os.ReadDir(filepath.Dir(path))); len(left) != 1 {
				t.Errorf("the folder holds %v", left)
			}
		}
	}
}

func TestOutputIsChecked(t *testing.T) {
	folder := folderOf(t, map[string][]byte{"in.csv": nil})
	for name, word := range map[string]string{"out.mat": ".npy or .csv", "absent/out.npy": "create the folder", "in.csv": "is the input"} {
		_, err := dataset.NewOutput(filepath.Join(folder, name), filepath.Join(folder, "in.csv"))
		checkRefusal(t, err, word)
	}
}

func TestOutputStaysOutOfTheInputFolder(t *testing.T) {
	folder := folderOf(t, map[string][]byte{"data/a.csv": nil, "data/more/b.csv": nil, "images/a.png": nil})
	for _, name := range []string{"a.csv", "mean.npy", "more/mean.npy"} {
		_, err := dataset.NewOutput(filepath.Join(folder, "data", name), filepath.Join(folder, "data"))
		checkRefusal(t, err, "would be read as data")
	}
	for name, input := range map[string]string{"mean.npy": "data", "images/mean.npy": "images"} {
		if _, err := dataset.NewOutput(filepath.Join(folder, name), filepath.Join(folder, input)); err != nil {
			t.Error(err)
		}
	}
}
