package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// interpretTable reads matrices from text. Its names decide, where they can.
func interpretTable(a *array.Array, o Options) (candidate, error) {
	if a.Names.Embedding {
		return candidate{}, errors.New("is an embedding in word2vec's format, and holds no matrices; " +
			cmp.Or(adviseModels(a), "map it into the unit ball, and give `manifold=poincare`"))
	}
	mayBeSquare := o.Layout == "" || o.Layout == blocks.name
	if a = withNumericHeader(a, mayBeSquare); mayBeSquare {
		if r, err := square(a, a.Names.Rows); (r.array != nil || err != nil) && !sharesIndex(a, r) {
			return candidate{reading: r}, err
		}
	}
	if c, err := namedEntries(a, o); c.array != nil || err != nil {
		return c, err
	}
	if rowsAreEntries(a) {
		return namedEntries(onItsSide(a), o)
	}
	if a.Names.Pairs && a.Shape[1] < 3 {
		return candidate{}, errors.New("is in long form, with two names and one entry on each line; pivot it into square tables, or one matrix a row")
	}
	if err := checkFilled(a, nil); err != nil {
		// Without labels, the empty row that goes with an empty column is a blank line.
		if filled := filledHeadings(a); mayBeSquare && len(filled) == a.Shape[0] {
			if r, _ := square(a, filled); r.array != nil {
				return candidate{reading: r}, nil
			}
		}
		return candidate{}, err
	}
	c, err := infer(a, o)
	if err != nil || c.height == 1 {
		return c, err
	}
	c.labels, c.looseLabels = blockLabels(c.reading)
	return c, checkBlocks(c.reading)
}

// blockLabels returns the labels of blocks whose rows are not named as their columns
// are: the headings, unless those only number the columns and the rows have names.
func blockLabels(r reading) (labels []string, loose bool) {
	headings, rows := r.array.Names.Headings(), r.array.Names.Rows
	if loose = rows == nil && headings == nil && r.ids > 0; loose {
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

// indexOf returns the position of each label.
func indexOf(labels []string) map[string]int {
	index := make(map[string]int, len(labels))
	for i, label := range labels {
		index[label] = i
	}
	return index
}

// positions returns where each wanted label is in a list, in any letter case. It stops
// at one that is not there, or whose place is taken.
func positions(wanted, labels []string) (order []int, missing string) {
	index, taken := indexOf(labels), make([]bool, len(labels))
	for _, label := range wanted {
		i, ok := index[label]
		if !ok {
			i = slices.IndexFunc(labels, func(other string) bool { return strings.EqualFold(other, label) })
		}
		if i < 0 || taken[i] {
			return order, label
		}
		order, taken[i] = append(order, i), true
	}
	return order, ""
}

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

// withNumericHeader takes the first row for a header if it names a tensor's entries,
// as 11, 12 and so on, or if a symmetric matrix is all that follows.
func withNumericHeader(a *array.Array, mayBeSquare bool) *array.Array {
	rows, d := a.Shape[0]-1, a.Shape[1]
	mayBeSquare = mayBeSquare && rows == d
	mayBeTensors := rows > 0 && (d == packed(tensorDim, 0) || d == tensorDim*tensorDim)
	if d < 2 || !mayBeSquare && !mayBeTensors || a.Names.Headings() != nil && !a.Names.Commented {
		return a
	}
	values, err := a.Table(1).Read(new(array.Scratch), 0, 1+min(rows, d))
	if err != nil {
		return a
	}
	names, b := array.Names{Columns: slices.Clone(a.Names.Columns)}, *a
	for j, v := range values[:d] {
		names.Columns[j].Name = text.Exact(v)
	}
	isTensor := !slices.ContainsFunc(names.Headings(), func(h string) bool { return len(h) != 2 || strings.Trim(h, "123") != "" })
	isHeader := mayBeTensors && isTensor || mayBeSquare && looksLikeCovariance(values[d:], d)
	if !isHeader || len(indexOf(names.Headings())) < d {
		return a
	}
	b.Shape, b.Names, b.Data = []int{rows, d}, &names, io.NewSectionReader(a.Data, int64(8*d), int64(8*d)*int64(rows))
	b.Origin = func(index int) string { return a.Origin(index + 1) }
	b.Notes = append(slices.Clone(a.Notes), "took the numbers of "+a.Origin(0)+" for labels")
	return &b
}

// onItsSide returns the transpose of a table whose rows have names.
func onItsSide(a *array.Array) *array.Array {
	b := *a
	b.Shape, b.ColumnMajor, b.Names, b.Notes = []int{a.Shape[1], a.Shape[0]}, true, new(array.Names), nil
	b.Origin = func(index int) string { return "column " + columnName(a, index) }
	for _, name := range a.Names.Rows {
		b.Names.Columns = append(b.Names.Columns, array.Column{Name: name})
	}
	return &b
}

const digits = "0123456789"

// isCounting reports whether labels only number their columns, as 0, 1, 2 or V1, V2, V3 do.
func isCounting(labels []string) bool {
	stem := strings.TrimRight(labels[0], digits)
	start, _ := strconv.Atoi(labels[0][len(stem):])
	for j, label := range labels {
		if label != stem+strconv.Itoa(start+j) {
			return false
		}
	}
	return start <= 1
}

// sharesIndex reports whether the square reading r rests only on rows and columns being
// numbered alike, as pandas numbers any table, and not on symmetry.
func sharesIndex(a *array.Array, r reading) bool {
	if headings := a.Names.Headings(); headings[0] != "0" && headings[0] != "1" || !isCounting(headings) {
		return false
	}
	if r.array == nil {
		return true
	}
	c, _ := judge(r) // an error comes back when the points are read
	return !c.mirrored()
}

// hasOwnHeadings reports whether the columns after the ids have names that differ by more than a number.
func hasOwnHeadings(a *array.Array, ids int) bool {
	if a.Names == nil || a.Names.Commented {
		return false
	}
	stem := func(c array.Column) string { return strings.TrimRight(c.Name, digits) }
	return slices.ContainsFunc(a.Names.Columns[ids:], func(c array.Column) bool { return stem(c) != stem(a.Names.Columns[ids]) })
}

func filledHeadings(a *array.Array) (names []string) {
	for _, c := range a.Names.Columns {
		if !c.Empty {
			names = append(names, c.Name)
		}
	}
	return names
}

// checkFilled refuses an empty column among those that are used, or among all if
// used is nil. In a single row it is just a missing value.
func checkFilled(a *array.Array, used map[int]bool) error {
	if a.Names == nil || a.Shape[0] == 1 {
		return nil
	}
	for j, c := range a.Names.Columns {
		if c.Empty && (used == nil || used[j]) {
			return fmt.Errorf("column %s is empty; fill it in, or remove it if it is no part of the data", columnName(a, j))
		}
	}
	return nil
}

// columnName is a column's heading, or else its number.
func columnName(a *array.Array, j int) string {
	switch {
	case a.Names == nil:
		return strconv.Itoa(j + 1)
	case a.Names.Columns[j].Name == "":
		return strconv.Itoa(a.Names.Columns[j].Number)
	}
	return fmt.Sprintf("%.40q", a.Names.Columns[j].Name)
}
