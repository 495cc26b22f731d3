package dataset

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// The binary form is binaryMagic, a line of JSON, the points as little-endian
// float64, and the CRC-32 of all that.
const binaryMagic = "critbatch data set 1\n"

type binaryHeader struct {
	Name  string   `json:"name"`
	Kind  string   `json:"kind"`
	Dim   int      `json:"dim"`
	Notes []string `json:"notes,omitempty"`
}

// MarshalBinary returns s in a stable, checksummed form that keeps every bit of
// its points. [Read] and [Set.UnmarshalBinary] take it back.
func (s *Set) MarshalBinary() ([]byte, error) {
	header, err := json.Marshal(binaryHeader{s.Name, s.Kind, s.Dim, s.Notes})
	if err != nil {
		return nil, err
	}
	data := fmt.Appendf(nil, "%s%s\n", binaryMagic, header)
	data = array.AppendFloats(slices.Grow(data, 8*len(s.Points)+crc32.Size), s.Points)
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), nil
}

// UnmarshalBinary replaces s by the set in data, which it does not trust.
func (s *Set) UnmarshalBinary(data []byte) error {
	set, err := decodeBinary(data)
	if err != nil {
		return invalid.Errorf("the encoded data set is damaged (%w); load it again from its file", err)
	}
	*s = *set
	return nil
}

func decodeBinary(data []byte) (*Set, error) {
	end := len(data) - crc32.Size
	if end < len(binaryMagic) || !bytes.HasPrefix(data, []byte(binaryMagic)) {
		return nil, errors.New("unknown format")
	}
	if crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errors.New("wrong checksum")
	}
	line, raw, _ := bytes.Cut(data[len(binaryMagic):end], []byte("\n"))
	var header binaryHeader
	if err := json.Unmarshal(line, &header); err != nil {
		return nil, err
	}
	if header.Kind != SPD && header.Kind != Poincare || checkDim(header.Kind, header.Dim) != nil {
		return nil, errors.New("unknown manifold")
	}
	set := &Set{Name: header.Name, Kind: header.Kind, Dim: header.Dim, Notes: header.Notes}
	size := set.Manifold().Size()
	if len(raw) == 0 || len(raw)%(8*size) != 0 {
		return nil, errors.New("wrong length")
	}
	set.Points = make([]float64, len(raw)/8)
	array.Float64.Decode(set.Points, 1, raw)
	for point := range slices.Chunk(set.Points, size) {
		if !set.admits(point) {
			return nil, errors.New("a point is off the manifold")
		}
	}
	return set, nil
}

// admits reports whether p holds the coordinates of a point of s's manifold.
func (s *Set) admits(p []float64) bool {
	if slices.ContainsFunc(p, notFinite) {
		return false
	}
	if s.Kind == Poincare {
		return geometry.Poincare{Dim: s.Dim}.Contains(p)
	}
	for i := range s.Dim {
		if p[packed(i, i)] <= 0 {
			return false
		}
	}
	return true
}

func notFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }
