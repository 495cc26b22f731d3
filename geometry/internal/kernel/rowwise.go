package kernel

import (
	"gonum.org/v1/gonum/floats"
)

// NewRowwiseBlock returns a block of width 1 whose vectors run along the rows of its one
// matrix. It suits matrices that are too large for a cache to hold one in each lane, or
// too few to fill the lanes. s must not be Portable.
func (s *Set) NewRowwiseBlock(d int) *Block {
	r := &rowwise{Set: s, d: d, stride: roundUp(d, s.Width) | cacheLine}
	r.a, r.b, r.c = r.newRows(roundUp(d, s.Width)), r.newRows(roundUp(d, s.Width)), r.newRows(roundUp(d, s.Width))
	r.u, r.p, r.nextU, r.nextP = r.newRows(1), r.newRows(1), r.newRows(1), r.newRows(1)
	r.unit = make([]float64, d+s.Width)
	r.unit[d] = 1

	set := *Portable
	set.Name = s.Name + "-rowwise"
	set.solve, set.multiply, set.gram, set.polynomial = r.solve, r.multiply, r.gram, r.polynomial
	set.tridiagonalize, set.logTridiagonal = r.tridiagonalize, r.logTridiagonal
	set.rotateBack, set.conjugate, set.orthogonalize = r.rotateBack, r.conjugate, r.orthogonalize
	return set.NewBlock(d)
}

// rowwise replaces the portable kernels that take d³ operations. Each unpacks its
// triangles into squares whose rows are aligned, and padded to whole vectors.
type rowwise struct {
	*Set
	d        int
	stride   int // an odd number of cache lines, so that a column spreads over all the cache's sets
	a, b, c  []float64
	unit     []float64  // a window that slides over its one 1 gives each unit vector
	products [3]float64 // of a pair of rows

	// A reflection subtracts upᵀ + puᵀ. One pass applies it and prepares the next.
	u, p, nextU, nextP []float64
}

// tileRows is the height of the tile that addTile works on.
const tileRows = 4

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// vectors returns how many vectors n entries take.
func (r *rowwise) vectors(n int) int { return (n + r.Width - 1) / r.Width }

func (r *rowwise) newRows(n int) []float64 { return aligned(n * r.stride) }

func (r *rowwise) row(square []float64, i int) []float64 { return square[i*r.stride:][:r.stride] }

// unpack sets square to the lower triangular m. Zeros follow each row for as far as a tile reads.
func (r *rowwise) unpack(square, m []float64) {
	for i := range r.d {
		out := r.row(square, i)[:roundUp(i+1, r.Width)]
		clear(out[copy(out, row(m, i)):])
	}
}

// mirror copies the entries that are less than reach below the diagonal to their places above it.
func (r *rowwise) mirror(square []float64, reach int) {
	for first := 0; first < r.d; first += cacheLine {
		end := min(first+cacheLine, r.d)
		for j := max(first-reach, 0); j < end; j++ {
			out := r.row(square, j)[:end]
			for i := max(first, j+1); i < end; i++ {
				out[i] = square[i*r.stride+j]
			}
		}
	}
}

func (r *rowwise) unpackSymmetric(square, m []float64, reach int) {
	r.unpack(square, m)
	r.mirror(square, reach)
}

func (r *rowwise) pack(m, square []float64) {
	for i := range r.d {
		copy(row(m, i), r.row(square, i))
	}
}

// addToTile adds the terms from first up to end of the product ab to the tile of c at (i, j).
func (r *rowwise) addToTile(c, a, b []float64, i, j, first, end int) {
	r.addTile(c[i*r.stride+j:], a[i*r.stride+first:], b[first*r.stride+j:], r.stride, min(end, r.d)-first)
}

// lowerProduct sets dst to the lower triangle of ab. The tile at (i, j) takes the range
// of terms that is not known to be zero.
func (r *rowwise) lowerProduct(dst, a, b []float64, terms func(i, j int) (first, end int)) {
	clear(r.c)
	for j := 0; j < r.d; j += r.Width {
		for i := j; i < r.d; i += tileRows {
			first, end := terms(i, j)
			r.addToTile(r.c, a, b, i, j, first, end)
		}
	}
	r.pack(dst, r.c)
}

func (r *rowwise) allTerms(_, _ int) (first, end int) { return 0, r.d }

func (r *rowwise) multiply(dst, l, c []float64, _ int) {
	r.unpack(r.a, l)
	r.unpack(r.b, c)
	r.lowerProduct(dst, r.a, r.b, func(i, j int) (int, int) { return j, i + tileRows })
}

func (r *rowwise) gram(dst, unit, b []float64, d int) {
	unit[0] = powerOfTwo(floats.Dot(b, b))
	r.unpack(r.a, b)
	r.unpackSymmetric(r.b, b, d)
	for i := range d {
		clear(r.row(r.b, i)[i-i%r.Width : i]) // which leaves bᵀ
	}
	r.lowerProduct(dst, r.a, r.b, func(_, j int) (int, int) { return 0, j + r.Width })
	floats.Scale(1/unit[0], dst)
}

