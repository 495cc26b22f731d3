package dataset

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

// Entries returns the rows of the matrix that a point of s's manifold stands
// for. A point of hyperbolic space is a single row, in the coordinates of s.Kind.
func (s *Set) Entries(point []float64) [][]float64 { return s.kind().entries(s.Dim, point) }

// Value returns a point as an array of its own shape: [][]float64 for a matrix, and
// []float64 for a vector.
func (s *Set) Value(point []float64) any {
	if s.isMatrix() {
		return s.Entries(point)
	}
	return s.Entries(point)[0]
}

func (s *Set) isMatrix() bool { return len(s.kind().shape(s.Dim)) == 2 }

// WriteCSV writes a line for each point, with all of its entries.
func (s *Set) WriteCSV(w io.Writer) error {
	out := csv.NewWriter(w)
	for point := range slices.Chunk(s.Points, s.Manifold().Size()) {
		if err := out.Write(numberCells(slices.Concat(s.Entries(point)...))); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}

// table returns the cells of one point, under and beside its labels.
func (s *Set) table(point []float64) (table [][]string) {
	for _, row := range s.Entries(point) {
		table = append(table, numberCells(row))
	}
	if s.Labels == nil {
		return table
	}
	header := make([]string, len(s.Labels))
	for i, label := range s.Labels {
		if _, err := strconv.ParseFloat(label, 64); err != nil { // -1 is no formula
			label = text.Cell(label)
		}
		header[i] = label
	}
	if s.isMatrix() {
		for i, label := range header {
			table[i] = slices.Insert(table[i], 0, label)
		}
		header = slices.Insert(header, 0, "")
	}
	return slices.Insert(table, 0, header)
}

func numberCells(values []float64) []string {
	cells := make([]string, len(values))
	for i, v := range values {
		cells[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	return cells
}

// An Output is a .npy or .csv file to be written. Writing is atomic: the file
// holds either what it held before or all of the new contents.
type Output struct {
	path string
	csv  bool
}

// NewOutput checks, before any long work, that path names a file that can be
// written, and that is none of the inputs and would not become part of one.
func NewOutput(path string, inputs ...string) (*Output, error) {
	o := &Output{path: path, csv: extension(path) == ".csv"}
	if !o.csv && extension(path) != ".npy" {
		return nil, invalid.Errorf("cannot tell the format of %s; end the name with .npy or .csv", path)
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return nil, invalid.Errorf("cannot write %s; create the folder %s first", path, filepath.Dir(path))
	}
	for _, input := range inputs {
		if readsFrom(input, filepath.Dir(path)) {
			return nil, invalid.Errorf("%s is in the folder %s, where it would be read as data; write it somewhere else", path, input)
		}
	}
	existing, err := os.Stat(path)
	if err != nil {
		return o, nil
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, existing) {
			return nil, invalid.Errorf("%s is the input, and would be overwritten; give the output another name", path)
		}
	}
	o.path, err = filepath.EvalSymlinks(path) // replace the file, not a link to it
	return o, err
}

// WritePoint writes one point of s's manifold: a d x d matrix, or a vector. CSV has its labels too.
func (o *Output) WritePoint(s *Set, point []float64) error {
	return atomicfile.Save(o.path, func(w io.Writer) error {
		if o.csv {
			return csv.NewWriter(w).WriteAll(s.table(point))
		}
		if s.isMatrix() { // Nested slices would be inspected number by number.
			return npy.Write(w, mat.NewDense(s.Dim, s.Dim, slices.Concat(s.Entries(point)...)))
		}
		return npy.Write(w, s.Value(point))
	})
}

// WriteSet writes all of s: as N x d x d or N x d in .npy, and as [Set.WriteCSV]
// does in .csv.
func (o *Output) WriteSet(s *Set) error {
	return atomicfile.Save(o.path, func(w io.Writer) error {
		if o.csv {
			return s.WriteCSV(w)
		}
		var all [][][]float64
		for point := range slices.Chunk(s.Points, s.Manifold().Size()) {
			all = append(all, s.Entries(point))
		}
		if s.isMatrix() {
			return npy.Write(w, all)
		}
		return npy.Write(w, slices.Concat(all...))
	})
}
