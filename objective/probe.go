package objective

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

// hinter is a problem that can describe itself to a search: a [Centroid], or whatever embeds one.
type hinter interface {
	describe(h *Hints, from []float64)
}

// Hints implements [Evaluator]. It costs a few thousand gradients.
func (e Experiment) Hints() Hints {
	h := Hints{
		Method: e.Method.WithDefaults(), Samples: e.Problem.Len(), Epsilon: e.Epsilon,
		GradientSeconds: gradientSeconds(e.Problem.Manifold().Size()),
	}
	_, h.OwnStart = e.Problem.(Started)
	if p, ok := e.Problem.(Solved); ok {
		h.MinLoss = p.MinLoss()
	}
	if p, ok := e.Problem.(hinter); ok {
		p.describe(&h, startOf(e.Problem))
	} else {
		describeFromStart(e.Problem, &h)
	}
	return h.rounded()
}

// StartsBelowTarget reports whether most runs meet the target before their first step.
func (e Experiment) StartsBelowTarget() bool {
	count := 1
	if e.Method.Start == StartSample {
		count = 16
	}
	ctx := context.Background()
	g := newCohort(ctx, newOracle(ctx, e.Problem), e, Config{}, Runs{}, 0, count)
	defer g.oracle.release()
	verdicts := make([]verdict, count)
	g.oracle.judge(verdicts, g.xs, slices.Repeat([]float64{e.Epsilon}, count), count/2)
	return 2*countOf(verdicts, below) > count
}

func origin(m geometry.Manifold) []float64 {
	x := make([]float64, m.Size())
	m.Origin(x)
	return x
}

// describe measures the curvatures and the noise at x*. From afar, and towards a single
// point, half a squared distance has the curvature 1, so f has 2. Among spread points it is stiffer.
func (c *Centroid) describe(h *Hints, from []float64) {
	margin := h.Epsilon - c.minLoss
	p := newProbe(c, c.optimum)
	defer p.oracle.release()
	noises := p.sampleGradients()
	if h.Start == StartSample {
		// A sample's gradient is twice its distance long, so this one's squared distance is nearest f*.
		from = c.Sample(p.samples[nearestInSquaredNorm(noises, 4*c.minLoss)])
	}
	curvature := 2.0
	// Below this, the measured curvature makes the answers on EEG covariances cost more, by bench/search.
	const stiffStart = 2.5
	if measured := p.meanCurvatureFrom(from); measured > stiffStart && finite(measured) {
		curvature = measured
	}
	h.Centroid, h.Bias, h.Noise, h.Freedom = true, Mode{curvature, curvature / 2 * p.squaredDistance(from) / margin}, []Mode{{2, c.minLoss / margin}}, 1
	if c.minLoss == 0 {
		return
	}

	// The moments of the curvature along the noise give a two-point Gauss-Radau rule with a node at 2.
	mean, square := p.curvatureMoments(noises)
	if above := mean - 2; above > 0.01 {
		variance := max(square-mean*mean, 0)
		stiff, weight := mean+variance/above, above*above/(above*above+variance)
		// One sample's gradient has the variance 4 f*, and a Newton step turns a variance v into the excess v/2h.
		h.Noise = []Mode{{2, (1 - weight) * c.minLoss / margin}, {stiff, weight * 2 * c.minLoss / stiff / margin}}
	}
	h.Freedom, h.Kurtosis = noiseShape(noises, c.Len())
	h.Residual = Mode{mean, mean / 2 * p.squaredDistance(p.stepFrom(from, 1/curvature)) / margin}
}

func nearestInSquaredNorm(vectors [][]float64, target float64) int {
	squares := make([]float64, len(vectors))
	for i, v := range vectors {
		squares[i] = floats.Dot(v, v)
	}
	return floats.NearestIdx(squares, target)
}

// describeFromStart guesses from the curvature along the gradient at the start, and from the noise there.
func describeFromStart(problem Problem, h *Hints) {
	x := startOf(problem)
	p := newProbe(problem, x)
	defer p.oracle.release()
	curvature, slope := 1.0, floats.Norm(p.gradient, 2)
	if positive(slope) {
		// A loss that is flat or concave at the start gets a first step of length 1.
		if curvature = floats.Dot(p.hessianTimes(p.gradient), p.gradient) / (slope * slope); !(curvature > slope*1e-6) {
			curvature = slope
		}
	}
	const unknownNoise = 100 // what the default gap gives
	margin, noise := math.Abs(h.Epsilon-h.MinLoss), float64(unknownNoise)
	if h.MinLoss > 0 {
		noise = h.MinLoss / margin
	}
	start := (problem.Loss(x) - h.MinLoss) / margin
	if !positive(start) {
		start = unknownNoise
	}
	h.Bias, h.Noise, h.Freedom = Mode{curvature, start}, []Mode{{curvature, noise}}, 1
}

