package array

import (
	"fmt"
	"io"
	"slices"
)

// A Table is an array seen as rows and columns. It is safe for concurrent use.
type Table struct {
	Rows, Columns int

	columnMajor bool
	number      Type
	scale       Scale
	data        io.ReaderAt
}

// Table returns the view of a in which the axes before split run down the rows
// and the others along the columns. Axes that are merged keep their stored order.
func (a *Array) Table(split int) Table {
	return Table{
		Rows:        product(a.Shape[:split]),
		Columns:     product(a.Shape[split:]),
		columnMajor: a.ColumnMajor,
		number:      a.Type,
		scale:       a.Scale,
		data:        a.Data,
	}
}

func product(lengths []int) int {
	p := 1
	for _, length := range lengths {
		p *= length
	}
	return p
}

// T returns the transpose of t.
func (t Table) T() Table {
	t.Rows, t.Columns, t.columnMajor = t.Columns, t.Rows, !t.columnMajor
	return t
}

// Prepare returns a table that is quick to read this many rows at a time. A few
// rows of a column-major file take a tiny read for each column, so such a table
// is copied into memory.
func (t Table) Prepare(rows int) (Table, error) {
	const minRows = 64 // for which a read of each column is quick enough
	if !t.columnMajor || rows >= minRows {
		return t, nil
	}
	source := io.NewSectionReader(t.data, 0, int64(t.Rows*t.Columns)*int64(t.number.Size))
	memory := new(Buffer)
	t.data = memory
	_, err := io.Copy(memory, source)
	return t, err
}

// A Scratch is the reusable memory of one goroutine's calls to Read.
type Scratch struct {
	raw    []byte
	values []float64
}

// Read returns the rows from first up to end, one after the other. The result
// is valid until s is used again.
func (t Table) Read(s *Scratch, first, end int) ([]float64, error) {
	count := (end - first) * t.Columns
	s.values = slices.Grow(s.values[:0], count)[:count]
	if !t.columnMajor {
		return s.values, t.readRun(s, s.values, 1, first*t.Columns, count)
	}
	for column := range t.Columns {
		if err := t.readRun(s, s.values[column:], t.Columns, column*t.Rows+first, end-first); err != nil {
			return nil, err
		}
	}
	return s.values, nil
}

// readRun decodes count numbers that are stored together into every stride-th
// element of dst.
func (t Table) readRun(s *Scratch, dst []float64, stride, start, count int) error {
	size := count * t.number.Size
	s.raw = slices.Grow(s.raw[:0], size)[:size]
	if n, err := t.data.ReadAt(s.raw, int64(start)*int64(t.number.Size)); n < size {
		return fmt.Errorf("reading its numbers: %w", err)
	}
	t.number.Decode(dst, stride, s.raw)
	for i := 0; t.scale.Slope != 0 && i < count; i++ {
		dst[i*stride] = t.scale.Slope*dst[i*stride] + t.scale.Intercept
	}
	return nil
}
