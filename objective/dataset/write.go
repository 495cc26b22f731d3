package dataset

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/invalid"
)

// Entries returns the rows of the matrix that a point of s's manifold stands
// for. A point of the ball is a single row.
func (s *Set) Entries(point []float64) [][]float64 {
	if s.Kind == Poincare {
		return [][]float64{point}
	}
	matrix := geometry.SPD{Dim: s.Dim}.Matrix(point)
	rows := make([][]float64, s.Dim)
	for i := range rows {
		rows[i] = mat.Row(nil, i, matrix)
	}
	return rows
}

// WriteCSV writes a line for each point, with all of its entries.
func (s *Set) WriteCSV(w io.Writer) error {
	var rows [][]float64
	for point := range slices.Chunk(s.Points, s.Manifold().Size()) {
		rows = append(rows, slices.Concat(s.Entries(point)...))
	}
	return writeCSV(w, rows)
}

func writeCSV(w io.Writer, rows [][]float64) error {
	out := bufio.NewWriter(w)
	for _, row := range rows {
		line := out.AvailableBuffer()
		for _, v := range row {
			line = append(strconv.AppendFloat(line, v, 'g', -1, 64), ',')
		}
		line[len(line)-1] = '\n'
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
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

// WritePoint writes one point of s's manifold: a d x d matrix, or a vector.
func (o *Output) WritePoint(s *Set, point []float64) error {
	rows := s.Entries(point)
	return atomicfile.Save(o.path, func(w io.Writer) error {
		switch {
		case o.csv:
			return writeCSV(w, rows)
		case s.Kind == Poincare:
			return npy.Write(w, point)
		}
		return npy.Write(w, rows)
	})
}

// WriteSet writes all of s: as N x d x d or N x d in .npy, and as [Set.WriteCSV]
// does in .csv.
func (o *Output) WriteSet(s *Set) error {
	return atomicfile.Save(o.path, func(w io.Writer) error {
		if o.csv {
			return s.WriteCSV(w)
		}
		points := slices.Collect(slices.Chunk(s.Points, s.Manifold().Size()))
		if s.Kind == Poincare {
			return npy.Write(w, points)
		}
		matrices := make([][][]float64, len(points))
		for i, point := range points {
			matrices[i] = s.Entries(point)
		}
		return npy.Write(w, matrices)
	})
}
