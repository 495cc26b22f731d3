package textfile

import (
	"errors"
	"regexp"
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
		// Labels have spaces and numbers too, as in "region 7".
		if delimiter == ' ' && best > 0 && !slices.ContainsFunc(sample.rows, row.hasSpacedNumbers) {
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
			if !row.comment {
				score += row.count(cellKind.numeric)
			}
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

var spacedNumbers = regexp.MustCompile(`(^|\s)[-+.,\d][-+.,\deE]*\s+[-+.,\d][-+.,\deE]*(\s|$)`)

// hasSpacedNumbers reports whether some cell has two numbers side by side.
func (r row) hasSpacedNumbers() bool {
	return slices.ContainsFunc(r.cells, func(c cell) bool { return c.kind == word && spacedNumbers.MatchString(c.text) })
}

// minSampleRows is how many rows a sample has, however long they are.
const minSampleRows = 8

func (r *rowReader) sample() *batch {
	const maxRows, enoughBytes = 200, 1 << 16
	b := new(batch)
	seen, preamble, size := 0, 0, 0 // rows, the comments above all others, and the bytes below those
	r.fill(b, func() bool {
		last := len(b.rows) - 1
		switch {
		case len(b.rows) == seen:
		case last > preamble || !b.rows[last].comment:
			size += b.rows[last].size()
		case preamble == maxRows: // only the last comments can be a header
			b.rows = b.rows[1:]
		default:
			preamble++
		}
		seen = len(b.rows)
		return len(b.rows) >= preamble+maxRows || len(b.rows) >= preamble+minSampleRows && size >= enoughBytes
	})
	b.parse()
	return b
}

func (r row) size() (bytes int) {
	for _, c := range r.cells {
		bytes += len(c.text) + 1
	}
	return bytes
}
