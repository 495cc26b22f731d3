package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A reading is a layout fitted to one array. Each point is a record of height
// consecutive rows of a table.
type reading struct {
	layout
	kind        kind
	array       *array.Array
	table       array.Table
	dim, height int
	ids         int  // leading columns that are no part of the points
	transposed  bool // a whole matrix is stored column by column
	half        bool // an empty entry stands for the one across the diagonal
	// named, if set, is where the file's names put each entry. It replaces the layout.
	named  func(i, j int) int
	labels []string // of a matrix's rows and columns, or of a point's coordinates
	// looseLabels is set if the labels may be prose or mere ids. They align files where they match, and are not kept.
	looseLabels bool
	notes       []string
	// notDataAdvice is the advice for an array that seems to hold no points of the kind at all.
	notDataAdvice string
}

func (r reading) len() int { return r.table.Rows / r.height }

// String says in words how r reads its array.
func (r reading) String() string {
	how := r.meaning
	if r.name != "" {
		how = fmt.Sprintf("`layout=%s`: %s", r.name, r.meaning)
	}
	if r.ids > 0 {
		how += ", after an id column"
	}
	if r.half {
		how += ", with the empty triangle filled from the other"
	}
	return fmt.Sprintf("%s (%s)", r.kind.describe(r.len(), r.dim), how)
}

// plain reports whether r is what anyone would expect of its shape.
func (r reading) plain() bool {
	return r.ids == 0 && !r.half && (r.name == stackFirst.name || r.name == pointRows.name || r.name == blocks.name && r.len() == 1)
}

// unitEntry stands for the offset of a diagonal entry that is not stored.
const unitEntry = -1

// offset returns where in a record entry (i, j) of the matrix is.
func (r reading) offset(i, j int) int {
	switch {
	case r.form == strict && i == j:
		return unitEntry
	case r.named != nil:
		return r.named(i, j)
	case r.position != nil:
		return r.ids + r.position(min(i, j), max(i, j), r.dim)
	case r.transposed:
		return j*r.dim + i
	case r.height > 1:
		return i*r.table.Columns + r.ids + j
	}
	return r.ids + i*r.dim + j
}

func (r reading) offsets() []int32 {
	offsets := make([]int32, r.dim*r.dim)
	for k := range offsets {
		offsets[k] = int32(r.offset(k/r.dim, k%r.dim))
	}
	return offsets
}

// expander returns a function from a record to its whole matrix, row by row, or its
// vector. The result is valid until the next call.
func (r reading) expander() func(record []float64) []float64 {
	if r.form == whole && r.named == nil && !r.transposed && !r.half && (r.ids == 0 || r.height == 1) {
		return func(record []float64) []float64 { return record[r.ids:] }
	}
	d, offsets, matrix, scaled := r.dim, r.offsets(), make([]float64, r.dim*r.dim), r.name == nilearn.name
	return func(record []float64) []float64 {
		for k, offset := range offsets {
			switch {
			case offset == unitEntry:
				matrix[k] = 1
			case r.half && math.IsNaN(record[offset]):
				matrix[k] = record[offsets[k%d*d+k/d]] // across the diagonal
			default:
				matrix[k] = record[offset]
			}
		}
		for i := 0; scaled && i < d; i++ {
			matrix[i*d+i] *= math.Sqrt2
		}
		return matrix
	}
}

// chunkNumbers is about how many numbers are handled at once: few enough to
// stay in cache.
const chunkNumbers = 1 << 15

// chunk is how many points to read at once.
func (r reading) chunk() int { return max(1, chunkNumbers/(r.height*r.table.Columns)) }

// A cursor reads the points of a reading as whole matrices or vectors. It
// serves one goroutine.
type cursor struct {
	reading
	expand  func(record []float64) []float64
	scratch array.Scratch
}

func (r reading) cursor() *cursor { return &cursor{reading: r, expand: r.expander()} }

// each calls visit for the points from first up to end.
func (c *cursor) each(first, end int, visit func(index int, values []float64)) error {
	records, err := c.table.Read(&c.scratch, first*c.height, end*c.height)
	if err != nil {
		return err
	}
	size := c.height * c.table.Columns
	for i := range end - first {
		visit(first+i, c.expand(records[i*size:][:size]))
	}
	return nil
}

// matrixReadings returns every way in which the shape of a can hold matrices, the plainest first.
func matrixReadings(a *array.Array) (all []reading) {
	add := func(l layout, table array.Table, dim int) *reading {
		all = append(all, reading{layout: l, kind: matrices{}, array: a, table: table, dim: dim, height: 1})
		return &all[len(all)-1]
	}
	addRows := func(table array.Table, ids int) {
		for _, l := range rowLayouts {
			add(l, table, l.dim(table.Columns-ids)).ids = ids
		}
	}
	switch rank, table := len(a.Shape), a.Table(min(len(a.Shape), 1)); { // a vector is one column
	case a.Layouts != nil:
		addRows(a.Table(rank-1), 0)
	case rank > 2:
		if d := a.Shape[rank-1]; d == a.Shape[rank-2] {
			add(stackFirst, a.Table(rank-2), d).transposed = a.ColumnMajor
		}
		if d := a.Shape[0]; d == a.Shape[1] {
			add(stackLast, a.Table(2).T(), d).transposed = a.ColumnMajor
		}
		// A volume of diffusion tensors has three axes of space, and then six numbers.
		for _, l := range rowLayouts {
			if rank > 3 && l.form != strict && l.form != whole && l.dim(a.Shape[rank-1]) == tensorDim {
				add(l, a.Table(rank-1), tensorDim)
			}
		}
	case table.Columns == 1 && table.Rows > 3:
		// A longer one may be one flattened matrix, as in a folder with a file for each subject.
		add(blocks, table, 1)
		addRows(table.T(), 0)
	default:
		for ids := range min(2, table.Columns) {
			if width := table.Columns - ids; table.Rows%width == 0 {
				r := add(blocks, table, width)
				r.height, r.ids = width, ids
			}
			addRows(table, ids)
		}
	}
	return slices.DeleteFunc(all, func(r reading) bool { return r.dim == 0 })
}
