package textfile

import (
	"regexp"
	"slices"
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

// distinct returns the set of the cells' texts, but for the empty one.
func distinct(cells []cell) map[string]bool {
	set := make(map[string]bool, len(cells))
	for _, c := range cells {
		set[c.name()] = true
	}
	delete(set, "")
	return set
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
	s.findIDs(b)
	if header == nil { // nothing says that an empty column between numbers is a mere gap
		s.includeGaps()
	}
}

// findIDs makes labels of the columns of numbers that only identify the rows.
func (s *schema) findIDs(b body) {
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
}

// includeGaps makes values of the empty columns that lie between two columns of values.
func (s *schema) includeGaps() {
	first, last := slices.Index(s.roles, value), len(s.roles)-1
	for last > first && s.roles[last] != value {
		last--
	}
	for j := first + 1; j < last; j++ {
		if s.roles[j] == margin {
			s.roles[j] = value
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
