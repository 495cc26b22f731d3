// Package textfile reads a table of numbers from text, as programs and
// spreadsheets write it: with any usual delimiter, and with or without titles,
// comments, a header and columns of labels. The table keeps its names, and its
// empty cells as NaN.
package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// Read returns the table in a text file, as one array.
func Read(file array.File, budget *array.Budget) ([]*array.Array, error) {
	if vectors := openVectors(file); vectors != nil {
		return vectors.read(budget)
	}
	sample, rows, err := sniff(file)
	if err != nil {
		return nil, err
	}
	t := newTable(inferSchema(sample.rows, rows.delimiter == ' '), budget)
	t.marks.commaIsDecimal = rows.delimiter == ';'
	if len(t.names.Columns) == 0 {
		return nil, errors.New("has no column of numbers besides its labels; check how it was saved")
	}
	if err := t.take(sample); err != nil {
		return nil, err
	}
	if err := rows.rest(t.take); err != nil {
		return nil, err
	}
	return t.array()
}

// A table gathers the rows of data.
type table struct {
	schema
	budget   *array.Budget
	names    array.Names
	rowNames map[string]string // each kept once; nil when there are none to keep
	values   array.Buffer
	row      []float64
	lines    []int32
	marks    marks
	skipped  int // lines of text among the rows
	// summary is set while the last row looks like one. Further up, "mean" is just a word.
	summary error
	// short is the first line that ends early. Only a lower triangle may have such lines.
	short    error
	triangle bool
}

// maxRowNames is more than the order of any matrix that is read.
const maxRowNames = 1 << 12

func newTable(s schema, budget *array.Budget) *table {
	t := &table{schema: s, budget: budget, triangle: true, names: array.Names{Commented: s.header.comment, Pairs: s.pairs}}
	for j, r := range s.roles {
		if r == value {
			t.names.Columns = append(t.names.Columns, array.Column{Name: strings.Clone(s.headings[j]), Number: j + 1, Empty: true})
		}
	}
	if s.nameAt >= 0 {
		t.rowNames = map[string]string{}
	}
	return t
}

func (t *table) take(b *batch) error {
	for _, r := range b.rows {
		var err error
		switch {
		case r.comment && slices.ContainsFunc(r.cells, cell.spansLines), r.line >= t.firstLine && r.cells[len(r.cells)-1].spansLines():
			// It may have swallowed rows of data.
			err = fmt.Errorf("line %d opens a quote that it does not close; close or remove it", r.line)
		case r.comment && !t.isLabelled(r):
		case r.comment && !t.isHeading[r.cells[0].name()]:
			err = fmt.Errorf("line %d may be a comment, or a row labelled %.40q; remove the line, or its first character", r.line, r.cells[0].text)
		case r.line < t.firstLine && !r.comment:
		case t.repeatsHeader(r) || t.isCaption(r):
			t.skipped++
		default:
			err = t.add(r)
		}
		if err != nil {
			return err
		}
	}
	return b.err
}

// isLabelled reports whether r has a label first, and a number in every column of them.
func (t *table) isLabelled(r row) bool {
	return t.roles[0] == label && r.line > t.header.line && len(r.cells) == len(t.roles) &&
		!slices.ContainsFunc(t.names.Columns, func(c array.Column) bool { return !r.cells[c.Number-1].kind.numeric() })
}

func (t *table) repeatsHeader(r row) bool {
	return slices.EqualFunc(r.cells, t.header.cells, func(a, b cell) bool { return a.text == b.text })
}

// isCaption reports whether a row among the data is a few words, such as a footer.
func (t *table) isCaption(r row) bool {
	lead := r.lead()
	if len(r.cells) >= len(t.roles) || r.cells[lead].kind != word || t.isHeading[r.cells[lead].name()] && t.square {
		return false
	}
	if t.roles[lead] == label && r.width > 1 {
		// A label before empty cells is a row whose values are missing, unless the header lists the rows.
		return t.square && len(r.cells) == lead+1
	}
	return 2*len(r.cells) <= len(t.roles)+1
}

