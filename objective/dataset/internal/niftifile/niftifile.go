// Package niftifile reads volumes of tensors from NIfTI-1 files.
package niftifile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

const (
	headerSize      = 348
	version2Size    = 540
	intentSymmetric = 1005 // the fifth axis holds a lower triangle, row by row
	tensorEntries   = 6
)

// header has the fields of nifti_1_header that say what the numbers are.
type header struct {
	_                        [40]byte
	Rank                     int16
	Lengths                  [7]int16
	_                        [12]byte
	Intent, DataType         int16
	_                        [36]byte
	Offset, Slope, Intercept float32
	_                        [224]byte
	Magic                    [4]byte
}

var numberTypes = map[int16]array.Type{
	2:    {Kind: array.Unsigned, Size: 1},
	4:    {Kind: array.Signed, Size: 2},
	8:    {Kind: array.Signed, Size: 4},
	16:   array.Float32,
	64:   array.Float64,
	256:  {Kind: array.Signed, Size: 1},
	512:  {Kind: array.Unsigned, Size: 2},
	768:  {Kind: array.Unsigned, Size: 4},
	1024: {Kind: array.Signed, Size: 8},
	1280: {Kind: array.Unsigned, Size: 8},
}

// Is reports whether a file that begins so is NIfTI, of either version.
func Is(beginning string) bool {
	_, size := byteOrder(beginning)
	return size != 0
}

// byteOrder goes by the header's size, with which a file begins.
func byteOrder(beginning string) (_ binary.ByteOrder, size uint32) {
	var word [4]byte
	if copy(word[:], beginning) == len(word) {
		for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
			if size = order.Uint32(word[:]); size == headerSize || size == version2Size {
				return order, size
			}
		}
	}
	return nil, 0
}

// Read returns the volume as X x Y x Z x entries.
func Read(file array.File, budget *array.Budget) ([]*array.Array, error) {
	var raw [headerSize]byte
	if n, _ := file.ReadAt(raw[:], 0); n < len(raw) {
		return nil, array.Damaged("NIfTI", "no header")
	}
	order, size := byteOrder(string(raw[:4]))
	if size != headerSize {
		return nil, errors.New("is a NIfTI-2 file; save it as NIfTI-1")
	}
	var h header
	if _, err := binary.Decode(raw[:], order, &h); err != nil {
		return nil, array.Damaged("NIfTI", err)
	}
	a, err := h.array()
	if err != nil {
		return nil, err
	}
	a.Type.BigEndian = order == binary.BigEndian
	count, err := budget.TakeShape(a.Shape)
	if err != nil {
		return nil, err
	}
	start, length := max(int64(h.Offset), headerSize+4), int64(count)*int64(a.Type.Size)
	if !(h.Offset >= 0 && h.Offset <= math.MaxInt32) || start+length > file.Size() {
		return nil, array.Damaged("NIfTI", "the voxels are not all there")
	}
	a.Data = io.NewSectionReader(file, start, length)
	return []*array.Array{a}, nil
}

// array returns an array without its data.
func (h header) array() (*array.Array, error) {
	number, supported := numberTypes[h.DataType]
	switch {
	case string(h.Magic[:]) != "n+1\x00":
		return nil, errors.New("is the header of an Analyze or NIfTI pair (.hdr and .img); save the volume as one .nii file")
	case h.Rank < 1 || int(h.Rank) > len(h.Lengths):
		return nil, array.Damaged("NIfTI", "an impossible number of axes")
	case !supported:
		return nil, fmt.Errorf("is a NIfTI file of data type %d; save it as float32", h.DataType)
	}
	shape := make([]int, h.Rank)
	for i := range shape {
		shape[i] = int(h.Lengths[i])
	}
	for len(shape) > 4 && shape[len(shape)-1] == 1 {
		shape = shape[:len(shape)-1]
	}
	if len(shape) == 5 && shape[3] == 1 {
		shape = append(shape[:3], shape[4])
	}
	a := &array.Array{Shape: shape, ColumnMajor: true, Type: number, Precision: number.Precision(), Masked: true}
	switch {
	case len(shape) == 4 && h.Intent == intentSymmetric:
		a.Layouts = []string{"lower"}
	case len(shape) == 4 && shape[3] == tensorEntries:
		a.Layouts = []string{"upper", "lower", "diagonal-first"} // FSL, dipy and MRtrix: the header does not say which
	default:
		return nil, fmt.Errorf("is a NIfTI image of %s, and a volume of tensors is X x Y x Z x 6 or X x Y x Z x 1 x 6; "+
			"fit tensors first, as with dtifit --save_tensor or dwi2tensor", array.Describe(shape))
	}
	if slope := float64(h.Slope); !math.IsNaN(slope) && !math.IsInf(slope, 0) && !math.IsNaN(float64(h.Intercept)) {
		a.Scale = array.Scale{Slope: slope, Intercept: float64(h.Intercept)}
	}
	a.Origin = func(index int) string {
		return fmt.Sprintf("voxel %d %d %d", index%shape[0], index/shape[0]%shape[1], index/shape[0]/shape[1])
	}
	return a, nil
}
