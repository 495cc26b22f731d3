package dataset_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"testing/iotest"

	"github.com/critbatch/critbatch/objective/dataset"
)

func gzipOf(contents []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	must(w.Write(contents))
	must(0, w.Close())
	return file.Bytes()
}

func allocatedBy(do func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	do()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// onesIn returns n matrices of 1 x 1 in the formats whose headers count them.
func onesIn(n int) map[string][]byte {
	ones := bytes.Repeat([]byte{1}, n)
	npy, variable := npyTyped("|i1", false, ones, n, 1, 1), matlab.array("a", 8, []int32{1, 1, int32(n)}, matlab.element(1, ones))
	return map[string][]byte{
		"npy": npy, "npy.gz": gzipOf(npy), "npz": npzOf(zip.Deflate, map[string][]byte{"a.npy": npy}),
		"compressed mat": matlab.file(matlab.compressed(variable)),
	}
}

func TestLimitIsExact(t *testing.T) {
	const n = 1001
	files := onesIn(n)
	files["text"] = bytes.Repeat([]byte("1\n"), n)
	files["text.gz"] = gzipOf(files["text"])
	files["binary"] = must(must(read(files["npy"], defaults)).MarshalBinary())
	files["cell"] = matlab.file(matlab.cell("c", slices.Repeat([][]byte{matlab.double("", []float64{1}, 1, 1)}, n)...))
	for name, file := range files {
		if set, err := dataset.ReadLimited(t.Context(), bytes.NewReader(file), name, defaults, n); err != nil || set.Len() != n {
			t.Errorf("%s at the limit: %v", name, err)
		}
		if _, err := dataset.ReadLimited(t.Context(), bytes.NewReader(file), name, defaults, n-1); !errors.Is(err, dataset.ErrTooLarge) {
			t.Errorf("%s past the limit: %v", name, err)
		}
	}
}

func TestLimitIsAppliedToTheHeader(t *testing.T) {
	const n = 4 << 20
	for name, file := range onesIn(n) {
		var err error
		allocated := allocatedBy(func() { _, err = dataset.ReadLimited(t.Context(), bytes.NewReader(file), name, defaults, n-1) })
		if !errors.Is(err, dataset.ErrTooLarge) || allocated > n/8 {
			t.Errorf("%s: allocated %d bytes: %v", name, allocated, err)
		}
	}
	padding := gzipOf(bytes.Repeat([]byte("\n"), 4<<20))
	if _, err := dataset.ReadLimited(t.Context(), bytes.NewReader(padding), "padding", defaults, 1000); !errors.Is(err, dataset.ErrTooLarge) {
		t.Error(err)
	}
}

func TestGzip(t *testing.T) {
	for _, file := range [][]byte{stackOf(twoMatrices, 2), textOf(twoMatrices, 4, "%v", ","), matlab.file(matVariables(matlab)["c"])} {
		packed := gzipOf(file)
		expect(t, packed, defaults, twoMatrices)
		expectRefusal(t, packed[:len(packed)-1], defaults, "gzip")
		packed[len(packed)-5] ^= 1
		expectRefusal(t, packed, defaults, "gzip", "checksum")
	}
}

func TestBinaryFormStreams(t *testing.T) {
	set := must(read(stackOf(wishart(200_000, 2), 2), dataset.Options{Shrink: 0.1}))
	if want := (dataset.Source{Paths: []string{"input"}, Options: dataset.Options{Shrink: 0.1}}); !reflect.DeepEqual(set.Source, want) {
		t.Errorf("the source is %+v", set.Source)
	}
	data, size := must(set.MarshalBinary()), set.BinarySize()
	var got *dataset.Set
	allocated := allocatedBy(func() {
		if written := must(set.WriteTo(io.Discard)); written != size {
			t.Errorf("wrote %d bytes, and announced %d", written, size)
		}
		got = must(dataset.Decode(iotest.HalfReader(bytes.NewReader(data)), size))
	})
	if !reflect.DeepEqual(got, set) || allocated > uint64(size)*3/2 {
		t.Errorf("got %s back, and allocated %d bytes for %d", got, allocated, size)
	}
	if _, err := dataset.Decode(iotest.TimeoutReader(bytes.NewReader(data)), size); err != iotest.ErrTimeout { //nolint:errorlint // It must not be called damage.
		t.Error(err)
	}
}
