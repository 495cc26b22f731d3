package matfile

import (
	"encoding/binary"
	"fmt"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// Bounds on what a file can make the parser do.
const (
	maxDepth      = 32
	maxArrays     = 2_000_000
	maxRank       = 32
	maxNameBytes  = 2048 // MATLAB's own limit
	maxFieldBytes = 1 << 20
)

// The classes of arrays, and their flags.
const (
	classCell   = 1
	classStruct = 2
	classDouble = 6
	classSingle = 7
	classUint64 = 15

	flagLogical = 0x200
	flagComplex = 0x800
)

type parser struct {
	budget   *array.Budget
	fileSize int64
	arrays   int           // seen so far
	contents *array.Stream // of the variable being parsed
}

// A header is how an array begins.
type header struct {
	flags int
	shape []int // nil for a class that is skipped
	count int   // of elements
	name  string
}

func (h header) class() int { return h.flags & 0xff }

func (h header) numeric() bool {
	return h.class() >= classDouble && h.class() <= classUint64 && h.flags&flagLogical == 0
}

// empty reports whether the array is [], which may be stored without any header.
func (h header) empty() bool { return h.flags == 0 || h.numeric() && h.count == 0 }

// nextHeader takes the header off an array.
func (e *element) nextHeader() (h header, err error) {
	if e.dataType != typeMatrix {
		return h, damaged("an array is missing")
	}
	if e.size() == 0 {
		return h, nil
	}
	flags, err := e.nextInts(2)
	if err != nil {
		return h, err
	}
	h.flags = flags[0]
	if !h.numeric() && h.class() != classCell && h.class() != classStruct {
		return h, nil
	}
	if h.shape, err = e.nextInts(maxRank); err != nil {
		return h, err
	}
	if h.count, err = array.Count(h.shape); err != nil {
		return h, err
	}
	name, err := e.nextBytes(maxNameBytes)
	h.name = string(name)
	return h, err
}

// matrix returns the numeric arrays in e, which is called path. A variable has
// depth 0 and brings its own name.
func (p *parser) matrix(e element, path string, depth int) ([]*array.Array, error) {
	p.arrays++
	switch {
	case depth > maxDepth || len(path) > maxNameBytes:
		return nil, fmt.Errorf("nests cells and structs past the limit of %d levels; save the data as a variable of its own", maxDepth)
	case p.arrays > maxArrays:
		return nil, fmt.Errorf("holds more than the limit of %d arrays; save one stack, with cat(3, c{:})", maxArrays)
	}
	h, err := e.nextHeader()
	if err != nil || h.shape == nil {
		return nil, err
	}
	if depth == 0 {
		path = h.name
	}
	switch {
	case path == "": // MATLAB's own record of the file's objects
		return nil, nil
	case h.class() == classCell:
		return p.container(e, h.count, depth, []member{{whole: path, prefix: path + "{", suffix: "}"}})
	case h.class() == classStruct:
		fields, err := e.nextFields(path, h.count)
		if err != nil {
			return nil, err
		}
		return p.container(e, h.count, depth, fields)
	}
	if err := p.budget.Take(h.count); err != nil {
		return nil, err
	}
	a := &array.Array{Name: path, Shape: h.shape, ColumnMajor: true, Precision: array.Float64.Precision()}
	if h.class() == classSingle {
		a.Precision = array.Float32.Precision()
	}
	if h.flags&flagComplex != 0 {
		a.Refusal = array.ErrComplex
	}
	return []*array.Array{a}, e.nextNumbers(a, h.count)
}

// nextNumbers sets the data of a. MATLAB stores them in the smallest type that
// holds them, whatever the class.
func (e *element) nextNumbers(a *array.Array, count int) error {
	data, err := e.next()
	if err != nil {
		return err
	}
	number, ok := numberTypes[data.dataType]
	if !ok || data.size() != int64(count)*int64(number.Size) {
		return damaged("an array's numbers do not match its shape")
	}
	number.BigEndian = e.order == binary.BigEndian
	a.Type, a.Data = number, data.reader()
	return nil
}