var summaryLabel = regexp.MustCompile(`(?i)^\s*(grand total|totals?|sum|mean|average|avg|median|sd|std|stdev|min|max):?\s*$`)

func (t *table) add(r row) error {
	t.row, t.summary = t.row[:0], nil
	for j, c := range r.cells {
		switch {
		case j >= len(t.roles) || t.roles[j] == margin:
			if c.kind != blank {
				return fmt.Errorf("%s is in a column that the first rows do not have; give every row the same columns", place(r, j))
			}
		case t.roles[j] == label:
			if c.kind == word && summaryLabel.MatchString(c.text) && !t.isHeading[c.name()] {
				t.summary = fmt.Errorf("line %d is labelled %q, so it is a summary and not data; delete the line", r.line, c.text)
			}
		case c.kind == word && t.isHeading[c.name()]:
			return fmt.Errorf("%s is in a header that differs from the first; give each table a file of its own", place(r, j))
		case c.kind == word:
			return fmt.Errorf("%s is not a number; correct it", place(r, j))
		case c.kind == complexNumber:
			return array.ErrComplex
		default:
			if c.kind != blank {
				t.names.Columns[len(t.row)].Empty = false
				t.marks.note(r, j)
			}
			t.row = append(t.row, c.value)
		}
	}
	if r.width < len(t.roles) && t.short == nil {
		t.short = fmt.Errorf("line %d has %d columns where other rows have %d; give every row the same columns", r.line, r.width, len(t.roles))
	}
	t.triangle = t.triangle && len(t.row) == len(t.lines)+1
	if t.short != nil && !t.triangle {
		return t.short
	}
	for len(t.row) < len(t.names.Columns) {
		t.row = append(t.row, math.NaN())
	}
	if err := t.budget.Take(len(t.row)); err != nil {
		return err
	}
	t.lines = append(t.lines, int32(r.line))
	t.keepName(r)
	return t.values.WriteFloats(t.row)
}

func (t *table) keepName(r row) {
	if t.rowNames == nil {
		return
	}
	name, known := t.rowNames[r.at(t.nameAt).name()]
	if !known {
		name = strings.Clone(r.at(t.nameAt).name())
		t.rowNames[name] = name
	}
	t.names.Rows = append(t.names.Rows, name)
	if len(t.rowNames) > maxRowNames {
		t.rowNames, t.names.Rows = nil, nil
	}
}

func place(r row, column int) string {
	return fmt.Sprintf("%.40q (line %d, column %d)", r.cells[column].text, r.line, column+1)
}

func (t *table) array() ([]*array.Array, error) {
	if t.short != nil && len(t.lines) != len(t.names.Columns) {
		return nil, t.short
	}
	if err := cmp.Or(t.summary, t.marks.check()); err != nil {
		return nil, err
	}
	lines := t.lines
	a := &array.Array{
		Shape:     []int{len(lines), len(t.names.Columns)},
		Type:      array.Float64,
		Data:      &t.values,
		Precision: t.marks.precision(),
		Origin:    func(index int) string { return fmt.Sprint("line ", lines[index]) },
		Names:     &t.names,
	}
	var labels []string
	for j, r := range t.roles {
		if r == label && !t.names.Embedding && (j != t.nameAt || !t.square) {
			labels = append(labels, fmt.Sprint(j+1))
		}
	}
	if len(labels) > 0 {
		a.Notes = append(a.Notes, "skipped the labels in column "+strings.Join(labels, ", "))
	}
	if t.titles > 1 {
		a.Notes = append(a.Notes, fmt.Sprint("the numbers start at line ", t.firstLine))
	}
	if t.skipped > 0 {
		a.Notes = append(a.Notes, fmt.Sprint("skipped lines of text among the numbers: ", t.skipped))
	}
	return []*array.Array{a}, nil
}
