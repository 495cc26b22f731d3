// Package descriptor turns images into the region covariance descriptors of
// Sakai and Iiduka's experiment.
//
// An image is made grey, with levels I in [0, 1], and scaled to 128 x 128. One
// pixel of each 4 x 4 cell gives the vector
//
//	[I, |dI/du|, |dI/dv|, |d²I/du²|, |d²I/dv²|]
//
// by central differences, u running right and v down. The descriptor is the
// sample covariance of those 1,024 vectors.
package descriptor

import (
	"encoding/binary"
	"image"
	"math"

	"golang.org/x/image/draw"
	"gonum.org/v1/gonum/mat"
)

const (
	// Dim is the order of a descriptor.
	Dim = 5
	// Side is the width and height that images are scaled to.
	Side = 128

	cell    = 4
	samples = (Side / cell) * (Side / cell)
	// unit is a feature's value of 1. Counting in half levels keeps central
	// differences whole.
	unit = 2 * math.MaxUint16
)

// Of returns the descriptor of img. It is summed in integers, so it is the same
// on every machine, and exactly singular where a feature does not vary.
func Of(img image.Image) *mat.SymDense {
	grey := scaled(img)
	level := func(offset int) int64 { return int64(binary.BigEndian.Uint16(grey.Pix[offset:])) }

	var features [Dim][samples]int64
	for k := range samples {
		// The second pixel of the cell's second row has all its neighbours in the cell.
		u, v := cell*(k%(Side/cell))+1, cell*(k/(Side/cell))+1
		at := v*grey.Stride + 2*u
		centre := level(at)
		left, right := level(at-2), level(at+2)
		up, down := level(at-grey.Stride), level(at+grey.Stride)
		features[0][k] = 2 * centre
		features[1][k] = abs(right - left)
		features[2][k] = abs(down - up)
		features[3][k] = 2 * abs(right-2*centre+left)
		features[4][k] = 2 * abs(down-2*centre+up)
	}
	return covariance(&features)
}

func covariance(features *[Dim][samples]int64) *mat.SymDense {
	var sums [Dim]int64
	c := mat.NewSymDense(Dim, nil)
	for i := range features {
		for _, x := range &features[i] {
			sums[i] += x
		}
		for j := range i + 1 {
			// Features are below 2^18, so samples*products is below 2^56.
			var products int64
			for k, x := range &features[i] {
				products += x * features[j][k]
			}
			c.SetSym(i, j, float64(samples*products-sums[i]*sums[j])/(samples*(samples-1)*unit*unit))
		}
	}
	return c
}

func abs(x int64) int64 { return max(x, -x) }

// scaled returns img in grey, Side pixels each way.
func scaled(img image.Image) *image.Gray16 {
	if grey, ok := img.(*image.Gray16); ok && grey.Rect.Size() == image.Pt(Side, Side) {
		return grey
	}
	grey := image.NewGray16(image.Rect(0, 0, Side, Side))
	// BiLinear widens its kernel as it shrinks, so fine detail does not alias.
	draw.BiLinear.Scale(grey, grey.Rect, img, img.Bounds(), draw.Src, nil)
	return grey
}
