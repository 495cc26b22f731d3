package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// FromEuclidean sets dst to the Riemannian gradient at x of a function whose partial
// derivatives in the entries of the matrix X are g. That is X sym(g) X, or Lᵀ sym(g) L in the frame.
func (s SPD) FromEuclidean(dst, x []float64, g mat.Matrix) {
	var framed, twice mat.Dense
	l := s.lower(x)
	framed.Product(l.T(), g, l)
	twice.Add(&framed, framed.T())
	s.pack(dst, &twice, math.Sqrt2)
	floats.Scale(0.5, dst)
}

// FromEuclidean sets dst to the Riemannian gradient at x of a function whose partial
// derivatives are g. That is g (1-|x|²)²/4, or g (1-|x|²)/2 in the frame.
func (Poincare) FromEuclidean(dst, x, g []float64) { floats.ScaleTo(dst, room(x)/2, g) }
