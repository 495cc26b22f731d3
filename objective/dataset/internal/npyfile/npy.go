// Package npyfile reads NumPy's .npy and .npz files.
package npyfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// Magic is how a .npy file begins.
const Magic = "\x93NUMPY"

var (
	errHeader = errors.New("has a damaged .npy header; save it again with numpy.save")

	numberType = regexp.MustCompile(`^'([<>|=])([a-z])(\d+)'$`)
	descrKey   = regexp.MustCompile(`'descr'\s*:\s*('[^']*'|\[.*\])`)
	orderKey   = regexp.MustCompile(`'fortran_order'\s*:\s*(True|False)`)
	shapeKey   = regexp.MustCompile(`'shape'\s*:\s*\(([^)]*)\)`)
)

// Read returns the array of a .npy file. Only the header is read.
func Read(file array.File, budget *array.Budget) ([]*array.Array, error) {
	dictionary, start, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	a, err := parseHeader(dictionary)
	if err != nil {
		return nil, err
	}
	count, err := budget.TakeShape(a.Shape)
	if err != nil {
		return nil, err
	}
	claimed, held := int64(count)*int64(a.Type.Size), file.Size()-start
	if claimed > held {
		return nil, fmt.Errorf("is cut short: an array of shape %s takes %d bytes, and %d are there; copy or save it again",
			array.Describe(a.Shape), claimed, held)
	}
	if claimed < held && a.Refusal == nil {
		// Saving to one open file in a loop does this. The rest would be lost unseen.
		return nil, fmt.Errorf("has %d more bytes after its array of shape %s; save all the data as one array, with numpy.stack",
			held-claimed, array.Describe(a.Shape))
	}
	a.Data = io.NewSectionReader(file, start, held)
	return []*array.Array{a}, nil
}

func parseType(descr string) (array.Type, error) {
	if match := numberType.FindStringSubmatch(descr); match != nil {
		size, _ := strconv.Atoi(match[3]) // a size out of range is unsupported like any other
		t := array.Type{Kind: array.Kind(match[2][0]), Size: size, BigEndian: match[1] == ">"}
		if t.Supported() {
			return t, nil
		}
		if t.Kind == 'c' {
			return array.Type{}, array.ErrComplex
		}
	}
	return array.Type{}, fmt.Errorf("has the dtype %.40s; save it as float64, with numpy.stack(x).astype(float)", descr)
}

// readHeader returns the header's dictionary and the offset of the data.
func readHeader(file array.File) (dictionary string, start int64, err error) {
	var prefix [12]byte
	if _, err := file.ReadAt(prefix[:], 0); err != nil || string(prefix[:len(Magic)]) != Magic {
		return "", 0, errHeader
	}
	start, length := 12, binary.LittleEndian.Uint32(prefix[8:])
	if prefix[6] == 1 {
		start, length = 10, length&0xffff
	}
	if length > 0xffff {
		return "", 0, errHeader
	}
	text := make([]byte, length)
	if n, _ := file.ReadAt(text, start); n < len(text) {
		return "", 0, errHeader
	}
	return string(text), start + int64(length), nil
}

// parseHeader returns an array without its data. The dictionary is any Python
// literal; npyio knows only NumPy's own spelling, and misreads others' shapes.
func parseHeader(dictionary string) (*array.Array, error) {
	dictionary = strings.ReplaceAll(dictionary, `"`, "'")
	descr, order, shape := descrKey.FindStringSubmatch(dictionary), orderKey.FindStringSubmatch(dictionary), shapeKey.FindStringSubmatch(dictionary)
	if descr == nil || order == nil || shape == nil {
		return nil, errHeader
	}
	a := &array.Array{ColumnMajor: order[1] == "True"}
	for field := range strings.FieldsSeq(strings.ReplaceAll(shape[1], ",", " ")) {
		length, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 marks long integers
		if err != nil {
			return nil, errHeader
		}
		a.Shape = append(a.Shape, length)
	}
	a.Type, a.Refusal = parseType(descr[1])
	a.Precision = a.Type.Precision()
	return a, nil
}
