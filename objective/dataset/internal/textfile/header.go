package textfile

import (
	"slices"
	"strconv"
	"strings"
)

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
		cells[0].text = strings.TrimLeft(cells[0].text, "#% ")
		if cells[0].text == "" {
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
