package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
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
	a = withNumericHeader(a, mayBeSquare)
	if mayBeSquare {
		if r, err := square(a, a.Names.Rows); (r.array != nil || err != nil) && !onlyNumberedAlike(a, r) {
			return candidate{reading: r}, err
		}
	}
	if c, err := namedEntries(a, o); c.array != nil || err != nil {
		return c, err
	}
	if rowsAreEntries(a) {
		return namedEntries(transpose(a), o)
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

// transpose returns the transpose of a table whose rows have names.
func transpose(a *array.Array) *array.Array {
	b := *a
	b.Shape, b.ColumnMajor, b.Names, b.Notes = []int{a.Shape[1], a.Shape[0]}, true, new(array.Names), nil
	b.Origin = func(index int) string { return "column " + columnName(a, index) }
	for _, name := range a.Names.Rows {
		b.Names.Columns = append(b.Names.Columns, array.Column{Name: name})
	}
	return &b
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
