// Package textfile reads a table of numbers from text, as programs and
// spreadsheets write it: with any usual delimiter, and with or without titles,
// comments, a header and columns of labels.
package textfile

import (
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
	sample, rows, err := sniff(file)
	if err != nil {
		return nil, err
	}
	t := table{budget: budget, schema: inferSchema(sample.rows), commaIsDecimal: rows.csv.Comma == ';'}
	if err := t.take(sample); err != nil {
		return nil, err
	}
	if t.width == 0 {
		return nil, errors.New("has no column of numbers besides its labels; check how it was saved")
	}
	if err := rows.rest(t.take); err != nil {
		return nil, err
	}
	return t.array()
}

// A table gathers the rows of data.
type table struct {
	schema
	budget *array.Budget
	values array.Buffer
	row    []float64
	lines  []int32
	asides int
	digits int // the most significant digits of any number
	// summary is set while the last row looks like one. Further up, "mean" is just a word.
	summary error

	// The first cell with each decimal mark, to catch separators of thousands.
	point, comma   string
	commaIsDecimal bool
}

var summaryLabel = regexp.MustCompile(`(?i)^\s*(grand total|totals?|sum|mean|average):?\s*$`)

func (t *table) take(b *batch) error {
	for _, r := range b.rows {
		switch {
		case r.line < t.firstLine && !r.runaway:
		case r.runaway || strings.Contains(r.cells[len(r.cells)-1].text, "\n"):
			// It may have swallowed rows of data.
			return fmt.Errorf("line %d opens a quote that it does not close; close or remove it", r.line)
		case t.aside(r):
			t.asides++
		default:
			if err := t.add(r); err != nil {
				return err
			}
		}
	}
	return b.err
}

func (t *table) add(r row) error {
	t.row, t.summary = t.row[:0], nil
	for j, c := range r.cells {
		if j < len(t.label) && t.label[j] {
			if summaryLabel.MatchString(c.text) {
				t.summary = fmt.Errorf("line %d is labelled %q, so it is a summary and not data; delete the line", r.line, c.text)
			}
			continue
		}
		switch {
		case j >= len(t.numeric) || !t.numeric[j]:
			if c.kind != blank {
				return fmt.Errorf("%s is in a column that the first rows do not have; give every row the same columns", place(r, j))
			}
			continue
		case c.kind == word:
			return fmt.Errorf("%s is not a number; correct it", place(r, j))
		case c.kind == complexNumber:
			return array.ErrComplex
		case c.kind == commaNumber:
			if t.comma == "" {
				t.comma = place(r, j)
			}
			t.commaIsDecimal = t.commaIsDecimal || !thousands.MatchString(strings.TrimSpace(c.text))
		case t.point == "" && strings.Contains(c.text, "."):
			t.point = place(r, j)
		}
		if len(c.text) > t.digits && t.digits < float64Digits {
			t.digits = max(t.digits, significantDigits(c.text))
		}
		t.row = append(t.row, c.value)
	}
	if r.width < len(t.numeric) {
		return fmt.Errorf("line %d has %d columns where other rows have %d; give every row the same columns", r.line, r.width, len(t.numeric))
	}
	for len(t.row) < t.width {
		t.row = append(t.row, math.NaN())
	}
	if err := t.budget.Take(len(t.row)); err != nil {
		return err
	}
	t.lines = append(t.lines, int32(r.line))
	return t.values.WriteFloats(t.row)
}

func place(r row, column int) string {
	return fmt.Sprintf("%.40q (line %d, column %d)", r.cells[column].text, r.line, column+1)
}

func (t *table) array() ([]*array.Array, error) {
	switch {
	case t.summary != nil:
		return nil, t.summary
	case t.comma != "" && t.point != "":
		return nil, fmt.Errorf("%s and %s have different decimal marks; use one, and no separators of thousands", t.comma, t.point)
	case t.comma != "" && !t.commaIsDecimal:
		return nil, fmt.Errorf("%s may have a decimal comma or a separator of thousands; write numbers with a decimal point only", t.comma)
	}
	lines := t.lines
	a := &array.Array{
		Shape:     []int{len(lines), t.width},
		Type:      array.Float64,
		Data:      &t.values,
		Precision: precision(t.digits),
		Origin:    func(index int) string { return fmt.Sprint("line ", lines[index]) },
	}
	var labels, empty []string
	for j, label := range t.label {
		if label {
			labels = append(labels, fmt.Sprint(j+1))
		} else if !t.numeric[j] && slices.Contains(t.numeric[:j], true) {
			empty = append(empty, fmt.Sprint(j+1))
		}
	}
	if len(empty) > 0 {
		a.Notes = append(a.Notes, "passed over the empty column "+strings.Join(empty, ", "))
	}
	if len(labels) > 0 {
		a.Notes = append(a.Notes, "passed over the labels in column "+strings.Join(labels, ", "))
	}
	if t.titles > 1 {
		a.Notes = append(a.Notes, fmt.Sprint("the numbers start at line ", t.firstLine))
	}
	if t.asides > 0 {
		a.Notes = append(a.Notes, fmt.Sprint("passed over lines of text among the numbers: ", t.asides))
	}
	return []*array.Array{a}, nil
}

// float64Digits is as many digits as can matter.
const float64Digits = 17

// precision is that of numbers printed with so many significant digits. Programs
// print five or more; shorter numbers were typed, and mean what they say.
func precision(digits int) array.Precision {
	p := array.Float64.Precision()
	if digits >= 5 && digits < float64Digits {
		p.Printing = 2 * math.Pow10(1-digits) // two units of the last digit
	}
	return p
}
