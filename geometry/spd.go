package geometry

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry/internal/kernel"
)

// SPD is the symmetric positive definite Dim x Dim matrices under the
// affine-invariant metric <U,V>_X = tr(U X⁻¹ V X⁻¹).
//
// The point X = L Lᵀ is held as its Cholesky factor L, and the tangent vector V at
// X as L⁻¹ V L⁻ᵀ with its off-diagonal entries times √2. Both are lower triangles,
// packed by rows. No operation forms X, so none squares its condition number.
//
// The methods take one point at a time; see [NewBatch] for speed.
type SPD struct{ Dim int }

// ErrNotPositiveDefinite is returned for a matrix that has no Cholesky factor.
var ErrNotPositiveDefinite = errors.New("the matrix is not positive definite")

// Point returns the point that stands for the matrix a.
func (s SPD) Point(a mat.Symmetric) ([]float64, error) {
	if d := a.SymmetricDim(); d != s.Dim {
		return nil, fmt.Errorf("the matrix is %d x %d, not %d x %d", d, d, s.Dim, s.Dim)
	}
	p := make([]float64, s.Size())
	s.pack(p, a, 1)
	if !s.Factor(p) {
		return nil, ErrNotPositiveDefinite
	}
	return p, nil
}

// Factor turns a matrix's lower triangle, packed by rows, into its point, in place.
// It reports false, and leaves p undefined, if the matrix is not positive definite.
func (s SPD) Factor(p []float64) bool { return kernel.Cholesky(p, s.Dim) }

// Matrix returns the matrix that the point p stands for.
func (s SPD) Matrix(p []float64) *mat.SymDense {
	var x mat.SymDense
	x.SymOuterK(1, s.lower(p))
	return &x
}

// Size is Dim (Dim + 1) / 2.
func (s SPD) Size() int { return s.Dim * (s.Dim + 1) / 2 }

// Origin is the identity matrix.
func (s SPD) Origin(dst []float64) {
	s.pack(dst, mat.NewDiagDense(s.Dim, slices.Repeat([]float64{1}, s.Dim)), 1)
}

// Exp is L exp(L⁻¹ V L⁻ᵀ) Lᵀ.
func (s SPD) Exp(dst, x, v []float64) { s.single(func(b *spdBatch) { b.Exps(dst, x, v) }) }

// Retract is X + V + V X⁻¹ V / 2.
func (s SPD) Retract(dst, x, v []float64) { s.single(func(b *spdBatch) { b.Retracts(dst, x, v) }) }

// Log is L log(L⁻¹ Y L⁻ᵀ) Lᵀ.
func (s SPD) Log(dst, x, y []float64) { s.single(func(b *spdBatch) { b.Logs(dst, x, y) }) }

// Distance is the Frobenius norm of log(L⁻¹ Y L⁻ᵀ).
func (s SPD) Distance(x, y []float64) float64 {
	var squared [1]float64
	s.single(func(b *spdBatch) { b.SquaredDistances(squared[:], x, y) })
	return math.Sqrt(squared[0])
}

// singles holds batches of width 1 between calls, because making one costs more than a small operation.
var singles sync.Pool

// single calls do with a batch for one point at a time.
func (s SPD) single(do func(*spdBatch)) {
	b, _ := singles.Get().(*spdBatch)
	switch {
	case b != nil && b.block.Dim == s.Dim:
	case kernel.Best == kernel.Portable || s.Dim < 16: // too small to repay unpacking
		b = newSPDBatch(kernel.Portable.NewBlock(s.Dim))
	default:
		b = newSPDBatch(kernel.Best.NewRowwiseBlock(s.Dim))
	}
	do(b)
	singles.Put(b)
}

// Transport is E V Eᵀ with E = (Y X⁻¹)^½.
func (s SPD) Transport(dst, x, y, v []float64) {
	s.single(func(b *spdBatch) { b.Transports(dst, x, y, v) })
}

// Curvature is -1/2.
func (SPD) Curvature() float64 { return -0.5 }

// Middle is an arithmetic mean, which is well conditioned relative to each of the
// matrices. They are brought to one scale first, so that the largest does not decide it.
func (s SPD) Middle(dst, points []float64) {
	var logScale float64
	sum, scaled := mat.NewSymDense(s.Dim, nil), make([]float64, s.Size())
	share := float64(s.Size()) / float64(len(points))
	for p := range slices.Chunk(points, s.Size()) {
		logScale += share * math.Log(p[0])
		floats.ScaleTo(scaled, 1/p[0], p)
		sum.SymRankK(sum, share, s.lower(scaled))
	}
	s.pack(scaled, sum, 1)
	if s.Factor(scaled) {
		floats.ScaleTo(dst, math.Exp(logScale), scaled)
	} else {
		copy(dst, points)
	}
}

// Spread is the largest eigenvalue of L⁻¹ V L⁻ᵀ less the smallest.
func (s SPD) Spread(v []float64) float64 {
	least, greatest := extremeEigenvalues(s.tangent(v))
	return greatest - least
}

// MeanSpread is Spread for the mean of the Hessians that belong to each of vs, or more.
//
// If V has the eigenvalues λ, its Hessian multiplies entry jk of W, in V's eigenbasis, by
// m coth m. That is concave in m² = (λj - λk)²/4 ≤ (λj² + λk²)/2, and that bound, weighted
// by the squares of the entries, sums to tr(V²W²). So by Jensen's inequality the mean Hessian
// is at most m coth m where m² is the largest eigenvalue of the mean of V². A multiple of I
// in V changes no Hessian, so it is taken out first.
func (s SPD) MeanSpread(vs iter.Seq[[]float64]) float64 {
	sum, traceless, count := mat.NewSymDense(s.Dim, nil), mat.NewDense(s.Dim, s.Dim, nil), 0.0
	for v := range vs {
		traceless.Copy(s.tangent(v))
		shift := mat.Trace(traceless) / float64(s.Dim)
		for i := range s.Dim {
			traceless.RawRowView(i)[i] -= shift
		}
		sum.SymRankK(sum, 1, traceless)
		count++
	}
	_, greatest := extremeEigenvalues(sum)
	return 2 * math.Sqrt(greatest/count)
}

func extremeEigenvalues(a mat.Symmetric) (least, greatest float64) {
	var eigen mat.EigenSym
	if !eigen.Factorize(a, false) {
		return math.NaN(), math.NaN()
	}
	values := eigen.RawValues()
	return values[0], values[len(values)-1]
}

// pack writes a's lower triangle by rows, with a weight on the off-diagonal entries.
func (s SPD) pack(dst []float64, a mat.Matrix, weight float64) {
	for i := range s.Dim {
		for j := range i {
			dst[j] = weight * a.At(i, j)
		}
		dst[i] = a.At(i, i)
		dst = dst[i+1:]
	}
}

// lower unpacks a lower triangular matrix.
func (s SPD) lower(p []float64) *mat.Dense {
	l := mat.NewDense(s.Dim, s.Dim, nil)
	for i := range s.Dim {
		p = p[copy(l.RawRowView(i), p[:i+1]):]
	}
	return l
}

// tangent returns the matrix L⁻¹ V L⁻ᵀ that has the coordinates v.
func (s SPD) tangent(v []float64) *mat.SymDense {
	m := mat.NewSymDense(s.Dim, nil)
	for i := range s.Dim {
		for j := range i {
			m.SetSym(i, j, v[j]/math.Sqrt2)
		}
		m.SetSym(i, i, v[i])
		v = v[i+1:]
	}
	return m
}
