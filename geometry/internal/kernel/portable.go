package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Portable is the set that runs everywhere, one matrix at a time.
var Portable = &Set{
	Name: "portable", Width: 1,
	gather: gather, scatter: scatter, weigh: weigh, accumulate: accumulate,
	solve: solve, multiply: multiply, cholesky: cholesky,
	gram: gram, tridiagonalize: tridiagonalize, enclose: enclose,
	logTridiagonal: logTridiagonal, rotateBack: rotateBack, orthogonalize: orthogonalize,
	squaredNorm: squaredNorm, combine: combine, polynomial: polynomial, factorLQ: factorLQ, conjugate: conjugate,
}

// A tridiagonal matrix has one record for each row i.
const (
	diagonal  = iota // entry (i, i)
	coupling         // entry (i, i-1), or 0 in row 0
	reflector        // τ of the reflection I - τuuᵀ that cleared the row
	record           // the record's length
)

// polesAtOnce divides the number of poles in each rule. The poles of a group are
// independent chains of divisions, which the processor overlaps.
const polesAtOnce = 4

// nudge is far below the rounding error of a matrix of trace 1, and its square is
// a normal number. It gives a row that is already clear a proper reflection too.
const nudge = 1e-100

func row(m []float64, i int) []float64 { return m[i*(i+1)/2:][:i+1] }

func dot(x, y []float64) (sum float64) {
	y = y[:len(x)]
	for k, v := range x {
		sum += v * y[k]
	}
	return sum
}

// longDot is dot for rows that may be long enough to repay a call to gonum's assembly.
func longDot(x, y []float64) float64 {
	if len(x) < 16 {
		return dot(x, y)
	}
	return floats.Dot(x, y[:len(x)])
}

// addScaled adds a x to the start of y.
func addScaled(y []float64, a float64, x []float64) {
	y = y[:len(x)]
	for k, v := range x {
		y[k] += a * v
	}
}

// powerOfTwo rounds a positive x down to a power of two, by which scaling is exact.
func powerOfTwo(x float64) float64 { return math.Float64frombits(math.Float64bits(x) & (0x7ff << 52)) }

// gather fills each lane with the point that index names for it, and scatter does the reverse.
func gather(lanes, points []float64, index []int, size int) {
	copy(lanes, points[index[0]*size:][:size])
}
func scatter(lanes, points []float64, index []int, size int) {
	copy(points[index[0]*size:][:size], lanes)
}

// weigh multiplies the entries of m on and off the diagonal by different factors.
func weigh(m []float64, onDiagonal, offDiagonal float64, d int) {
	for i := range d {
		mi := row(m, i)
		for j := range i {
			mi[j] *= offDiagonal
		}
		mi[i] *= onDiagonal
	}
}

// accumulate adds each lane of m, times its weight, to sum.
func accumulate(sum, m, weights []float64, size int) { floats.AddScaled(sum[:size], weights[0], m) }

// solve replaces c by l⁻¹c. Both are lower triangular.
func solve(c, l []float64, d int) {
	for i := range d {
		ci, li := row(c, i), row(l, i)
		for k := range i {
			addScaled(ci, -li[k], row(c, k))
		}
		inverse := 1 / li[i]
		for j := range ci {
			ci[j] *= inverse
		}
	}
}

// multiply sets dst to the product of the lower triangular l and c.
func multiply(dst, l, c []float64, d int) {
	clear(dst)
	for i := range d {
		for k, lik := range row(l, i) {
			addScaled(row(dst, i), lik, row(c, k))
		}
	}
}

// cholesky replaces the symmetric m by its factor. A negative pivot leaves NaN.
func cholesky(m []float64, d int) {
	for i := range d {
		mi := row(m, i)
		for j := range i {
			mj := row(m, j)
			mi[j] = (mi[j] - longDot(mj[:j], mi)) / mj[j]
		}
		mi[i] = math.Sqrt(mi[i] - dot(mi[:i], mi))
	}
}

// Cholesky replaces one symmetric matrix by its factor, and reports whether it has one.
func Cholesky(m []float64, d int) bool {
	cholesky(m, d)
	for i := range d {
		if pivot := row(m, i)[i]; !(pivot > 0 && pivot <= math.MaxFloat64) {
			return false
		}
	}
	return true
}

// gram sets dst to bbᵀ/unit, with the power of two for unit that brings the trace
// into [1, 2). The squares taken later then neither overflow nor vanish.
func gram(dst, unit, b []float64, d int) {
	unit[0] = powerOfTwo(dot(b, b))
	scale := 1 / unit[0]
	for i := range d {
		out, bi := row(dst, i), row(b, i)
		for j := range out {
			out[j] = scale * dot(row(b, j), bi)
		}
	}
}

// tridiagonalize reduces the symmetric m to t by Householder reflections, from
// the last row up. Each row of m keeps the u of its reflection.
func tridiagonalize(t, m, work []float64, d int) {
	for i := d - 1; i >= 2; i-- {
		reflect(m, row(m, i)[:i], work, householder(t[i*record:], row(m, i)))
	}
	lastRows(t, m, d)
}

