package matfile

import (
	"encoding/binary"
	"io"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// The data types of elements that are not plain numbers.
const (
	typeMatrix     = 14
	typeCompressed = 15
)

// numberTypes are the data types of elements that hold numbers.
var numberTypes = map[uint32]array.Type{
	1:  {Kind: array.Signed, Size: 1},
	2:  {Kind: array.Unsigned, Size: 1},
	3:  {Kind: array.Signed, Size: 2},
	4:  {Kind: array.Unsigned, Size: 2},
	5:  {Kind: array.Signed, Size: 4},
	6:  {Kind: array.Unsigned, Size: 4},
	7:  array.Float32,
	9:  array.Float64,
	12: {Kind: array.Signed, Size: 8},
	13: {Kind: array.Unsigned, Size: 8},
}

const tagSize = 8

// An element is a typed run of bytes. Some hold further elements, which next
// takes off the front.
type element struct {
	dataType   uint32
	source     io.ReaderAt
	start, end int64
	order      binary.ByteOrder
}

func (e *element) size() int64 { return e.end - e.start }

func (e *element) reader() *io.SectionReader { return io.NewSectionReader(e.source, e.start, e.size()) }

// next removes and returns the first element inside e.
func (e *element) next() (element, error) {
	var tag [tagSize]byte
	if e.size() < tagSize {
		return element{}, damaged("an element is missing")
	}
	if n, err := e.source.ReadAt(tag[:], e.start); n < tagSize {
		return element{}, err
	}
	inner := element{dataType: e.order.Uint32(tag[:]), source: e.source, order: e.order}
	if size := int64(inner.dataType >> 16); size > 0 {
		// Up to four bytes of data are packed into the tag itself.
		if size > 4 {
			return element{}, damaged("a small element is too long")
		}
		inner.dataType &= 0xffff
		inner.start, inner.end = e.start+4, e.start+4+size
		e.start += tagSize
		return inner, nil
	}
	inner.start = e.start + tagSize
	inner.end = inner.start + int64(e.order.Uint32(tag[4:]))
	if inner.end > e.end {
		return element{}, damaged("an element claims more bytes than there are")
	}
	e.start = inner.end
	if inner.dataType != typeCompressed {
		e.start = min(e.end, inner.end+(-inner.size()&7)) // padded to 8 bytes
	}
	return inner, nil
}

// nextBytes returns the contents of the next element, which is at most limit bytes.
func (e *element) nextBytes(limit int64) ([]byte, error) {
	inner, err := e.next()
	if err != nil {
		return nil, err
	}
	if inner.size() > limit {
		return nil, damaged("an array's header is too long")
	}
	data := make([]byte, inner.size())
	if n, err := e.source.ReadAt(data, inner.start); n < len(data) {
		return nil, err
	}
	return data, nil
}

// nextInts returns the next element's 32-bit integers: at least one, at most limit.
func (e *element) nextInts(limit int64) ([]int, error) {
	data, err := e.nextBytes(4 * limit)
	if err != nil {
		return nil, err
	}
	if len(data) < 4 {
		return nil, damaged("an array's header is too short")
	}
	ints := make([]int, len(data)/4)
	for i := range ints {
		ints[i] = int(int32(e.order.Uint32(data[4*i:])))
	}
	return ints, nil
}

func damaged(reason any) error { return array.Damaged(".mat", reason) }