func (r *rowwise) polynomial(dst, a, b, v []float64, c2, c1, c0 float64, d int) {
	r.unpackSymmetric(r.a, a, d)
	r.unpackSymmetric(r.b, b, d)
	r.lowerProduct(dst, r.a, r.b, r.allTerms)
	combine(dst, dst, v, c2, c1, c0, d)
}

func (r *rowwise) conjugate(dst, q, w, _ []float64, d int) {
	r.unpackSymmetric(r.b, w, d)
	clear(r.c)
	for i := range d {
		copy(r.row(r.a, i), q[i*d:][:d])
	}
	for j := 0; j < d; j += r.Width {
		for i := 0; i < d; i += tileRows {
			r.addToTile(r.c, r.a, r.b, i, j, 0, d)
		}
	}
	for i := range d {
		for k, qik := range q[i*d:][:d] {
			r.b[k*r.stride+i] = qik
		}
	}
	r.a, r.c = r.c, r.a
	r.lowerProduct(dst, r.a, r.b, r.allTerms)
}

// solve substitutes forwards with l = D(I - n), where n is zero on and above its diagonal: the
// result x is D⁻¹c + nx. Within a tile each row needs those above it, and so a pass of its own.
func (r *rowwise) solve(c, l []float64, d int) {
	r.unpack(r.a, l)
	r.unpack(r.c, c)
	for i := range d {
		inverse := 1 / row(l, i)[i]
		floats.Scale(-inverse, r.row(r.a, i)[:i])
		floats.Scale(inverse, r.row(r.c, i)[:i+1])
		r.row(r.a, i)[i] = 0
	}
	for j := 0; j < d; j += r.Width {
		for i := j; i < d; i += tileRows {
			r.addToTile(r.c, r.a, r.c, i, j, j, i)
			for k := i; k < min(i+tileRows, d)-1; k++ {
				r.addToTile(r.c, r.a, r.c, i, j, k, k+1)
			}
		}
	}
	r.pack(c, r.c)
}

func (r *rowwise) tridiagonalize(t, m, _ []float64, d int) {
	r.startReflections(m)
	for i := d - 1; i >= 0; i-- {
		mi := row(m, i)
		floats.AddScaledTo(mi, r.row(r.a, i)[:i+1], -r.u[i], r.p[:i+1])
		floats.AddScaled(mi, -r.p[i], r.u[:i+1])
		if i >= 2 {
			r.reflect(mi[:i], householder(t[i*record:], mi), i)
		}
	}
	lastRows(t, m, d)
}

func (r *rowwise) logTridiagonal(dst, t, offset, poles, work []float64, d int) {
	clear(r.c)
	for ; len(poles) > 0; poles = poles[2*polesAtOnce:] {
		factorShifted(t, poles, work, d)
		for j := 0; j < d; j += r.Width {
			r.addDecays(r.c[j*r.stride+j:], work[2*polesAtOnce*j:], r.unit[j:], r.stride, d-j)
		}
	}
	r.pack(dst, r.c)
	addToDiagonal(dst, offset[0], d)
}

func (r *rowwise) rotateBack(g, t, m, _ []float64, d int) {
	r.startReflections(g)
	for i := 2; i < d; i++ {
		r.reflect(row(m, i)[:i], t[i*record+reflector], d)
	}
	r.reflect(row(m, d-1), 0, d) // applies the last one
	r.pack(g, r.a)
}

// startReflections unpacks the symmetric m into a, with no reflection pending.
func (r *rowwise) startReflections(m []float64) {
	r.unpackSymmetric(r.a, m, r.Width)
	clear(r.u)
	clear(r.p)
	clear(r.nextP)
}

// reflect applies the pending reflection to the first rows of a, and leaves I - τuuᵀ pending.
func (r *rowwise) reflect(u []float64, tau float64, rows int) {
	clear(r.nextU[copy(r.nextU, u):])
	r.reflectRows(r.a, r.u, r.p, r.nextU, r.nextP, r.stride, rows, r.vectors(len(u)))
	r.u, r.p, r.nextU, r.nextP = r.nextU, r.nextP, r.u, r.p
	p := r.p[:len(u)]
	floats.AddScaled(p, -0.5*tau*floats.Dot(u, p), u)
	floats.Scale(tau, r.p[:rows])
}

// orthogonalize holds the first half of each row in a, and the second in b.
func (r *rowwise) orthogonalize(rows, skew []float64, d int) {
	clear(r.a)
	for i := range d {
		copy(r.row(r.a, i), rows[2*d*i:][:d])
		copy(r.row(r.b, i), rows[2*d*i+d:][:d])
	}
	skew[0] = 0
	vectors := r.vectors(d)
	for i := range d {
		for j := range i {
			x, y := r.row(r.a, i), r.row(r.a, j)
			r.pairProducts(r.products[:], x, y, vectors)
			cos, sin := jacobiRotation(skew, r.products[0], r.products[1], r.products[2])
			r.rotatePair(x, y, cos, sin, vectors)
			r.rotatePair(r.row(r.b, i), r.row(r.b, j), cos, sin, vectors)
		}
	}
	for i := range d {
		copy(rows[2*d*i:][:d], r.row(r.a, i))
		copy(rows[2*d*i+d:][:d], r.row(r.b, i))
	}
}