// householder fills the record ti for the row mi, turns the row into u, and returns τ.
func householder(ti, mi []float64) float64 {
	i := len(mi) - 1
	last := mi[i-1] + math.Copysign(nudge, mi[i-1])
	norm := math.Copysign(math.Sqrt(longDot(mi[:i-1], mi)+last*last), last)
	mi[i-1] = last + norm
	ti[diagonal], ti[coupling], ti[reflector] = mi[i], -norm, 1/(norm*mi[i-1])
	return ti[reflector]
}

// lastRows fills the records of rows 0 and 1, which need no reflection.
func lastRows(t, m []float64, d int) {
	t[diagonal], t[coupling] = m[0], 0
	if d > 1 {
		t[record+diagonal], t[record+coupling] = m[2], m[1]
	}
}

// reflect applies I - τuuᵀ on both sides of the leading block of m that u spans.
func reflect(m, u, work []float64, tau float64) {
	p := work[:len(u)]
	for j, uj := range u {
		mj := row(m, j)
		sum := mj[j] * uj
		for k, mjk := range mj[:j] {
			sum += mjk * u[k]
			p[k] += mjk * uj
		}
		p[j] = sum
	}
	half := 0.5 * tau * dot(u, p)
	for j, uj := range u {
		pj := tau * (p[j] - half*uj)
		p[j] = pj
		mj := row(m, j)
		for k := range mj {
			mj[k] -= uj*p[k] + pj*u[k]
		}
	}
}

// rotateBack takes the symmetric g from the basis of t to that of the matrix
// whose reflections tridiagonalize left in m.
func rotateBack(g, t, m, work []float64, d int) {
	for i := 2; i < d; i++ {
		u, tau := row(m, i)[:i], t[i*record+reflector]
		reflect(g, u, work, tau)
		for j := i; j < d; j++ {
			addScaled(row(g, j), -tau*dot(u, row(g, j)), u)
		}
	}
}

// enclose divides t by a power of two, so that its eigenvalues lie in [floor, 1].
// It replaces unit by the logarithm of all that the matrix has been divided by.
// A floor that is not positive means that t is not positive definite.
func enclose(t, unit, floor, work []float64, d int) {
	var top, below float64 // Gershgorin's bound
	for i := d - 1; i >= 0; i-- {
		ti := t[i*record:]
		top = max(top, ti[diagonal]+math.Abs(ti[coupling])+below)
		below = math.Abs(ti[coupling])
	}
	top = 2 * powerOfTwo(top)
	_, exponent := math.Frexp(unit[0] * top)
	unit[0] = float64(exponent-1) * math.Ln2

	// With its couplings made negative, t has the same eigenvalues and an inverse
	// without negative entries. The norm of that is the largest entry of t⁻¹(1,...,1).
	scale, least := 1/top, 1.0
	var inverse, z float64
	for i := range d {
		ti := t[i*record:]
		ti[diagonal] *= scale
		ti[coupling] *= scale
		ratio := math.Abs(ti[coupling]) * inverse
		pivot := ti[diagonal] - ratio*math.Abs(ti[coupling])
		least, inverse, z = min(least, pivot), 1/pivot, 1+ratio*z
		work[2*i], work[2*i+1] = ratio, z*inverse
	}
	var norm, carry float64
	for i := d - 1; i >= 0; i-- {
		z = work[2*i+1] + carry
		norm, carry = max(norm, z), work[2*i]*z
	}
	floor[0] = min(least, 1/norm)
}

// logTridiagonal sets dst to offset I + Σ weight (t + shift I)⁻¹, over the pairs
// (shift, weight) in poles. Given the factorisation LDLᵀ of a tridiagonal matrix, each
// entry of its inverse is the one to its right times an entry of L.
func logTridiagonal(dst, t, offset, poles, work []float64, d int) {
	clear(dst)
	for ; len(poles) > 0; poles = poles[2*polesAtOnce:] {
		factorShifted(t, poles, work, d)
		for i := range d {
			_, term := poleRecord(work, i)
			out, t0, t1, t2, t3 := row(dst, i), term[0], term[1], term[2], term[3]
			for j := i; j >= 0; j-- {
				out[j] += (t0 + t1) + (t2 + t3)
				r, _ := poleRecord(work, j)
				t0, t1, t2, t3 = t0*r[0], t1*r[1], t2*r[2], t3*r[3]
			}
		}
	}
	addToDiagonal(dst, offset[0], d)
}

type poleGroup = [polesAtOnce]float64

// poleRecord returns the two halves of row i's record in work.
func poleRecord(work []float64, i int) (ratio, onDiagonal *poleGroup) {
	record := (*[2 * polesAtOnce]float64)(work[2*i*polesAtOnce:])
	return (*poleGroup)(record[:]), (*poleGroup)(record[polesAtOnce:])
}

