package dataset

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A matrixChecker judges a matrix A by its correlation matrix C = S^-1 A S^-1,
// where S^2 is the diagonal of A, so that no verdict depends on any channel's units.
type matrixChecker struct {
	dim       int
	labels    []string
	shrink    float64
	precision array.Precision // as stored

	// pack sets these, for the matrix in hand.
	tolerance
	scale []float64 // the diagonal of S

	column []float64
}

func (c *matrixChecker) accept(dst, a []float64) bool {
	if i, _ := c.pack(dst, a); i >= 0 || !(geometry.SPD{Dim: c.dim}).Factor(dst) {
		return false
	}
	if c.clearlyRegular(dst) {
		return true
	}
	spectrum := c.spectrum(a)
	return spectrum[0] > c.noise(floats.Max(spectrum))
}

// pack writes the lower triangle of a's symmetric part, shrunk, into dst.
// It returns an entry at which a is not symmetric, or -1, -1.
func (c *matrixChecker) pack(dst, a []float64) (row, column int) {
	c.tolerance = newTolerance(c.dim, precisionOf(a, c.precision))
	d, keep, ridge := c.dim, 1-c.shrink, 0.0
	if c.shrink > 0 {
		for i := range d {
			ridge += a[i*d+i] * (c.shrink / float64(d))
		}
	}
	row, column = -1, -1
	for i := range d {
		diagonal := keep*a[i*d+i] + ridge
		c.scale[i] = math.Sqrt(math.Abs(diagonal))
		out := dst[packed(i, 0):][:i+1]
		for j, below := range a[i*d:][:i] {
			gap := a[j*d+i] - below
			if math.Abs(gap) > c.asymmetry*c.scale[i]*c.scale[j] && row < 0 {
				row, column = j, i
			}
			out[j] = keep * (below + gap/2)
		}
		out[i] = diagonal
	}
	return row, column
}

// clearlyRegular reports whether the Cholesky factor l proves that the smallest
// eigenvalue of C is above noise. This spares nearly every matrix an
// eigendecomposition.
func (c *matrixChecker) clearlyRegular(l []float64) bool {
	// The eigenvalues of C add up to d. So the largest is at most d, and by the
	// AM-GM inequality all but the smallest multiply to less than e.
	noise := c.noise(float64(c.dim))
	rootDet := 1.0
	for i, scale := range c.scale {
		rootDet *= l[packed(i, i)] / scale
	}
	if rootDet*rootDet > math.E*noise {
		return true
	}
	// The smallest eigenvalue is at least 1/tr(C^-1), and tr(C^-1) = |L^-1 S|^2.
	trace := 0.0
	for j, scale := range c.scale {
		x := c.column[:c.dim-j]
		x[0] = scale / l[packed(j, j)]
		for k := 1; k < len(x); k++ {
			row := l[packed(j+k, j):][:k+1]
			x[k] = -floats.Dot(row[:k], x[:k]) / row[k]
		}
		trace += floats.Dot(x, x)
	}
	return trace*noise < 1
}

// spectrum returns the eigenvalues of C in ascending order.
func (c *matrixChecker) spectrum(a []float64) []float64 {
	triangle := make([]float64, packed(c.dim, 0))
	c.pack(triangle, a)
	correlation := mat.NewSymDense(c.dim, nil)
	for i := range c.dim {
		for j := range i + 1 {
			if v := triangle[packed(i, j)]; v != 0 {
				// Any correlation beyond 1 makes C indefinite, so one that overflows can be cut.
				correlation.SetSym(i, j, max(-2, min(2, v/c.scale[i]/c.scale[j])))
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(correlation, false) {
		return []float64{math.NaN()}
	}
	return eigen.Values(nil)
}
