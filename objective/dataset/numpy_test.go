package dataset_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/critbatch/critbatch/objective/dataset"
)

func TestNumberTypes(t *testing.T) {
	signed, unsigned := []float64{5, -2, -2, 100}, []float64{5, 2, 2, 200}
	for descr, data := range map[string]any{
		"f8": signed, "f4": convert[float32](signed),
		"i1": convert[int8](signed), "i2": convert[int16](signed), "i4": convert[int32](signed), "i8": convert[int64](signed),
		"u1": convert[uint8](unsigned), "u2": convert[uint16](unsigned), "u4": convert[uint32](unsigned), "u8": convert[uint64](unsigned),
	} {
		want := signed
		if descr[0] == 'u' {
			want = unsigned
		}
		expect(t, npyTyped("<"+descr, false, data, 2, 2), defaults, want)
		expect(t, npyTyped(">"+descr, false, data, 2, 2), defaults, want)
	}
	for _, descr := range []string{"|O", "<f2", "<U4", "|b1"} {
		expectRefusal(t, npyTyped(descr, false, signed, 2, 2), defaults, descr, "float64")
	}
}

func TestStackOrders(t *testing.T) {
	// The larger ones span several chunks, of many matrices and of a few.
	for _, size := range [][2]int{{5, 3}, {9000, 4}, {40, 30}} {
		n, d := size[0], size[1]
		together := wishart(n, d)
		interleaved := transposed(together, n)
		expect(t, npyTyped("<f8", false, together, n, d, d), defaults, together)
		expect(t, npyTyped("<f8", true, together, d, d, n), defaults, together)
		expect(t, npyTyped("<f8", true, interleaved, n, d, d), defaults, together)
		expect(t, npyTyped("<f8", false, interleaved, d, d, n), defaults, together)
	}
	checkWords(t, notes(expect(t, npyOf(wishart(40, 3), 2, 4, 5, 3, 3), defaults, wishart(40, 3))), "pooled the axes of 2 x 4 x 5")
	expect(t, npyOf([]float64{1, 100}, 2), defaults, []float64{1, 100})
}

func TestHeaderVersions(t *testing.T) {
	values := wishart(3, 2)
	data := matlab.bytes(values)
	expect(t, npyRaw("{'descr': '<f8', 'fortran_order': False, 'shape': (3L, 2L, 2L), }", data), defaults, values)
	for _, dictionary := range []string{
		"{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2, 2)}",
		`{"shape":(3,2,2),"fortran_order":False,"descr":"<f8"}`,
	} {
		expect(t, npyRaw(dictionary, data), defaults, values)
	}
	const header = "{'descr': '<f8', 'fortran_order': False, 'shape': (3, 2, 2), }\n"
	for _, version := range []string{"\x02\x00", "\x03\x00"} {
		expect(t, fmt.Appendf(nil, "\x93NUMPY%s%s%s%s", version, matlab.bytes(uint32(len(header))), header, data), defaults, values)
	}
}

func TestArraysSavedOneAfterTheOther(t *testing.T) {
	expectRefusal(t, slices.Concat(npyOf(twoMatrices[:4], 2, 2), npyOf(twoMatrices[4:], 2, 2)), defaults, "more bytes", "numpy.stack")
}

func TestArchives(t *testing.T) {
	a, b := wishart(4, 2), wishart(5, 3)
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		members := map[string][]byte{
			"covs.npy": stackOf(a, 2), "labels.npy": npyOf([]float64{1, 2, 1, 2}, 4),
			"mean.npy": npyOf(a[:4], 2, 2), "notes.npy": npyTyped("|O", false, []byte("pickle")),
		}
		checkWords(t, notes(expect(t, npzOf(method, members), defaults, a)), `"covs"`)
		members["covs2.npy"] = stackOf(b, 3)
		expectRefusal(t, npzOf(method, members), defaults, `"covs" (4 x 2 x 2), "covs2" (5 x 3 x 3);`, "--var")
		expect(t, npzOf(method, members), dataset.Options{Var: "covs"}, a)
		expect(t, npzOf(method, members), dataset.Options{Var: "mean"}, a[:4])
		expectRefusal(t, npzOf(method, members), dataset.Options{Var: "cov"}, `no numeric variable "cov"`, `"covs2"`)
	}
	expect(t, npzOf(zip.Store, map[string][]byte{"arr_0.npy": npyOf(a[:4], 2, 2), "arr_1.npy": npyOf(a[4:8], 2, 2)}), defaults, a[:8])
	labelled := npzOf(zip.Store, map[string][]byte{"arr_0.npy": npyOf(a[:4], 2, 2), "arr_1.npy": npyOf(a[4:8], 2, 2), "labels.npy": npyOf([]float64{0, 1}, 2)})
	checkWords(t, notes(expect(t, labelled, defaults, a[:8])), `did not use the variables "labels"`)
	expect(t, labelled, dataset.Options{Var: "arr_1"}, a[4:8])
	expectRefusal(t, npzOf(zip.Store, map[string][]byte{"xl/workbook.xml": nil}), defaults, "spreadsheet as CSV")
	expectRefusal(t, stackOf(a, 2), dataset.Options{Var: "covs"}, "leave out --var")
}

