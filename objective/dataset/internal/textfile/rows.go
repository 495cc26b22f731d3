package textfile

import (
	"context"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A row is the cells of one line.
type row struct {
	line    int
	cells   []cell // without the empty ones at the end
	width   int    // with them
	comment bool   // it begins like one
}

func (r row) at(column int) cell {
	if column < len(r.cells) {
		return r.cells[column]
	}
	return cell{}
}

// lead returns the first column that is not empty.
func (r row) lead() int {
	return slices.IndexFunc(r.cells, func(c cell) bool { return c.kind != blank })
}

func (r row) count(is func(cellKind) bool) int {
	count := 0
	for _, c := range r.cells {
		if is(c.kind) {
			count++
		}
	}
	return count
}

// A batch is consecutive rows, whose cells share one slice.
type batch struct {
	rows  []row
	cells []cell
	err   error // what came after the last row
}

func (b *batch) parse() {
	for _, r := range b.rows {
		for j := range r.cells {
			c := &r.cells[j]
			c.value, c.kind = parseCell(c.text)
		}
	}
}

// A rowReader yields the rows of a file that are not empty.
type rowReader struct {
	// split returns the cells of the next line, which are valid until its next call.
	split     func() (texts []string, line int, err error)
	delimiter rune
	octave    octaveHeader
	ended     bool
}

func newRowReader(file array.File, delimiter rune) *rowReader {
	r := csv.NewReader(newLineSource(file, delimiter == ' '))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.ReuseRecord = delimiter, -1, true, true
	r.TrimLeadingSpace = delimiter != '\t' // it would swallow the tab after an empty cell
	return &rowReader{delimiter: delimiter, split: func() (texts []string, line int, err error) {
		if texts, err = r.Read(); err == nil {
			line, _ = r.FieldPos(0)
		}
		return texts, line, err
	}}
}

// fill adds rows to b, with their cells not yet parsed, until it has enough.
func (r *rowReader) fill(b *batch, enough func() bool) {
	for !r.ended && !enough() {
		if err := r.readLine(b); err != nil {
			r.ended = true
			if !errors.Is(err, io.EOF) {
				b.err = err
			}
		}
	}
}

func (r *rowReader) readLine(b *batch) error {
	texts, line, err := r.split()
	if err != nil {
		return err
	}
	width := len(texts)
	for len(texts) > 0 && strings.TrimSpace(texts[len(texts)-1]) == "" {
		texts = texts[:len(texts)-1]
	}
	if len(texts) == 0 {
		return nil
	}
	if r.delimiter == ' ' {
		width = len(texts)
	}
	comment := isComment(texts[0])
	if comment {
		if err := r.octave.check(strings.Join(texts, " ")); err != nil {
			return err
		}
	}
	if cap(b.cells)-len(b.cells) < len(texts) { // the rows so far keep the old slice
		b.cells = make([]cell, 0, max(len(texts), min(2*cap(b.cells), 2*batchCells)))
	}
	first := len(b.cells)
	for _, text := range texts {
		b.cells = append(b.cells, cell{text: text})
	}
	b.rows = append(b.rows, row{line, b.cells[first:], width, comment})
	return nil
}

// isComment reports whether a line begins as NumPy's or MATLAB's comments do.
func isComment(first string) bool {
	if first == "" || first[0] != '#' && first[0] != '%' {
		return false
	}
	_, kind := parseCell(first)
	return kind == word
}

// batchCells is about how many cells one core parses at a time.
const batchCells = 1 << 12

var batches = sync.Pool{New: func() any { return new(batch) }}

// rest parses the remaining rows on all cores, and hands them to take in order.
func (r *rowReader) rest(take func(*batch) error) error {
	if r.ended {
		return nil
	}
	next := func() (*batch, bool) {
		b := batches.Get().(*batch)
		*b = batch{rows: b.rows[:0], cells: b.cells[:0]}
		r.fill(b, func() bool { return len(b.cells) >= batchCells })
		return b, len(b.rows) > 0 || b.err != nil
	}
	// A cancelled load shows as an error from the file.
	return parallel.InOrder(context.Background(), next, func(b *batch, await func() error) error {
		defer batches.Put(b)
		b.parse()
		if err := await(); err != nil {
			return err
		}
		return take(b)
	})
}
