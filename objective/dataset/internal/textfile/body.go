package textfile

import (
	"math"
	"regexp"
	"slices"
)

// A body is the sampled rows that are surely data.
type body struct {
	rows    []row
	columns []tally
	lead    int // the first column that has anything
	width   int // of the widest row, with its empty cells
}

// A tally counts what the cells of a column hold.
type tally struct{ numbers, fractions, words int }

func (t tally) numeric() bool { return t.numbers > 0 && t.numbers >= t.words }

// decorated matches (0.4), $3 and 5%. A column of those is to be refused, not taken for labels.
var decorated = regexp.MustCompile(`^(\(\d*[.,]\d+\)|-?[$€£]-?[\d.,]+|-?[\d.,]+ ?([-%€]|\*+))$`)

func tallyColumns(rows []row) body {
	b := body{rows: rows}
	for _, r := range rows {
		b.width = max(b.width, r.width)
		b.columns = append(b.columns, make([]tally, max(0, len(r.cells)-len(b.columns)))...)
		for j, c := range r.cells {
			switch t := &b.columns[j]; {
			case c.kind.text() && !decorated.MatchString(c.name()):
				t.words++
			case c.kind != blank:
				t.numbers++
				if c.value != math.Trunc(c.value) {
					t.fractions++
				}
			}
		}
	}
	b.lead = slices.IndexFunc(b.columns, func(t tally) bool { return t != tally{} })
	return b
}

func (b body) column(j int) []cell {
	cells := make([]cell, len(b.rows))
	for i, r := range b.rows {
		cells[i] = r.at(j)
	}
	return cells
}

// wordsAmongNumbers counts the words that stand in columns of numbers.
func (b body) wordsAmongNumbers(cells []cell) (count int) {
	for j, c := range cells[:min(len(cells), len(b.columns))] {
		if c.kind.text() && b.columns[j].numeric() {
			count++
		}
	}
	return count
}

// continuesUpTo reports whether a row with few numbers, as at the top of a lower
// triangle, is data and not a title or a row of units.
func (b body) continuesUpTo(r, header row) bool {
	fits, hasNumber := b.wordsAmongNumbers(r.cells) == 0, r.count(cellKind.numeric) > 0
	if header.cells == nil {
		return fits && hasNumber && r.width >= len(b.columns)
	}
	return r.line > header.line && (fits || hasNumber && r.width >= len(b.columns))
}

// symmetric reports whether the columns of values begin with a symmetric matrix.
func (b body) symmetric(roles []role) bool {
	var at []int
	for j, r := range roles {
		if r == value && len(at) < minSampleRows-1 {
			at = append(at, j)
		}
	}
	if len(at) < 2 || len(b.rows) < len(at) {
		return false
	}
	for i := range at {
		for j := range i + 1 {
			if v := b.rows[i].at(at[j]).value; v != b.rows[j].at(at[i]).value || i == j && v <= 0 {
				return false
			}
		}
	}
	return true
}