func TestTruncatedFiles(t *testing.T) {
	stack := matlab.double("c", wishart(3, 2), 2, 2, 3)
	for _, file := range [][]byte{
		stackOf(wishart(3, 2), 2),
		npzOf(zip.Deflate, map[string][]byte{"c.npy": stackOf(wishart(3, 2), 2)}),
		matlab.file(stack),
		matlab.file(matlab.compressed(stack)),
	} {
		for size := range file {
			expectRefusal(t, file[:size], defaults)
		}
	}
}

func TestClaimsAreRefusedBeforeAllocating(t *testing.T) {
	var bomb bytes.Buffer
	archive := zip.NewWriter(&bomb)
	must(archive.CreateRaw(&zip.FileHeader{Name: "a.npy", Method: zip.Deflate, UncompressedSize64: 1 << 31}))
	must(0, archive.Close())
	tag := func(size uint32) []byte { return matlab.bytes([]uint32{14, size}) }

	for _, c := range []struct {
		word string
		file []byte
	}{
		{"cut short", npyOf(nil, 10_000_000, 3, 3)},
		{"limit", npyOf(nil, 1<<30, 1<<30, 1<<30)},
		{"impossible", npyOf(nil, -1, 3, 3)},
		{"damaged", binary.LittleEndian.AppendUint32([]byte("\x93NUMPY\x02\x00"), 1<<32-1)},
		{"damaged", npyRaw("{'shape': (x), 'descr': '<f8', 'fortran_order': False}", nil)},
		{"decompresses", bomb.Bytes()},
		{"cut short", matlab.file(tag(1 << 31))},
		{"decompresses", matlab.file(matlab.compressed(tag(1 << 31)))},
		{"size that it claims", matlab.file(matlab.compressed(tag(200 << 20)))},
		{"do not match", matlab.file(matlab.double("a", nil, 3, 3, 10_000_000))},
		{"missing", matlab.file(matlab.array("a", 1, []int32{1, 500_000_000}))},
		{"not all there", niftiOf(binary.LittleEndian, niftiFields{}, []float32{}, 400, 400, 400, 6)},
		{"limit", gzipOf(niftiOf(binary.LittleEndian, niftiFields{}, []float32{}, 4000, 4000, 4000, 6))},
		{"limit is 2048", npyTyped("|u1", false, make([]byte, 2049*2049), 1, 2049, 2049)},
	} {
		if allocated := allocatedBy(func() { expectRefusal(t, c.file, defaults, c.word) }); allocated > 1<<20+3*uint64(len(c.file)) {
			t.Errorf("%s: allocated %d bytes for a file of %d", c.word, allocated, len(c.file))
		}
	}
}

func TestLargeMatrices(t *testing.T) {
	const d = 512
	values := slices.Repeat([]float64{0.9}, d*d)
	for i := range d {
		values[i*d+i] = 1
	}
	if set := must(read(stackOf(slices.Repeat(values, 2), d), defaults)); set.String() != "2 matrices of 512 x 512" {
		t.Error(set)
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	for file, word := range map[string]string{
		"":                       "empty",
		"\x89HDF\r\n\x1a\n":      "HDF5",
		"\x1f\x8b\x08":           "gzip",
		"2 1\ncat \xcd\xcc\xcc=": "word2vec's binary",
		string(matlab.bytes([]uint32{0, 1, 1, 0, 2})) + "C\x00": "-v4",
		"NRRD0004\n":             "NRRD",
		"\x80\x04\x95":           "pickle",
		"\x7fELF\x02\x00\x001":   ".npy, .npz, .mat",
		"<html>Not found</html>": "no rows of numbers",
	} {
		expectRefusal(t, []byte(file), defaults, word)
	}
}
