// Package matfile reads the numeric arrays of MATLAB's level 5 MAT-files, which
// save writes with -v6 and -v7.
//
// Arrays inside cells and structs are named as MATLAB would index them:
// "runs{2}.covs". Matrices of one size that fill a cell, or one field of a
// struct array, come back as one stack, in which an empty element is all NaN.
package matfile

import (
	"bufio"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// HeaderSize is how much of a file [Is] needs.
const HeaderSize = 128

// Is reports whether a file that begins so is a MAT-file. The header is free text
// up to its last four bytes: the version, then "MI" as a 16-bit number.
func Is(beginning string) bool {
	if len(beginning) < HeaderSize {
		return strings.HasPrefix(beginning, "MATLAB 5") // cut short
	}
	tail := beginning[HeaderSize-4 : HeaderSize]
	return tail[0] == 0 && tail[2:] == "IM" || tail[1] == 0 && tail[2:] == "MI"
}

// IsVersion4 reports whether a file begins like a level 4 MAT-file, which is not read:
// with five 32-bit numbers, for a type, two lengths, a flag and the length of a name.
func IsVersion4(beginning string) bool {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		var h struct{ Type, Rows, Columns, Complex, NameLength uint32 }
		_, err := binary.Decode([]byte(beginning), order, &h)
		if err == nil && h.Type < 5000 && h.Complex <= 1 && h.NameLength > 1 && h.NameLength <= 64 {
			return true
		}
	}
	return false
}

const (
	version5  = 0x0100
	version73 = 0x0200
)

// Read returns the numeric arrays of a MAT-file. Text, logical and sparse arrays
// and objects are skipped.
func Read(file array.File, budget *array.Budget) ([]*array.Array, error) {
	order, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	var arrays []*array.Array
	p := parser{budget: budget, fileSize: file.Size()}
	for rest := (element{source: file, start: HeaderSize, end: file.Size(), order: order}); rest.size() > 0; {
		stored, err := rest.next()
		if err != nil {
			return nil, err
		}
		found, err := p.variable(stored)
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, found...)
	}
	return arrays, nil
}

func readHeader(file array.File) (binary.ByteOrder, error) {
	var tail [4]byte
	if n, _ := file.ReadAt(tail[:], HeaderSize-int64(len(tail))); n < len(tail) {
		return nil, damaged("no header")
	}
	var order binary.ByteOrder = binary.LittleEndian
	if string(tail[2:]) == "MI" {
		order = binary.BigEndian
	}
	switch order.Uint16(tail[:]) {
	case version5:
		return order, nil
	case version73:
		return nil, errors.New("is a MATLAB v7.3 (HDF5) file; save it again with save(..., '-v7')")
	}
	return nil, damaged("unknown version")
}

// variable returns the arrays of one variable. It brings the variable into
// memory, where its many small parts are quick to read.
func (p *parser) variable(stored element) ([]*array.Array, error) {
	e, source := element{dataType: stored.dataType, end: stored.size(), order: stored.order}, io.Reader(stored.reader())
	if stored.dataType == typeCompressed {
		inflated, err := zlib.NewReader(bufio.NewReaderSize(source, int(min(stored.size(), 1<<16))))
		if err != nil {
			return nil, damaged(err)
		}
		var tag [tagSize]byte
		if _, err := io.ReadFull(inflated, tag[:]); err != nil {
			return nil, damaged(err)
		}
		e.dataType, e.end = e.order.Uint32(tag[:]), int64(e.order.Uint32(tag[4:]))
		if err := p.budget.Inflate(e.end, p.fileSize); err != nil {
			return nil, err
		}
		// Reading past the claimed end, and any padding, makes zlib verify its checksum.
		source = io.LimitReader(inflated, e.end+tagSize)
	}
	p.contents = array.NewStream(source)
	e.source = p.contents
	arrays, err := p.matrix(e, "", 0)
	if errors.Is(err, array.ErrTooLarge) {
		return nil, err
	}
	// Some writers never end their zlib stream. The variable is whole all the same.
	switch size, readErr := p.contents.Size(), p.contents.Err(); {
	case readErr != nil && !errors.Is(readErr, io.ErrUnexpectedEOF):
		return nil, damaged(readErr)
	case size < e.end || size == e.end+tagSize:
		return nil, damaged("a variable is not of the size that it claims")
	}
	return arrays, err
}
