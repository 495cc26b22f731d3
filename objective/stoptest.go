package objective

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

// The stop test asks whether f(x) < ε. It brackets f(x) with bounds of rising cost,
// and passes over the data only if ε lies between the last of them. So K is what
// brute force gives.
//
// Notation: x = Exp(x*, v), r = |v|, κ is the manifold's Curvature, and
// m_i = √|κ| d(x*, A_i) is the reach of point i. Half the Spread of a vector is at most
// √|κ| times its length. Along t -> Exp(x*, tv), Taylor's theorem gives
//
//	f(x) = f* + r² + 2 ∫ (1-t) e(t) dt,  over t in [0, 1],
//
// where e is the mean of e_i = <v, (H_i - I) v>, and H_i is the Hessian of half the
// squared distance to A_i. By Hessian comparison,
//
//	0 ≤ e_i(t) ≤ (stretch(m_i + √|κ| rt) - 1) r².
//
// That gives the first bracket; taylor.go has closer ones.

// judge implements oracle. Most points are settled by their chords from x*. Of the rest,
// the farthest go first, as they are the likeliest to use up what is spare.
func (o *centroidOracle) judge(dst []verdict, xs, targets []float64, spare int) {
	b := o.bounds()
	o.chords, o.doubtful = resized(o.chords, len(targets)), o.doubtful[:0]
	o.SquaredChords(o.chords, o.optimum, xs)
	for i, target := range targets {
		least, most := b.distanceByChord(o.chords[i])
		switch dst[i] = b.judgeByDistance(least, most, target-o.minLoss); {
		case math.IsNaN(xs[i*o.size]):
			dst[i], spare = diverged, spare-1
		case dst[i] == undecided:
			o.doubtful = append(o.doubtful, i)
		case dst[i] == above:
			spare--
		}
	}
	if spare >= 0 && spare < len(o.doubtful) {
		slices.SortFunc(o.doubtful, func(i, j int) int { return cmp.Compare(o.chords[j], o.chords[i]) })
	}
	const lanes = 16
	for some := range slices.Chunk(o.doubtful, lanes) {
		if spare < 0 {
			return
		}
		o.logs = o.logs[:0]
		for _, i := range some {
			o.logs = append(o.logs, nth(xs, o.size, i)...)
		}
		o.Logs(o.logs, o.optimum, o.logs)
		for j := 0; j < len(some) && spare >= 0; j++ {
			i := some[j]
			if dst[i] = o.judgeClosely(nth(xs, o.size, i), nth(o.logs, o.size, j), targets[i]); dst[i] != below {
				spare--
			}
		}
	}
}

// judgeClosely judges x = Exp(x*, v).
func (o *centroidOracle) judgeClosely(x, v []float64, target float64) verdict {
	b, r, excess := o.bounds(), math.Sqrt(geometry.Inner(v, v)), target-o.minLoss
	if !finite(r) {
		return diverged
	}
	if found := b.judgeByDistance(r, r, excess); found != undecided {
		return found
	}
	if order := b.taylor.order(); order > 1 {
		expansion := b.taylor.expand(v, order)
		bySpread := func(sigma float64) verdict {
			low, high := expansion.bracket(sigma)
			return judgeBetween(low-b.slack(r), high+b.slack(r), excess)
		}
		if found := bySpread(2 * b.rootCurvature * r); found != undecided {
			return found
		}
		if found := bySpread(o.manifold.Spread(v)); found != undecided {
			return found
		}
	}
	if len(b.taylor.differences) == 0 {
		b.hessian.measure(o)
	}
	if b.ceilingByHessian(r) < excess {
		return below
	}
	b.taylor.grow(o.ctx)
	return verdictOn(o.loss(x), target)
}

func (o *centroidOracle) lossToShow(x []float64, tolerance float64) float64 {
	const manySamples = 1 << 16
	if o.Len() > manySamples {
		return o.closeLoss(x, tolerance)
	}
	return o.loss(x)
}

// closeLoss returns f(x) to a relative tolerance, and needs no pass for an x near x*. It
// leaves the third derivative alone: when that is at hand depends on timing, and no result may.
func (o *centroidOracle) closeLoss(x []float64, tolerance float64) float64 {
	const mostDifferences = 128 // A study shows about as many losses.
	if t := o.bounds().taylor; o.size <= mostDifferences && len(t.differences) > 0 {
		v := make([]float64, o.size)
		o.manifold.Log(v, o.optimum, x)
		if low, high := t.expand(v, 2).bracket(o.manifold.Spread(v)); high-low < 2*tolerance*(o.minLoss+low) {
			return o.minLoss + (low+high)/2
		}
	}
	return o.loss(x)
}

