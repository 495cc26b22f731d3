package dataset

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// The binary form is binaryMagic, a line of JSON, the points as little-endian
// float64, and the CRC-32 of all that.
const binaryMagic = "critbatch data set 1\n"

// maxHeaderSize has room for all the paths that a command line can hold.
const maxHeaderSize = 16 << 20

type binaryHeader struct {
	Name   string   `json:"name"`
	Kind   string   `json:"kind"`
	Dim    int      `json:"dim"`
	Notes  []string `json:"notes,omitempty"`
	Source Source   `json:"source,omitzero"`
}

func (s *Set) header() []byte {
	line, _ := json.Marshal(binaryHeader{s.Name, s.Kind, s.Dim, s.Notes, s.Source}) // Valid options always marshal.
	return fmt.Appendf(nil, "%s%s\n", binaryMagic, line)
}

// BinarySize returns the number of bytes that [Set.WriteTo] writes.
func (s *Set) BinarySize() int64 { return int64(len(s.header())) + 8*int64(len(s.Points)) + crc32.Size }

// WriteTo writes s in a stable, checksummed form that keeps every bit of its
// points, a small piece at a time. [Decode] and [Read] take it back.
func (s *Set) WriteTo(w io.Writer) (written int64, err error) {
	var sum uint32
	write := func(raw []byte) {
		if err == nil {
			var n int
			n, err = w.Write(raw)
			written, sum = written+int64(n), crc32.Update(sum, crc32.IEEETable, raw)
		}
	}
	write(s.header())
	s.eachChunk(write)
	write(binary.LittleEndian.AppendUint32(nil, sum))
	return written, err
}

// eachChunk passes the points to write as little-endian float64.
func (s *Set) eachChunk(write func(raw []byte)) {
	var raw []byte
	for values := range slices.Chunk(s.Points, chunkNumbers) {
		raw = array.AppendFloats(raw[:0], values)
		write(raw)
	}
}

// MarshalBinary returns what [Set.WriteTo] writes.
func (s *Set) MarshalBinary() ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, s.BinarySize()))
	_, err := s.WriteTo(data)
	return data.Bytes(), err
}

// UnmarshalBinary replaces s by the set in data, which it does not trust.
func (s *Set) UnmarshalBinary(data []byte) error {
	set, err := Decode(bytes.NewReader(data), int64(len(data)))
	if err == nil {
		*s = *set
	}
	return err
}

// Decode reads the size bytes that [Set.WriteTo] wrote, and holds nothing but the
// set. Damage satisfies [invalid.Is]; an error from r is returned as it is.
func Decode(r io.Reader, size int64) (*Set, error) {
	return decode(r, size, array.NewBudget(array.MaxNumbers))
}

func damaged(reason any) error {
	return invalid.Errorf("the encoded data set is damaged (%v); load it again from its file", reason)
}

func decode(r io.Reader, size int64, budget *array.Budget) (_ *Set, err error) {
	defer func() {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = damaged("cut short")
		}
	}()
	sum := crc32.NewIEEE()
	front := &io.LimitedReader{R: io.TeeReader(io.LimitReader(r, size-crc32.Size), sum), N: maxHeaderSize}
	body := bufio.NewReader(front)
	set, headerSize, err := decodeHeader(body)
	if err != nil {
		return nil, err
	}
	front.N = size
	rest, pointSize := size-headerSize-crc32.Size, set.Manifold().Size()
	if rest == 0 || rest%int64(8*pointSize) != 0 {
		return nil, damaged("wrong length")
	}
	if err := budget.Take(int(min(rest/8, math.MaxInt32))); err != nil {
		return nil, err
	}
	set.Points = make([]float64, rest/8)
	raw := make([]byte, min(rest, 8*chunkNumbers))
	for values := range slices.Chunk(set.Points, chunkNumbers) {
		if _, err := io.ReadFull(body, raw[:8*len(values)]); err != nil {
			return nil, err
		}
		array.Float64.Decode(values, 1, raw[:8*len(values)])
	}
	if _, err := io.ReadFull(r, raw[:crc32.Size]); err != nil {
		return nil, err
	}
	if sum.Sum32() != binary.LittleEndian.Uint32(raw) {
		return nil, damaged("wrong checksum")
	}
	for point := range slices.Chunk(set.Points, pointSize) {
		if !set.kind().admits(set.Dim, point) {
			return nil, damaged("a point is off the manifold")
		}
	}
	return set, nil
}

// decodeHeader returns a set without its points, and the bytes that it took.
func decodeHeader(r *bufio.Reader) (*Set, int64, error) {
	magic, err := r.ReadString('\n')
	if err != nil {
		return nil, 0, err
	}
	line, err := r.ReadBytes('\n')
	if err != nil {
		return nil, 0, err
	}
	var h binaryHeader
	if magic != binaryMagic || json.Unmarshal(line, &h) != nil || h.Source.Validate() != nil {
		return nil, 0, damaged("unknown format")
	}
	if k := kindOf(h.Kind); k == nil || checkDim(k, h.Dim) != nil {
		return nil, 0, damaged("unknown manifold")
	}
	return &Set{Name: h.Name, Kind: h.Kind, Dim: h.Dim, Notes: h.Notes, Source: h.Source}, int64(len(magic) + len(line)), nil
}
