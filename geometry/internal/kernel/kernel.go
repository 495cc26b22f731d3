// Package kernel computes logarithms and exponentials of many small SPD matrices
// at once, one matrix in each lane of the processor's vector registers.
//
// Lanes cannot branch apart, so the usual path neither iterates to convergence nor
// finds eigenvalues. The logarithm reduces its matrix to tridiagonal form and applies
// a rational function that equals log to rounding error; the exponential is a
// polynomial. docs/numerics.md has the reasoning and the error bounds.
//
// portable.go defines each kernel for one lane. The program in _gen writes the
// same loops in assembly, and the table of rational functions.
package kernel

//go:generate go run -C _gen . -out ../vector_amd64.s -stubs ../vector_amd64.go -pkg kernel -rules ../rules.go

// Set is the kernels for one kind of processor.
//
// Every matrix argument is a lower triangle packed by rows, in which each entry is
// Width numbers, one for each lane. The assembly checks no bounds; Block owns them.
type Set struct {
	Name  string
	Width int
	// maxDim is where a block outgrows the caches, and fewer lanes are faster.
	maxDim int

	gather, scatter func(lanes, points []float64, index []int, size int)
	weigh           func(m []float64, onDiagonal, offDiagonal float64, d int)
	solve           func(c, l []float64, d int)
	multiply        func(dst, l, c []float64, d int)
	cholesky        func(m []float64, d int)
	gram            func(dst, unit, b []float64, d int)
	tridiagonalize  func(t, m, work []float64, d int)
	enclose         func(t, unit, floor, work []float64, d int)
	logTridiagonal  func(dst, t, offset, poles, work []float64, d int)
	rotateBack      func(g, t, m, work []float64, d int)
	orthogonalize   func(rows, skew []float64, d int)
	squaredNorm     func(dst, m []float64, offDiagonal float64, d int)
	polynomial      func(dst, a, b, v []float64, c2, c1, c0 float64, d int)
	factorLQ        func(c, q, h []float64, d int)
	conjugate       func(dst, q, w, work []float64, d int)
}

// Available returns the sets that this processor can run, fastest first.
func Available() []*Set { return append(vectorSets(), Portable) }

// Best returns the fastest set for d x d matrices.
func Best(d int) *Set {
	for _, set := range vectorSets() {
		if d <= set.maxDim {
			return set
		}
	}
	return Portable
}
