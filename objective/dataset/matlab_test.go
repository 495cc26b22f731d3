package dataset_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/critbatch/critbatch/objective/dataset"
)

// Small whole numbers, which MATLAB stores as bytes.
var twoMatrices = []float64{2, 1, 1, 3, 5, 2, 2, 4}

// matVariables are the ways in which MATLAB users keep twoMatrices, by the name
// that each is read under.
func matVariables(w matWriter) map[string][]byte {
	shape := []int32{2, 2, 2}
	stack := w.double("", twoMatrices, shape...)
	first, second := w.double("", twoMatrices[:4], 2, 2), w.double("", twoMatrices[4:], 2, 2)
	label, text := w.double("", []float64{1}, 1, 1), w.array("", 4, []int32{1, 2}, w.element(16, []byte("hi")))
	return map[string][]byte{
		"plain":         w.double("plain", twoMatrices, shape...),
		"single":        w.array("single", 7, shape, w.element(7, convert[float32](twoMatrices))),
		"narrow":        w.array("narrow", 6, shape, w.element(2, convert[uint8](twoMatrices))),
		"ints":          w.array("ints", 10, shape, w.element(3, convert[int16](twoMatrices))),
		"c":             w.cell("c", first, second),
		"c{2}":          w.cell("c", text, stack, w.element(14, []byte{})),
		"s.covs":        w.structs("s", []string{"name", "covs", "start"}, text, stack, first),
		"trials.cov":    w.structs("trials", []string{"cov", "label"}, first, label, second, label),
		"deep{1}.a.all": w.cell("deep", w.structs("", []string{"a"}, w.structs("", []string{"all"}, w.cell("", first, second)))),
	}
}

func TestMatVariables(t *testing.T) {
	for _, w := range []matWriter{matlab, {binary.BigEndian}} {
		labels := w.double("labels", []float64{1, 2, 2}, 3, 1)
		for name, variable := range matVariables(w) {
			t.Run(fmt.Sprint(name, w.ByteOrder), func(t *testing.T) {
				checkWords(t, notes(expect(t, w.file(variable, labels), defaults, twoMatrices)), fmt.Sprintf("%q", name))
				expect(t, w.file(w.compressed(labels), w.compressed(variable)), dataset.Options{Var: name}, twoMatrices)
			})
		}
	}
}

func TestMatHeaderTextIsFree(t *testing.T) {
	file := matlab.file(matVariables(matlab)["plain"])
	copy(file, "Written by another program")
	expect(t, file, defaults, twoMatrices)
	expect(t, []byte("MATLAB export\n2,1,1,3\n5,2,2,4\n"), defaults, twoMatrices)
}

func TestMatChoice(t *testing.T) {
	other := wishart(3, 2)
	file := matlab.file(matVariables(matlab)["s.covs"], matlab.double("other", other, 2, 2, 3))
	expectRefusal(t, file, defaults, `"s.covs" (2 x 2 x 2), "other" (2 x 2 x 3)`, "--var")
	expect(t, file, dataset.Options{Var: "s"}, twoMatrices)
	expect(t, file, dataset.Options{Var: "other"}, other)

	start, broken := matlab.double("start", other[:4], 2, 2), matlab.double("covs", times(-1, other), 2, 2, 3)
	expectRefusal(t, matlab.file(start, broken), defaults, `variable "covs"`, "not positive definite")

	cell := matlab.cell("c", matlab.double("", other[:4], 2, 2), matlab.double("", []float64{1, 2, 2, 1}, 2, 2))
	expectRefusal(t, matlab.file(cell), dataset.Options{Layout: "first"}, `matrix 1 ("c{2}")`)
}

func TestMatCellWithEmptyElements(t *testing.T) {
	first, second := matlab.double("", twoMatrices[:4], 2, 2), matlab.double("", twoMatrices[4:], 2, 2)
	empty, bare := matlab.double("", nil, 0, 0), matlab.element(14, []byte{})
	file := matlab.file(matlab.cell("c", empty, first, bare, second))
	expectRefusal(t, file, defaults, `matrix 0 ("c{1}")`, "2 of 4", "--drop-invalid")
	expect(t, file, dataset.Options{DropInvalid: true}, twoMatrices)

	mostlyEmpty := matlab.file(matlab.cell("c", first, empty, empty, empty, second))
	expectRefusal(t, mostlyEmpty, defaults, `"c{1}" (2 x 2), "c{5}" (2 x 2)`, "--var")
}