// reachMeans are the means over the data of bounds on stretch(m_i) and on its derivative.
type reachMeans struct{ stretch, slope float64 }

// sumDistances returns the sums over points of the squared distance from x, and of the two
// terms of reachMeans. It avoids tanh, which would slow the solver: stretch² is
// m² + (m/sinh m)², and (sinh m / m)² is at least 1 + m²/3.
func (o *centroidOracle) sumDistances(x, points []float64) []float64 {
	var squares, stretches, slopes float64
	curvature := -o.manifold.Curvature()
	for part := range o.parts(points) {
		distances := o.squaredDistances(x, part)
		squares += floats.Sum(distances)
		for _, squared := range distances {
			m2 := curvature * squared
			stretches += math.Sqrt(m2 + 1/(1+m2/3))
			slopes += min(2*math.Sqrt(m2)/3, 1)
		}
	}
	return []float64{squares, stretches, slopes}
}

// bounds bracket f(x) - f*.
type bounds struct {
	rootCurvature float64 // √|κ|
	reachMeans
	// noise bounds the error of a computed mean Log, that of x* included. The
	// others follow from it, for a loss and a squared chord.
	noise, lossNoise, chordNoise float64
	taylor                       *taylor
	hessian                      hessianBound
}

// stretch is m coth m. Its derivative is at most min(2m/3, 1), and its second at most 2/3.
func stretch(m float64) float64 {
	if m < 1e-8 {
		return 1
	}
	return m / math.Tanh(m)
}

func (c *Centroid) newBounds() *bounds {
	b := &bounds{rootCurvature: math.Sqrt(-c.manifold.Curvature()), reachMeans: c.reach}
	// The solver ran until rounding stopped it, or nearly, so what it left of the
	// gradient shows the size of the rounding errors on this data. With few
	// coordinates it can be small by luck, so it is not the only witness.
	const leastRounding = 64 * 0x1p-52
	b.noise = 16 * max(c.gradientNorm, c.roundoff(), leastRounding)
	b.lossNoise = 2 * b.noise * math.Sqrt(c.minLoss)
	b.chordNoise = 4 * b.noise * float64(c.size)
	b.taylor = newTaylor(c, b)
	return b
}

// roundoff measures how coarsely float64 holds the points around x*, which it does worse
// far from the origin: it steps there and back in a few directions.
func (c *Centroid) roundoff() (largest float64) {
	v, x := make([]float64, c.size), make([]float64, c.size)
	for turn := range 4 {
		for i := range v {
			v[i] = 0.01 * math.Sin(float64(1+turn+4*i))
		}
		c.manifold.Exp(x, c.optimum, v)
		c.manifold.Log(x, c.optimum, x)
		largest = max(largest, floats.Distance(x, v, 2))
	}
	return largest
}

// lossRoundoff is the error of a loss near f*.
func (c *Centroid) lossRoundoff() float64 { return c.bounds().slack(c.bounds().noise) }

// slack covers rounding, and the gradient at the computed x* not being quite zero.
func (b *bounds) slack(r float64) float64 { return b.lossNoise + 4*b.noise*r }

// distanceByChord brackets r, using 2 asinh(s/2) ≥ s - s³/24, which rises until s² = 8.
// A chord that is not finite says nothing.
func (b *bounds) distanceByChord(squared float64) (least, most float64) {
	if !(squared <= math.MaxFloat64) {
		return math.NaN(), math.NaN()
	}
	short := squared - b.chordNoise
	if short > 8 {
		short = 8
	}
	return math.Sqrt(max(short, 0)) * (1 - short*(1.0/24)), math.Sqrt(squared + b.chordNoise)
}

// judgeByDistance compares f(x) - f* with excess, for an r between least and most.
func (b *bounds) judgeByDistance(least, most, excess float64) verdict {
	return judgeBetween(b.floor(least), b.ceiling(most), excess)
}

// judgeBetween compares excess with what lies between low and high.
func judgeBetween(low, high, excess float64) verdict {
	switch {
	case low >= excess:
		return above
	case high < excess:
		return below
	}
	return undecided
}

// floor is the lower bound by distance. It rises with r wherever it is positive.
func (b *bounds) floor(r float64) float64 { return r*r - b.slack(r) }

// ceiling is the upper bound by distance. It uses stretch(m + u) ≤ stretch(m) +
// u min(2m/3, 1) + u²/3. Under the weight 2(1-t), t has the mean 1/3, and t² has 1/6.
func (b *bounds) ceiling(r float64) float64 {
	u := b.rootCurvature * r
	return r*r*(b.stretch+u*(b.slope*(1.0/3)+u*(1.0/18))) + b.slack(r)
}