// factorShifted fills each row's record for the first group of poles: the negated
// entries of L, and the diagonal entries of weight (t + shift I)⁻¹.
func factorShifted(t, poles, work []float64, d int) {
	pairs, above := (*[2 * polesAtOnce]float64)(poles), new(poleGroup)
	for i := range d {
		a, b := t[i*record+diagonal], t[i*record+coupling]
		ratio, inverse := poleRecord(work, i)
		for p := range polesAtOnce {
			ratio[p] = -b * above[p]
			inverse[p] = 1 / (a + pairs[2*p] + b*ratio[p])
		}
		above = inverse
	}
	var carry poleGroup
	for i := d - 1; i >= 0; i-- {
		ratio, onDiagonal := poleRecord(work, i)
		for p := range polesAtOnce {
			entry := onDiagonal[p] + carry[p]
			onDiagonal[p], carry[p] = pairs[2*p+1]*entry, ratio[p]*ratio[p]*entry
		}
	}
}

func addToDiagonal(m []float64, x float64, d int) {
	for i := range d {
		row(m, i)[i] += x
	}
}

// orthogonalize makes one Jacobi sweep over d rows of 2d entries: it rotates each pair
// until their first halves are orthogonal. It sets skew to the largest squared cosine met.
func orthogonalize(rows, skew []float64, d int) {
	skew[0] = 0
	for i := range d {
		for j := range i {
			x, y := rows[2*d*i:][:2*d], rows[2*d*j:][:2*d]
			cos, sin := jacobiRotation(skew, dot(x[:d], x), dot(y[:d], y), dot(x[:d], y))
			for k, xk := range x {
				x[k], y[k] = cos*xk-sin*y[k], cos*y[k]+sin*xk
			}
		}
	}
}

// jacobiRotation returns the rotation that makes x and y orthogonal, and raises skew to their squared cosine.
func jacobiRotation(skew []float64, xx, yy, xy float64) (cos, sin float64) {
	skew[0] = max(skew[0], (xy/xx)*(xy/yy))
	cotangent := (yy - xx + 1e-30*xx) / (xy + xy) // of twice the angle, and never 0/0
	tangent := math.Copysign(1/(math.Abs(cotangent)+math.Sqrt(1+cotangent*cotangent)), cotangent)
	cos = 1 / math.Sqrt(1+tangent*tangent)
	return cos, cos * tangent
}

// squaredNorm sets dst to the squared Frobenius norm of m, in which each entry off
// the diagonal counts once if m is triangular and twice if it is symmetric.
func squaredNorm(dst, m []float64, offDiagonal float64, d int) {
	var sum float64
	for i := range d {
		mi := row(m, i)
		sum += offDiagonal*longDot(mi[:i], mi) + mi[i]*mi[i]
	}
	dst[0] = sum
}

// combine sets dst, which may be a, to c2 a + c1 v + c0 I.
func combine(dst, a, v []float64, c2, c1, c0 float64, d int) {
	for e := range dst {
		dst[e] = c2*a[e] + c1*v[e]
	}
	addToDiagonal(dst, c0, d)
}

// polynomial sets dst to c2 ab + c1 v + c0 I, for symmetric a and b that commute.
func polynomial(dst, a, b, v []float64, c2, c1, c0 float64, d int) {
	for i := range d {
		out, ai := row(dst, i), row(a, i)
		for j := range out {
			out[j] = dot(row(b, j), ai)
		}
		for k := 1; k <= i; k++ {
			addScaled(out, ai[k], row(b, k)[:k])
		}
		for k := i + 1; k < d; k++ {
			addScaled(out, row(a, k)[i], row(b, k)[:i+1])
		}
	}
	combine(dst, dst, v, c2, c1, c0, d)
}

// factorLQ factors the symmetric h into a lower triangular c times an orthogonal q, by
// modified Gram-Schmidt. q is square: d rows of d entries.
func factorLQ(c, q, h []float64, d int) {
	for i := range d {
		for k, hik := range row(h, i) {
			q[i*d+k], q[k*d+i] = hik, hik
		}
	}
	for i := range d {
		qi := q[i*d:][:d]
		norm := math.Sqrt(dot(qi, qi))
		row(c, i)[i] = norm
		for k := range qi {
			qi[k] /= norm
		}
		for j := i + 1; j < d; j++ {
			qj := q[j*d:][:d]
			along := floats.Dot(qi, qj)
			row(c, j)[i] = along
			floats.AddScaled(qj, -along, qi)
		}
	}
}

// conjugate sets dst to q w qᵀ, for a symmetric w and a square q.
func conjugate(dst, q, w, work []float64, d int) {
	product := work[:d]
	for i := range d {
		qi := q[i*d:][:d]
		for j, qij := range qi {
			wj := row(w, j)
			addScaled(product, qij, wj[:j])
			product[j] = dot(wj, qi)
		}
		for j := range i + 1 {
			row(dst, i)[j] = dot(product, q[j*d:])
		}
	}
}
