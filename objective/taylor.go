package objective

import (
	"context"
	"math"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/parallel"
)

// The closer brackets take e(0), and on small manifolds e'(0), from the derivatives
// of f at x*, and bound the rest. See stoptest.go for the notation.
//
// Claim: |e'| ≤ σe and -5σ²e/8 ≤ e'' ≤ σ²e, where σ is the Spread of v.
//
// Proof, for one SPD matrix A, with x* = I and v the matrix V. Adding a multiple of I
// to V changes nothing, so let ‖V‖ = σ/2. Put M = exp(-tV/2) A exp(-tV/2), and for real u
//
//	P = (I + exp(-u) M)⁻¹,   D = PV - VP,   G = (I/2 - P) V.
//
// If M has the log-eigenvalues λ, then ∫ (P_j - P_k)² du = 2 (stretch(|λ_j - λ_k|/2) - 1),
// so e = ½ ∫ |D|² du. Differentiating in t, P' = V/4 - (I/2 - P) V (I/2 - P), and so
// D' = GD + DGᵀ and G' = G² - V²/4. As 0 < P < I, ‖G‖ ≤ σ/4, and (½|D|²)' = 2 <D, GD> gives
// the first bound. Now take |D| = 1 and put a = |VD| ≤ σ/2, E = GᵀD + DG. Then
//
//	(½|D|²)'' = |D'|² + <E, D'> + 2 <GᵀD, GD> - a²/2,
//
// with |GD| ≤ a/2, |D'| ≤ a and |E| ≤ σ/2. That is at most a²/2 + 3σa/4 ≤ σ²/2, and at
// least -|E|²/4 - σa/4 - a²/2 ≥ -5σ²/16.  ∎
//
// By Grönwall's inequality e(t) ≤ e(0) exp(σt). Integrating what Taylor's theorem
// leaves of e under the weight 2(1-t), term by term, gives the remainders in bracket.

// expansion is what the derivatives at x* say of one v.
type expansion struct {
	r, e0, e1 float64 // e1 is e'(0)
	cubic     bool    // whether e1 is known
	// Bounds on the errors of e0 and e1.
	error0, error1 float64
}

// bracket bounds f(x) - f*, up to slack, for a σ that is at least v's Spread.
func (x expansion) bracket(sigma float64) (low, high float64) {
	if !(sigma < 4) {
		return math.Inf(-1), math.Inf(1)
	}
	over := sigma / 3 / (1 - sigma/4)
	under := over
	if x.cubic {
		over = sigma * sigma / 12 / (1 - sigma/5)
		under = over * 5 / 8
	}
	middle, e, margin := x.r*x.r+x.e0+x.e1/3, x.e0+x.error0, x.error0+x.error1/3
	return middle - under*e - margin, middle + over*e + margin
}

// taylor holds the derivatives of f/2 at x*, as finite differences of its gradient γ:
// first the Hessian's columns, then the second differences along pairs of axes. The
// third derivative T is symmetric, so the pairs within each half of the axes suffice:
//
//	T(v, v, v) = T(a, a, a + 3b) + T(b, b, b + 3a),  for v = a + b.
//
// Each difference costs a pass over the data, so a few are added whenever the stop
// test needs one. A short job pays little, and a long one soon has them all.
type taylor struct {
	size         int
	differences  []func() []float64
	begun, ended atomic.Int64

	step, noise float64
	// Bounds on the terms of second and third order in γ(v), for |v| = 1.
	second, third float64
}

// The sizes of manifold up to which the derivatives are worth their room and time.
const (
	largestQuadratic = 2080 // 64 x 64 matrices: 35 MB
	largestCubic     = 55   // 10 x 10 matrices: 784 passes
)

