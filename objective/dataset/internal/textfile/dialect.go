package textfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// delimiters are in order of preference. A space stands for any white space.
var delimiters = []rune{'\t', ';', ',', '|', ' '}

// sniff finds the delimiter that makes the most numbers of the file's first rows.
// It returns those rows, and a reader of the others.
func sniff(file array.File) (sample *batch, rows *rowReader, err error) {
	best, byTabs := 0, []row(nil)
	for _, delimiter := range delimiters {
		if delimiter != '\t' && !slices.ContainsFunc(byTabs, func(r row) bool { return r.has(delimiter) }) {
			continue
		}
		r := newRowReader(file, delimiter)
		b := r.sample()
		if b.err != nil {
			return nil, nil, b.err
		}
		if delimiter == '\t' {
			byTabs = b.rows
		}
		score := 0
		for _, row := range b.rows {
			score += row.count(cellKind.numeric)
		}
		if score > best {
			sample, rows, best = b, r, score
		}
	}
	if best == 0 {
		return nil, nil, errors.New("has no rows of numbers; separate numbers by commas, semicolons, tabs or spaces")
	}
	return sample, rows, nil
}

// has reports whether a row that was split at tabs has another delimiter.
func (r row) has(delimiter rune) bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return strings.ContainsRune(c.text, delimiter) })
}

func (r *rowReader) sample() *batch {
	const fewestRows, mostRows, enoughBytes = 8, 200, 1 << 16
	b := new(batch)
	r.fill(b, func() bool {
		return len(b.rows) >= mostRows || len(b.rows) >= fewestRows && r.csv.InputOffset() >= enoughBytes
	})
	b.parse()
	return b
}