// The bytes of a cell are freed as they are stacked, but not those of its neighbours.
func TestMatLargeCellsBetweenLargeArrays(t *testing.T) {
	values := wishart(5000, 8)
	var matrices [][]byte
	for matrix := range slices.Chunk(values, 64) {
		matrices = append(matrices, matlab.double("", matrix, 8, 8))
	}
	cell, stack := matlab.cell("", matrices...), matlab.double("", values, 8, 8, 5000)
	file := matlab.file(matlab.cell("c", cell, stack, cell, stack))
	for i := range 4 {
		expect(t, file, dataset.Options{Var: fmt.Sprintf("c{%d}", i+1)}, values)
	}
}

func TestMatStreamWithoutItsEnd(t *testing.T) {
	unended := func(contents []byte) []byte {
		var deflated bytes.Buffer
		z := zlib.NewWriter(&deflated)
		must(z.Write(contents))
		must(0, z.Flush())
		return matlab.file(matlab.bytes([]uint32{15, uint32(deflated.Len())}), deflated.Bytes())
	}
	variable := matVariables(matlab)["plain"]
	expect(t, unended(variable), defaults, twoMatrices)
	expectRefusal(t, unended(variable[:len(variable)-8]), defaults, "cut short")
}

func TestMatRefusals(t *testing.T) {
	v73 := fmt.Appendf(nil, "%-124s\x00\x02IM", "MATLAB 7.3 MAT-file")
	expectRefusal(t, v73, defaults, "v7.3", "'-v7'")
	expectRefusal(t, matlab.file(), defaults, "no numeric variable")

	nested := matlab.double("", twoMatrices, 2, 2, 2)
	for range 40 {
		nested = matlab.cell("c", nested)
	}
	expectRefusal(t, matlab.file(nested), defaults, "32 levels")

	corrupt := matlab.file(matlab.compressed(matVariables(matlab)["plain"]))
	corrupt[len(corrupt)-1] ^= 1
	expectRefusal(t, corrupt, defaults, "damaged", "checksum")
}

// readAnything checks that a file is either refused, or gives valid points.
func readAnything(t *testing.T, file []byte, o dataset.Options) {
	set, err := read(file, o)
	if err != nil {
		checkRefusal(t, err)
	} else if err := new(dataset.Set).UnmarshalBinary(must(set.MarshalBinary())); err != nil {
		t.Error(err)
	}
}

func FuzzMat(f *testing.F) {
	for _, w := range []matWriter{matlab, {binary.BigEndian}} {
		for _, variable := range matVariables(w) {
			f.Add(variable, w != matlab)
			f.Add(slices.Concat(w.compressed(variable), variable), w != matlab)
		}
	}
	f.Fuzz(func(t *testing.T, variables []byte, bigEndian bool) {
		w := matlab
		if bigEndian {
			w = matWriter{binary.BigEndian}
		}
		readAnything(t, w.file(variables), defaults)
	})
}

func FuzzRead(f *testing.F) {
	f.Add(stackOf(twoMatrices, 2))
	f.Add(npzOf(0, map[string][]byte{"a.npy": stackOf(twoMatrices, 2)}))
	for _, text := range spellings {
		f.Add([]byte(text))
	}
	for _, text := range squareTables {
		f.Add([]byte(text))
	}
	f.Add([]byte("Dxx,Dxy,Dyy\n2,1,3"))
	f.Add([]byte("2 2\n#a 0.1 0.2\nb c 0.3 0.1"))
	f.Add(gzipOf(stackOf(twoMatrices, 2)))
	f.Fuzz(func(t *testing.T, file []byte) {
		readAnything(t, file, dataset.Options{DropInvalid: true, Shrink: 0.1})
		readAnything(t, file, ball)
		readAnything(t, file, dataset.Options{Manifold: dataset.Hyperboloid, Layout: "columns"})
	})
}
