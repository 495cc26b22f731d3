package kernel

import "math"

// Retract returns the Cholesky factor of l (I + v + v²/2) lᵀ.
func (b *Block) Retract(l, v Lanes) Lanes {
	b.polynomial(b.g, v, v, v, 0.5, 1, 1, b.Dim)
	return b.step(l)
}

// taylor holds 1/k!, one term past the degree that a norm of 1/2 needs.
var taylor = func() (c [16]float64) {
	for k := range c {
		c[k] = 1 / math.Gamma(float64(k+1))
	}
	return c
}()

// Exp returns the Cholesky factor of l exp(v) lᵀ.
func (b *Block) Exp(l, v Lanes) Lanes {
	b.exponential(v, 1)
	return b.step(l)
}

// exponential leaves exp(scale v) in g. It halves v until a short Taylor series is
// exact, and squares the sum as often.
func (b *Block) exponential(v Lanes, scale float64) {
	if b.square == nil {
		b.square = b.NewLanes()
	}
	b.polynomial(b.square, v, v, v, 1, 0, 0, b.Dim)
	norm, halvings := b.largestEigenvalue(b.square), 0
	for ; norm*scale > 0.5; halvings++ {
		scale /= 2
	}
	c, degree := taylor, 2
	for k, power := 1, scale; k < len(c) && scale < 1; k, power = k+1, power*scale {
		c[k] *= power
	}
	for power := norm * norm * norm; power*c[degree+1] > 0x1p-54; power *= norm * norm {
		degree += 2
	}

	b.combine(b.g, b.square, v, c[degree], c[degree-1], c[degree-2], b.Dim)
	for k := degree - 4; k >= 0; k -= 2 { // Horner's rule in v²
		b.polynomial(b.m, b.square, b.g, v, 1, c[k+1], c[k], b.Dim)
		b.m, b.g = b.g, b.m
	}
	for range halvings {
		b.polynomial(b.m, b.g, b.g, v, 1, 0, 0, b.Dim)
		b.m, b.g = b.g, b.m
	}
}

// largestEigenvalue bounds the size of the eigenvalues of v, in any lane, by the norm of its square.
// It leaves out the lanes whose exponential float64 cannot hold, and marks them with NaN.
func (b *Block) largestEigenvalue(square Lanes) float64 {
	const overflow = 750 // exp of this, or of its negative, is out of range
	b.squaredNorm(b.norm, square, symmetric, b.Dim)
	limit, largest := overflow*overflow*overflow*overflow*float64(b.Dim), 0.0
	for lane, sumOfFourthPowers := range b.norm {
		if !(sumOfFourthPowers <= limit) {
			square[lane] = math.NaN()
		} else if sumOfFourthPowers > largest {
			largest = sumOfFourthPowers
		}
	}
	return math.Sqrt(math.Sqrt(largest))
}

// step returns the Cholesky factor of l g lᵀ.
func (b *Block) step(l Lanes) Lanes {
	b.cholesky(b.g, b.Dim)
	b.multiply(b.m, l, b.g, b.Dim)
	return b.m
}
