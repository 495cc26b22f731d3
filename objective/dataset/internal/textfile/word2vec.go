package textfile

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

var countAndDim = regexp.MustCompile(`^(\d{1,9})[ \t]+(\d{1,5})\s*$`)

// A vectorFile is in word2vec's text format: a count and a dimension, and then on
// each line a key and a vector. A key is any text, so there are no quotes or comments.
type vectorFile struct {
	lines      *bufio.Scanner
	fields     []string
	line       int
	count, dim int
}

// openVectors returns nil unless the first two lines are those of word2vec.
func openVectors(file array.File) *vectorFile {
	var start [32]byte
	if n, _ := file.ReadAt(start[:], 0); strings.ContainsAny(strings.Split(string(start[:n]), "\n")[0], ",;.") {
		return nil // most tables are spared a second reader
	}
	v := &vectorFile{lines: bufio.NewScanner(newLineSource(file, true)), line: 1}
	v.lines.Buffer(nil, 2*maxLineLength)
	v.lines.Scan()
	size := countAndDim.FindStringSubmatch(v.lines.Text())
	if size == nil || !v.lines.Scan() {
		return nil
	}
	v.count, _ = strconv.Atoi(size[1])
	v.dim, _ = strconv.Atoi(size[2])
	fields := v.fieldsOfLine()
	isWord := func(text string) bool { _, kind := parseCell(text); return kind == word }
	if key := len(fields) - v.dim; v.dim < 2 || key < 1 || slices.ContainsFunc(fields[key:], isWord) || key > 1 && !slices.ContainsFunc(fields, isWord) {
		return nil
	}
	return v
}

// fieldsOfLine splits at plain spaces alone, since a key may be any other white space.
func (v *vectorFile) fieldsOfLine() []string {
	v.fields = slices.AppendSeq(v.fields[:0], strings.SplitSeq(v.lines.Text(), " "))
	return slices.DeleteFunc(v.fields, func(field string) bool { return field == "" })
}

// split returns the key and the numbers of the next line.
func (v *vectorFile) split() (texts []string, line int, err error) {
	v.line++
	if v.line > 2 && !v.lines.Scan() {
		return nil, 0, cmp.Or(v.lines.Err(), io.EOF)
	}
	texts = v.fieldsOfLine()
	if len(texts) > v.dim {
		texts = texts[len(texts)-v.dim-1:]
		texts[0] = "key" // so that it is neither a comment nor a summary
	}
	return texts, v.line, nil
}

func (v *vectorFile) read(budget *array.Budget) ([]*array.Array, error) {
	if err := budget.Check(min(v.count, array.MaxNumbers/v.dim+1) * v.dim); err != nil {
		return nil, err
	}
	t := newTable(schema{roles: append([]role{label}, slices.Repeat([]role{value}, v.dim)...), headings: make([]string, v.dim+1), nameAt: -1}, budget)
	t.names.Embedding = true
	if err := (&rowReader{split: v.split}).rest(t.take); err != nil {
		return nil, err
	}
	if len(t.lines) != v.count {
		return nil, fmt.Errorf("has %d vectors, and its first line announces %d; copy it again, or correct that line", len(t.lines), v.count)
	}
	return t.array()
}