func newTaylor(c *Centroid, b *bounds) *taylor {
	// The claim bounds f's Taylor terms, and Kellogg's inequality their gradients.
	// Transport adds to the third order, and a half again covers all higher ones.
	t := &taylor{
		size: c.size, noise: b.noise,
		second: 1.5 * b.rootCurvature * (b.stretch - 1),
		third:  1.5 * b.rootCurvature * b.rootCurvature * ((b.stretch-1)*2/3 + b.stretch/6),
	}
	// Nothing interrupts these passes, and applying the Hessian must be far quicker than one.
	const secondsAnEntry = 1e-9
	pass := c.passSeconds()
	if c.size > largestQuadratic || pass > longestPass || c.size > largestCubic && pass < 4*secondsAnEntry*float64(c.size*c.size) {
		return t
	}
	// The step balances the truncation and the noise in the highest derivative.
	cubic := c.size <= largestCubic && c.size*c.size <= 8*c.Len()
	t.step = min(math.Sqrt(2*t.noise/t.second), 1e-3)
	if cubic {
		t.step = min(math.Cbrt(t.noise*math.Sqrt(float64(c.size))/t.third), 1e-2)
	}

	atOptimum := sync.OnceValue(func() []float64 { return t.gradient(c) })
	for j := range c.size {
		t.add(func() []float64 { return t.quotient(t.gradient(c, j), atOptimum()) })
	}
	for j := 0; cubic && j < c.size; j++ {
		for k := t.firstOfHalf(j); k <= j; k++ {
			t.add(func() []float64 {
				sum := t.quotient(t.gradient(c, j, k), atOptimum())
				floats.Sub(sum, t.differences[j]())
				return t.quotient(sum, t.differences[k]())
			})
		}
	}
	return t
}

func (t *taylor) firstOfHalf(axis int) int {
	if axis < t.size/2 {
		return 0
	}
	return t.size / 2
}

func (t *taylor) add(difference func() []float64) {
	t.differences = append(t.differences, sync.OnceValue(difference))
}

// quotient replaces a by (a - b) / step.
func (t *taylor) quotient(a, b []float64) []float64 {
	return floats.ScaleTo(a, 1/t.step, floats.SubTo(a, a, b))
}

// gradient returns γ one step from x* along each of the axes, transported back.
func (t *taylor) gradient(c *Centroid, axes ...int) []float64 {
	y := make([]float64, t.size)
	for _, axis := range axes {
		y[axis] += t.step
	}
	o := c.scratch(context.Background()) // The result is shared, so it must be whole.
	defer o.release()
	o.Exps(y, c.optimum, y)
	sum := o.sumLogs(y, c.points)
	c.manifold.Transport(sum, y, c.optimum, sum)
	return floats.ScaleTo(sum, -1/float64(c.Len()), sum)
}

const differencesAPass = 8

// grow computes the next few differences, if any are missing.
func (t *taylor) grow(ctx context.Context) {
	for i := 0; i < differencesAPass && parallel.Yield(ctx) == nil; i++ {
		if next := int(t.begun.Add(1)) - 1; next < len(t.differences) {
			t.differences[next]()
			t.ended.Add(1)
		}
	}
}

// order returns the highest derivative of f that is at hand, or 1 if there is none.
func (t *taylor) order() int {
	switch ended := int(t.ended.Load()); {
	case ended < t.size:
		return 1
	case ended == len(t.differences) && ended > t.size:
		return 3
	default:
		return 2
	}
}

// expand applies the derivatives up to order 2 or 3, computing any that are missing.
func (t *taylor) expand(v []float64, order int) expansion {
	r, taxicab := math.Sqrt(geometry.Inner(v, v)), floats.Norm(v, 1)
	x := expansion{r: r, e0: -r * r, cubic: order == 3}
	for j, column := range t.differences[:t.size] {
		x.e0 += v[j] * geometry.Inner(column(), v)
	}
	x.error0 = r * taxicab * (t.second*t.step + t.third*t.step*t.step + 2*t.noise/t.step)
	if !x.cubic {
		return x
	}
	x.error0 = r * taxicab * (2*t.third*t.step*t.step + 4*t.noise/t.step)
	pairs := t.differences[t.size:]
	var room [largestCubic]float64
	for _, half := range [][2]int{{0, t.size / 2}, {t.size / 2, t.size}} {
		a, w := v[half[0]:half[1]], floats.ScaleTo(room[:t.size], 3, v)
		copy(w[half[0]:], a)
		for j, aj := range a {
			for k, pair := range pairs[:j] {
				x.e1 += 2 * aj * a[k] * geometry.Inner(pair(), w)
			}
			x.e1 += aj * aj * geometry.Inner(pairs[j](), w)
			x.e0 -= t.step / 2 * aj * geometry.Inner(pairs[j](), v) // what a one-sided difference adds to a column
			pairs = pairs[j+1:]
		}
		length, taxicab := math.Sqrt(geometry.Inner(a, a)), floats.Norm(a, 1)
		x.error1 += math.Sqrt(geometry.Inner(w, w)) * taxicab * (6*t.third*t.step*length + 4*t.noise/(t.step*t.step)*taxicab)
	}
	return x
}
