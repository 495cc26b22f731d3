package dataset

import (
	"fmt"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// square reads a table whose rows are named as its columns are, in any order. It
// returns no reading for any other table.
func square(a *array.Array, rows []string) (reading, error) {
	headings, height := a.Names.Headings(), len(indexOf(rows))
	if height == 0 || checkDim(matrices{}, len(headings)) != nil || len(indexOf(headings)) != a.Shape[1] {
		return reading{}, nil
	}
	order, _ := positions(rows[:height], headings) // the column of each row
	if len(order) < height {
		return reading{}, nil
	}
	for j, c := range a.Names.Columns {
		if slices.Contains(order, j) {
			continue
		}
		if !c.Empty {
			return reading{}, fmt.Errorf("has a column %.40q, and no row of that name; add the row, or remove the column", c.Name)
		}
		order = append(order, j)
	}
	r := reading{layout: blocks, kind: matrices{}, array: a, table: a.Table(1), dim: len(order), height: height, looseLabels: a.Names.Commented}
	for _, j := range order {
		r.labels = append(r.labels, headings[j])
	}
	r.named = func(i, j int) int {
		if i >= height {
			return order[i] // an empty cell
		}
		return i*len(order) + order[j]
	}
	if err := checkBlocks(r); err != nil {
		return reading{}, err
	}
	r.half = r.isHalf()
	return r, nil
}

// onlyNumberedAlike reports whether the square reading r rests only on rows and columns being
// numbered alike, as pandas numbers any table, and not on symmetry.
func onlyNumberedAlike(a *array.Array, r reading) bool {
	if headings := a.Names.Headings(); headings[0] != "0" && headings[0] != "1" || !isCounting(headings) {
		return false
	}
	if r.array == nil {
		return true
	}
	c, _ := samplePoints(r) // an error comes back when the points are read
	return !c.symmetric()
}

// checkBlocks refuses blocks that do not all have the rows of the first, in its order.
func checkBlocks(r reading) error {
	rows := r.array.Names.Rows
	if r.table.Rows%r.height != 0 {
		return fmt.Errorf("has %d rows, which is no whole number of matrices with %d; check how it was saved", r.table.Rows, r.height)
	}
	if rows == nil || r.labels == nil {
		return nil
	}
	first := indexOf(rows[:r.height])
	for i, name := range rows {
		if _, known := first[name]; known && len(first) == r.height && name != rows[i%r.height] {
			return fmt.Errorf("%s is labelled %.40q, where the first matrix has %.40q; give each matrix a file of its own", r.array.Origin(i), name, rows[i%r.height])
		}
	}
	return nil
}

// blockLabels returns the labels of blocks whose rows are not named as their columns
// are: the headings, unless those only number the columns and the rows have names.
func blockLabels(r reading) (labels []string, loose bool) {
	headings, rows := r.array.Names.Headings(), r.array.Names.Rows
	loose = rows == nil && headings == nil && r.ids > 0
	if loose {
		for _, id := range r.firstColumn(r.dim) {
			rows = append(rows, text.Exact(id))
		}
	}
	// Names that do not start again with the second block are those of the file's rows.
	named := len(rows) >= r.dim && len(indexOf(rows[:r.dim])) == r.dim && (len(rows) == r.dim || slices.Contains(rows[:r.dim], rows[r.dim]))
	switch {
	case named && (headings == nil || isCounting(headings[r.ids:]) && !isCounting(rows[:r.dim])):
		return rows[:r.dim], loose
	case headings == nil:
		return nil, false
	}
	return headings[r.ids:], r.array.Names.Commented
}

// isHalf reports whether the first block of a text has one triangle left empty.
func (r reading) isHalf() bool {
	names := r.array.Names
	if names == nil || r.height < 2 {
		return false
	}
	if headings := names.Headings(); r.named == nil && headings != nil && names.Rows != nil &&
		(names.Rows[0] == headings[r.ids+1] || names.Rows[1] == headings[r.ids]) {
		return false // the diagonal is left out, so the table is not the matrix
	}
	record, err := r.table.Read(new(array.Scratch), 0, r.height)
	above, below := err == nil, err == nil
	for i := 0; i < r.dim && (above || below); i++ {
		for j := range i {
			above = above && math.IsNaN(record[r.offset(j, i)])
			below = below && math.IsNaN(record[r.offset(i, j)])
		}
	}
	return above != below
}
