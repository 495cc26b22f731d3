// Package kernel computes logarithms and exponentials of many small SPD matrices
// at once, one matrix in each lane of the processor's vector registers.
//
// Lanes cannot branch apart, so the usual path neither iterates to convergence nor finds
// eigenvalues. For Cholesky factors L and C, the logarithm of B Bᵀ, with B = L⁻¹ C, takes
// about 2d³ multiplications and additions:
//
//  1. Householder reflections reduce B Bᵀ to a tridiagonal T.
//  2. Gershgorin's theorem and the norm of T⁻¹ enclose T's spectrum. A power of two scales
//     it into [floor, 1].
//  3. On that interval, log x = c + Σ w / (x + s) to within 2⁻⁵³. The poles come from a
//     table of rational interpolants at Zolotarev's points: 12 cover a condition number of
//     32, and 28 one of 90,000. Each (T + sI)⁻¹ takes O(d²) operations.
//  4. The reflections are undone. A distance skips this step.
//
// Past a condition number of 4e7, forming B Bᵀ would spoil the small eigenvalues, so those
// matrices take one-sided Jacobi on B. From d = 128, and for too few matrices to fill the
// lanes, the vectors run along one matrix's rows instead.
//
// The exponential is a Taylor polynomial with scaling and squaring. If exp(V/2) = R Q, with
// R lower triangular and Q orthogonal, a step ends at L R and carries W to Q W Qᵀ. Transport
// between any two points finds V first or, past a relative condition number of 1e4, finds Q by Jacobi.
//
// portable.go defines each kernel for one lane. The program in _gen writes the
// same loops in assembly for AVX-512, AVX2 and NEON, and the table of rational functions.
package kernel

//go:generate go run -C _gen .

// Set is the kernels for one kind of processor.
//
// Every matrix argument is a lower triangle packed by rows, in which each entry is
// Width numbers, one for each lane. The assembly checks no bounds; Block owns them.
type Set struct {
	Name  string
	Width int

	gather, scatter func(lanes, points []float64, index []int, size int)
	weigh           func(m []float64, onDiagonal, offDiagonal float64, d int)
	accumulate      func(sum, m, weights []float64, size int)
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
	combine         func(dst, a, v []float64, c2, c1, c0 float64, d int)
	polynomial      func(dst, a, b, v []float64, c2, c1, c0 float64, d int)
	factorLQ        func(c, q, h []float64, d int)
	conjugate       func(dst, q, w, work []float64, d int)

	// The rest serve [rowwise], and take square matrices whose rows are stride apart.

	// addTile adds to tileRows x Width entries of c the product of d columns of a and d rows of b.
	addTile func(c, a, b []float64, stride, d int)
	// reflectRows subtracts upᵀ + puᵀ from the first rows of the symmetric m, and sets nextP to the
	// result times nextU. Both u and nextU are zero past d vectors. m holds its lower
	// triangle, and the whole of each Width x Width block on its diagonal.
	reflectRows func(m, u, p, nextU, nextP []float64, stride, rows, d int)
	// addDecays adds one group of poles' terms to Width columns of the d rows of dst from the
	// diagonal down. records are those of factorShifted, and unit is 1 at index d and 0 elsewhere.
	addDecays func(dst, records, unit []float64, stride, d int)
	// pairProducts sets dst to x·x, y·y and x·y, and rotatePair turns x and y in their plane. Both take d vectors.
	pairProducts func(dst, x, y []float64, d int)
	rotatePair   func(x, y []float64, cos, sin float64, d int)
}

// Available returns the sets that this processor can run, fastest first.
func Available() []*Set { return append(vectorSets(), Portable) }

// Best is the fastest of them.
var Best = Available()[0]