// A probe looks at a problem around one point, on samples from all over its data.
type probe struct {
	oracle      oracle
	size        int
	samples     []int
	x, gradient []float64
}

func newProbe(problem Problem, x []float64) probe {
	p := probe{oracle: newOracle(context.Background(), problem), size: len(x), x: x, gradient: make([]float64, len(x))}
	p.samples = make([]int, min(problem.Len(), max(samplesInASlice(p.size)/32, 16)))
	for i := range p.samples {
		// The golden ratio keeps the samples clear of any period in the data.
		_, jitter := math.Modf(float64(i) * math.Phi)
		p.samples[i] = int((float64(i) + jitter) * float64(problem.Len()) / float64(len(p.samples)))
	}
	p.oracle.gradients(p.gradient, x, p.samples)
	return p
}

// hessianTimes is a finite difference of the gradient along v.
func (p probe) hessianTimes(v []float64) []float64 {
	const length = 1e-3
	step := length / floats.Norm(v, 2)
	y := floats.ScaleTo(make([]float64, p.size), -step, v)
	p.oracle.Exps(y, p.x, y)
	return floats.ScaleTo(y, -1/step, p.gradientChangeTo(y))
}

// gradientChangeTo returns the gradient at y, transported to the probe's point, less the gradient there.
func (p probe) gradientChangeTo(y []float64) []float64 {
	change := make([]float64, p.size)
	p.oracle.gradients(change, y, p.samples)
	p.oracle.Transports(change, y, p.x, change)
	return floats.SubTo(change, change, p.gradient)
}

func (p probe) squaredDistance(y []float64) float64 {
	var squared [1]float64
	p.oracle.SquaredDistances(squared[:], p.x, y)
	return squared[0]
}

// meanCurvatureFrom returns the growth of the slope along the geodesic from the probe's point to y, over its length.
func (p probe) meanCurvatureFrom(y []float64) float64 {
	away := make([]float64, p.size)
	p.oracle.Logs(away, p.x, y)
	return floats.Dot(p.gradientChangeTo(y), away) / floats.Dot(away, away)
}

// stepFrom returns where a gradient step of size alpha leads from y. The probe's samples have
// their own centroid, beside the probe's point, so it takes that offset back.
func (p probe) stepFrom(y []float64, alpha float64) []float64 {
	v, y := make([]float64, p.size), slices.Clone(y)
	p.oracle.gradients(v, y, p.samples)
	p.oracle.Exps(y, y, floats.ScaleTo(v, -alpha, v))
	p.oracle.Transports(v, p.x, y, p.gradient)
	p.oracle.Exps(y, y, floats.ScaleTo(v, alpha, v))
	return y
}

// sampleGradients returns the gradient of each of the probe's samples.
func (p probe) sampleGradients() [][]float64 {
	flat := make([]float64, len(p.samples)*p.size)
	p.oracle.gradients(flat, slices.Repeat(p.x, len(p.samples)), p.samples)
	return slices.Collect(slices.Chunk(flat, p.size))
}

// curvatureMoments returns the mean and the mean square of the Hessian's eigenvalues, each
// weighted by the noise along it. Sums of the gradients with mixed signs are draws of that noise.
func (p probe) curvatureMoments(gradients [][]float64) (mean, square float64) {
	var total float64
	for draw := range min(max(256/p.size, 1), 8) {
		v, signs := make([]float64, p.size), newStream(0, draw)
		for _, g := range gradients {
			floats.AddScaled(v, float64(signs.below(1000))-499.5, g)
		}
		hv := p.hessianTimes(v)
		total, mean, square = total+floats.Dot(v, v), mean+floats.Dot(v, hv), square+floats.Dot(hv, hv)
	}
	return mean / total, square / total
}

// noiseShape returns the kurtosis and tr(C)² / tr(C²), for the covariance C of all the samples'
// gradients, from some of them. tr(C²) is the mean squared product of a pair, and one pair in so many
// samples is a gradient with itself.
func noiseShape(gradients [][]float64, samples int) (freedom, kurtosis float64) {
	const partners = 16
	var trace, own, others float64
	n, random := len(gradients), newStream(0, 0)
	for i, g := range gradients {
		square := floats.Dot(g, g)
		trace, own = trace+square/float64(n), own+square*square/float64(n)
		for range partners {
			product := floats.Dot(g, gradients[(i+1+random.below(n-1))%n])
			others += product * product / float64(n*partners)
		}
	}
	if trace == 0 {
		return 1, 1
	}
	freedom = trace * trace / (others + (own-others)/float64(samples))
	return min(max(freedom, 1), float64(len(gradients[0]))), own / (trace * trace)
}
