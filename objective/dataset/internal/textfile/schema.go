package textfile

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A role is what a column of the file is for.
type role uint8

const (
	margin role = iota // empty, and no part of the table
	label              // it names or classifies the rows
	value
)

// A schema says which cells of a file are its data.
type schema struct {
	firstLine int // of the data
	titles    int // rows above the data
	roles     []role
	nameAt    int // the column that names the rows, or -1

	header    row             // as it stands in the file
	headings  []string        // for each column
	isHeading map[string]bool // of any column
	square    bool            // rows are named as columns are
	pairs     bool            // two columns of labels draw on one list
}

var idHeading = regexp.MustCompile(`(?i)^(id|index|idx|unnamed: 0|subject|trial|label|class|cluster|group|.*[ _.]id)$`)

// inferSchema finds the data in a file's first rows, which hold some number.
func inferSchema(sample []row, spaced bool) schema {
	// A row with half as many numbers as the fullest is data, so one with a typing
	// error is refused and not taken for a title.
	rows, most := slices.DeleteFunc(slices.Clone(sample), func(r row) bool { return r.comment }), 0
	for _, r := range rows {
		most = max(most, r.count(cellKind.numeric))
	}
	sparse := func(r row) bool { return 2*r.count(cellKind.numeric) < most }
	first := slices.IndexFunc(rows, func(r row) bool { return !sparse(r) || r.count(cellKind.text) == 0 })

	s := schema{nameAt: -1, isHeading: map[string]bool{}}
	if first+1 < len(rows) && (rows[first].numbersColumns() || rows[first].headsLabels(rows[first+1:])) {
		s.header, first = rows[first], first+1
	}
	full := slices.DeleteFunc(slices.Clone(rows[first:]), sparse)
	if len(full) == 0 {
		full = rows[first:]
	}
	body := tallyColumns(full)
	if s.header.cells == nil {
		s.header = body.findHeader(sample, rows[first].line, spaced)
	}
	for first > 0 && body.continuesUpTo(rows[first-1], s.header) {
		first--
	}
	s.firstLine, s.titles = rows[first].line, first
	s.assignRoles(body)
	return s
}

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
				if t.numbers++; c.value != math.Trunc(c.value) {
					t.fractions++
				}
			}
		}
	}
	b.lead = slices.IndexFunc(b.columns, func(t tally) bool { return t != tally{} })
	return b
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

// findHeader returns the row above a line that names the most columns. A row of units names fewer.
func (b body) findHeader(sample []row, line int, spaced bool) (header row) {
	numeric, best := 0, 0
	for _, t := range b.columns {
		if t.numeric() {
			numeric++
		}
	}
	for _, r := range sample {
		if r.line >= line {
			break
		}
		cells := b.align(r)
		if 2*b.wordsAmongNumbers(cells) <= numeric || len(cells) > b.width || spaced && len(cells) != len(b.columns) {
			continue
		}
		score := 2 * len(distinct(cells))
		if !r.comment {
			score++
		}
		if score >= best {
			header, best = r, score
		}
	}
	return header
}

// align returns a header's cells, each above its column. NumPy writes the header
// as a comment, and R gives the column of row names no heading.
func (b body) align(header row) []cell {
	cells := slices.Clone(header.cells)
	if header.comment {
		if cells[0].text = strings.TrimLeft(cells[0].text, "#% "); cells[0].text == "" {
			cells = cells[1:]
		}
	}
	last := len(b.columns) - 1
	if len(cells) == last && last > 0 && b.columns[0].fractions == 0 && b.columns[last].numeric() &&
		cells[0].kind != blank && (!idHeading.MatchString(cells[0].name()) || b.rows[0].cells[0].name() == cells[0].name()) {
		return slices.Insert(cells, 0, cell{})
	}
	return cells
}

// distinct returns the set of the cells' texts, but for the empty one.
func distinct(cells []cell) map[string]bool {
	set := make(map[string]bool, len(cells))
	for _, c := range cells {
		set[c.name()] = true
	}
	delete(set, "")
	return set
}

func (b body) column(j int) []cell {
	cells := make([]cell, len(b.rows))
	for i, r := range b.rows {
		cells[i] = r.at(j)
	}
	return cells
}

