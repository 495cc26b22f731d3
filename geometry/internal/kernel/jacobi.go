package kernel

import (
	"math"
	"slices"
)

// jacobi finds the singular value decomposition UΣVᵀ of factors, in the lanes whose
// product with its transpose is too ill conditioned to be formed. Channels in very
// different units, seen from the identity, come this way.
//
// One-sided Jacobi turns the rows [factors | I] into [ΣVᵀ | Uᵀ]. It is several times slower
// than the rational function, but finds even the smallest singular value to its own precision.
func (b *Block) jacobi(factors Lanes) {
	d, width := b.Dim, b.Width
	if b.rows == nil {
		b.rows = b.alloc(2 * d * d)
	}
	clear(b.rows)
	for i := range d {
		rowI := b.rows[2*d*i*width:]
		copy(rowI, factors[i*(i+1)/2*width:][:(i+1)*width])
		for lane := range width {
			rowI[(d+i)*width+lane] = 1
		}
	}
	for sweeps, skew := 0, true; skew && sweeps < 40; sweeps++ {
		b.orthogonalize(b.rows, b.norm, d)
		skew = false
		for _, lane := range b.illConditioned {
			skew = skew || b.norm[lane] > 1e-22 // a sweep squares the cosines, once they are small
		}
	}
}

// jacobiFallback replaces the ill-conditioned lanes of dst by a sum over the singular
// triples of factors. addTerm adds one term, given σv and u. A lane that has left
// float64's range, as a diverged run's has, gets NaN and costs no decomposition.
func (b *Block) jacobiFallback(dst, factors []float64, addTerm func(sum, scaledV, u []float64)) {
	if len(b.illConditioned) == 0 {
		return
	}
	d, width := b.Dim, b.Width
	b.squaredNorm(b.norm, factors, triangular, d)
	b.illConditioned = slices.DeleteFunc(b.illConditioned, func(lane int) bool {
		inRange := b.norm[lane] <= math.MaxFloat64
		for i := 0; i < d && inRange; i++ {
			inRange = factors[i*(i+3)/2*width+lane] > 0
		}
		if !inRange {
			dst[lane] = math.NaN()
		}
		return !inRange
	})
	if len(b.illConditioned) == 0 {
		return
	}
	b.jacobi(factors)
	if b.terms == nil {
		b.terms = make([]float64, d*d)
	}
	triple, sum := b.work[:2*d], b.terms[:len(dst)/width]
	for _, lane := range b.illConditioned {
		clear(sum)
		for k := range d {
			for j := range triple {
				triple[j] = b.rows[(2*d*k+j)*width+lane]
			}
			addTerm(sum, triple[:d], triple[d:])
		}
		for e, value := range sum {
			dst[e*width+lane] = value
		}
	}
}

// logTerm is a term of the triangle of U log(Σ²) Uᵀ.
func logTerm(sum, scaledV, u []float64) {
	logarithm := math.Log(dot(scaledV, scaledV))
	for i, ui := range u {
		addScaled(row(sum, i), logarithm*ui, u[:i+1])
	}
}

// rotationTerm is a term of the square matrix VUᵀ.
func rotationTerm(sum, scaledV, u []float64) {
	sigma := math.Sqrt(dot(scaledV, scaledV))
	for i, vi := range scaledV {
		addScaled(sum[i*len(u):], vi/sigma, u)
	}
}
