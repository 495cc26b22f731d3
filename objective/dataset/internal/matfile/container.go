package matfile

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A member is one of the things that each element of a container has: a cell's
// contents, or a struct's field.
type member struct {
	whole          string // its name over all elements
	prefix, suffix string // its name in one element, around the index; none in a scalar struct

	// What the headers show.
	shape    []int // of the first matrix
	matrices int   // of that shape
	mixed    bool  // something is neither such a matrix nor empty

	stack  *array.Stack // nil if the arrays stay apart
	arrays []*array.Array
}

func (m *member) path(index int) string {
	if m.prefix == "" {
		return m.whole
	}
	return m.prefix + strconv.Itoa(index+1) + m.suffix
}

// nextFields returns the fields of an array of count structs.
func (e *element) nextFields(path string, count int) ([]member, error) {
	width, err := e.nextInts(1)
	if err != nil {
		return nil, err
	}
	names, err := e.nextBytes(maxFieldBytes)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	if width[0] < 1 || len(names)%width[0] != 0 || int64(len(names)/width[0])*int64(count)*tagSize > e.size() {
		return nil, damaged("a struct's field names do not match its contents")
	}
	if count == 0 {
		return nil, nil
	}
	var fields []member
	for name := range slices.Chunk(names, width[0]) {
		name, _, _ = bytes.Cut(name, []byte{0})
		field := member{whole: path + "." + string(name)}
		if count > 1 {
			field.prefix, field.suffix = path+"(", ")."+string(name)
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// container returns the numeric arrays in the count elements of a cell or struct
// array. It goes over the headers first, to see which members make a stack.
func (p *parser) container(e element, count, depth int, members []member) ([]*array.Array, error) {
	numbers := 0
	err := e.each(count, members, func(m *member, _ int, inner element) error {
		h, err := inner.nextHeader()
		m.tally(h)
		if h.numeric() {
			numbers += h.count
		}
		return cmp.Or(err, p.budget.Check(numbers))
	})
	if err != nil {
		return nil, err
	}
	for k := range members {
		if err := members[k].prepare(count, p.budget); err != nil {
			return nil, err
		}
	}
	unneeded := e.start // from here on, nothing refers to what has been read
	err = e.each(count, members, func(m *member, index int, inner element) error {
		found, err := p.matrix(inner, m.path(index), depth+1)
		if err != nil {
			return err
		}
		if m.stack == nil && len(found) > 0 {
			unneeded = inner.end
		}
		unneeded = p.contents.Release(unneeded, inner.start) // or a large cell would be held twice
		return m.add(found)
	})
	var arrays []*array.Array
	for _, m := range members {
		arrays = append(arrays, m.arrays...)
	}
	return arrays, err
}

// each visits the members of the count elements in e.
func (e element) each(count int, members []member, visit func(m *member, index int, inner element) error) error {
	for k := range count * len(members) {
		inner, err := e.next()
		if err != nil {
			return err
		}
		if err := visit(&members[k%len(members)], k/len(members), inner); err != nil {
			return err
		}
	}
	return nil
}

func (m *member) tally(h header) {
	switch {
	case h.empty():
	case h.numeric() && len(h.shape) == 2 && (m.shape == nil || slices.Equal(h.shape, m.shape)):
		m.shape = h.shape
		m.matrices++
	default:
		m.mixed = true
	}
}

// prepare starts a stack if m is matrices of one shape. Up to half may be empty, as
// rejected trials are; more would let a small file take much memory.
func (m *member) prepare(count int, budget *array.Budget) (err error) {
	if m.mixed || m.matrices < 2 || 2*m.matrices < count {
		return nil
	}
	m.stack, err = array.NewStack(m.whole, count, m.shape)
	m.stack.Origin = func(index int) string { return strconv.Quote(m.path(index)) }
	m.arrays = []*array.Array{m.stack.Array}
	return cmp.Or(err, budget.Take((count-m.matrices)*m.shape[0]*m.shape[1])) // the empty ones are filled in
}

// add takes the arrays of the next element.
func (m *member) add(found []*array.Array) error {
	switch {
	case m.stack == nil:
		m.arrays = append(m.arrays, found...)
		return nil
	case len(found) == 0 || slices.Contains(found[0].Shape, 0):
		return m.stack.AddMissing()
	}
	return m.stack.Add(found[0])
}