func (s *schema) assignRoles(b body) {
	var header []cell
	if s.header.cells != nil {
		header = b.align(s.header)
	}
	s.isHeading = distinct(header)
	s.roles = make([]role, max(len(header), len(b.columns)))
	s.headings = make([]string, len(s.roles))
	firstNamed := slices.IndexFunc(header, func(c cell) bool { return c.kind != blank })
	for j := range s.roles {
		corner := row{cells: header}.at(j)
		s.headings[j] = corner.name()
		switch {
		case j >= len(b.columns) || b.columns[j] == tally{}:
			if s.headings[j] != "" {
				s.roles[j] = value
			}
		case !b.columns[j].numeric() || j < firstNamed || j == b.lead && !corner.kind.numeric() && s.namesColumns(b.column(j)):
			s.roles[j] = label
		default:
			s.roles[j] = value
		}
	}
	s.findRowNames(b)
	if s.square && slices.Contains(s.roles[s.nameAt:], value) {
		names := distinct(b.column(s.nameAt))
		for j, r := range s.roles[:s.nameAt] {
			if r == value && !names[s.headings[j]] { // it stands beside the matrix, like a subject's number
				s.roles[j] = label
			}
		}
	}
	if !s.square && !b.symmetric(s.roles) { // a matrix's labels may be any words
		for j, heading := range s.headings {
			if idHeading.MatchString(heading) {
				s.roles[j] = label
			}
		}
	}
	if header == nil { // nothing says that an empty column between numbers is a mere gap
		for j, first, inside := len(s.roles)-1, slices.Index(s.roles, value), false; j > first; j-- {
			if inside = inside || s.roles[j] == value; inside && s.roles[j] == margin {
				s.roles[j] = value
			}
		}
	}
}

// namesColumns reports whether the cells of a column are all headings.
func (s *schema) namesColumns(column []cell) bool {
	return !slices.ContainsFunc(column[:min(len(column), 2)], func(c cell) bool { return !s.isHeading[c.name()] })
}

// findRowNames takes the column of labels that repeats the headings, or else the one that best
// tells the rows of a matrix apart: words before numbers, and then the last before the values.
func (s *schema) findRowNames(b body) {
	var previous map[string]bool
	firstValue, height, best := slices.Index(s.roles, value), 0, 0
	for _, r := range s.roles {
		if r == value {
			height++
		}
	}
	for j, r := range s.roles {
		if r != label {
			continue
		}
		column := b.column(j)
		score := 2*len(distinct(column[:min(len(column), height)])) + min(b.columns[j].words, 1)
		if square := s.namesColumns(column); !s.square && (square || score > best || score == best && j < firstValue) {
			s.nameAt, s.square, best = j, square, score
		}
		s.pairs = s.pairs || slices.ContainsFunc(column, func(c cell) bool { return previous[c.name()] })
		previous = distinct(column)
	}
}

// symmetric reports whether the columns of values begin with a symmetric matrix.
func (b body) symmetric(roles []role) bool {
	var at []int
	for j, r := range roles {
		if r == value && len(at) < fewestRows-1 {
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

// numbersColumns reports whether r is the header that pandas writes for columns
// without names: 0, 1, 2 and so on, among any that have one. No matrix and no point
// of the ball starts so.
func (r row) numbersColumns() bool {
	count := 0
	for _, c := range r.cells {
		if !c.kind.numeric() {
			continue
		}
		if c.name() != strconv.Itoa(count) {
			return false
		}
		count++
	}
	return count > 2 || count == 2 && len(r.cells) == 3
}

// headsLabels reports whether r is the header of a matrix whose labels are numbers:
// a corner that is none, and then what the rows below start with.
func (r row) headsLabels(below []row) bool {
	lead := below[0].lead()
	if r.at(lead).kind.numeric() && r.width >= below[0].width {
		return false
	}
	names, count := distinct(r.cells), min(len(below), r.count(cellKind.numeric))
	for _, b := range below[:count] {
		if !names[b.at(lead).name()] {
			return false
		}
		delete(names, b.at(lead).name())
	}
	return count > 1
}
