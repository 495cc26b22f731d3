package tuner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/objective"
)

// A scaling says how runs at one batch size resemble those at another. After McCandlish
// et al. (arXiv:1812.06162), the steps grow as 1 + knee/b, and the best step size shrinks
// as a power of that: 1 for SGD, and about 1/2 for Adam.
type scaling struct {
	knee, power float64
	noise       float64 // the standard deviation of one run's log steps
}

func (s scaling) slowdown(batchSize int) float64 { return math.Log1p(s.knee / float64(batchSize)) }

// A fittedScaling is the likeliest scaling of a schedule's first runs.
type fittedScaling struct {
	scaling
	runs int
}

const (
	// missRatio is the steps that a miss counts as, over the best at its batch size.
	missRatio = 3.5
	// missNoise is the standard deviation of that, in log steps.
	missNoise = 0.3
	// refitEvery is how many runs share a scaling.
	refitEvery = 6
)

// A stepsModel is a Gaussian process for the log steps of one schedule, about a scaling.
type stepsModel struct {
	scaling
	axes []axis // the free ones, beside the batch size
	// fewest holds the least steps so far at each batch size.
	fewest map[int]float64

	inputs  [][]float64
	level   float64
	factor  blas64.Triangular // U, for the runs' covariance UᵀU
	weights []float64         // U⁻ᵀ times their residuals
}

// fit returns the model of a schedule's runs, or nil if none has reached the target.
func (p frugalPlanner) fit(schedule string) *stepsModel {
	m := &stepsModel{axes: p.space.stepAxes(schedule), fewest: map[int]float64{}}
	runs := filter(p.runs, func(o observation) bool { return o.Schedule == schedule })
	first := slices.IndexFunc(runs, observation.reached)
	if first < 0 {
		return nil
	}
	early := len(runs) - (len(runs)-first-1)%refitEvery
	if p.scalings[schedule].runs != early {
		p.scalings[schedule] = fittedScaling{m.fitScaling(m.samples(runs[:early]), p.space.grid), early}
	}
	m.condition(p.scalings[schedule].scaling, m.samples(runs))
	return m
}

// A sample is a run as the model sees it.
type sample struct {
	objective.Config
	logSteps   float64
	extraNoise float64 // a standard deviation, for a run that missed
}

// samples leaves out the runs that were ended too soon to tell anything.
func (m *stepsModel) samples(runs []observation) (samples []sample) {
	clear(m.fewest)
	for _, o := range runs {
		if fewest, ok := m.fewest[o.BatchSize]; o.reached() && (!ok || stepsOf(o) < fewest) {
			m.fewest[o.BatchSize] = stepsOf(o)
		}
	}
	for _, o := range runs {
		if o.reached() {
			samples = append(samples, sample{o.Config, math.Log(stepsOf(o)), 0})
		} else if m.isMiss(o) {
			steps := missRatio * m.reference(o.BatchSize)
			if o.Reason == givenUp {
				steps = max(steps, missRatio/pruneRatio*min(float64(o.LastStep), 2*steps))
			}
			samples = append(samples, sample{o.Config, math.Log(steps), missNoise})
		}
	}
	return samples
}

// stepsOf counts in steps of the first batch size, since a batch may grow.
func stepsOf(o observation) float64 { return max(o.SFO/float64(o.BatchSize), 1) }

// reference returns the fewest steps at a batch size, or else what the others promise: a
// larger batch needs no more steps, and a smaller one no more gradients.
func (m *stepsModel) reference(batchSize int) float64 {
	if fewest, ok := m.fewest[batchSize]; ok {
		return fewest
	}
	least := math.Inf(1)
	for b, steps := range m.fewest {
		least = min(least, steps*max(float64(b)/float64(batchSize), 1))
	}
	return least
}

// isMiss reports whether a run failed to reach the target although it had steps enough.
func (m *stepsModel) isMiss(o observation) bool {
	if !o.worked() { // A crash is the step size's fault only if the batch size works.
		return m.fewest[o.BatchSize] > 0
	}
	return !o.reached() && (o.Reason != givenUp || float64(o.LastStep) > 1.5*m.reference(o.BatchSize))
}

// fitScaling maximises the marginal likelihood along each of a scaling's numbers in turn.
func (m *stepsModel) fitScaling(samples []sample, batchSizes []int) scaling {
	low, high := float64(batchSizes[0]), float64(batchSizes[len(batchSizes)-1])
	best := scaling{knee: math.Sqrt(low * high), power: 1, noise: 0.15}
	most := m.condition(best, samples)
	try := func(s scaling) {
		if likelihood := m.condition(s, samples); likelihood > most+0.01 {
			best, most = s, likelihood
		}
	}
	for knee := low / 4; knee <= 4*high; knee *= 2 {
		try(scaling{knee, best.power, best.noise})
	}
	for _, power := range []float64{0.5, 0} {
		try(scaling{best.knee, power, best.noise})
	}
	for _, noise := range []float64{0.04, 0.08, 0.25, 0.4, 0.6} {
		try(scaling{best.knee, best.power, noise})
	}
	return best
}

// condition fits the process to samples, and returns their log likelihood less a constant.
func (m *stepsModel) condition(s scaling, samples []sample) float64 {
	n := len(samples)
	m.scaling, m.inputs, m.weights = s, make([][]float64, n), make([]float64, n)
	covariances := mat.NewSymDense(n, nil)
	for i, run := range samples {
		m.inputs[i], m.weights[i] = m.input(run.Config), run.logSteps-s.slowdown(run.BatchSize)
		for j := range i {
			covariances.SetSym(i, j, covariance(m.inputs[i], m.inputs[j]))
		}
		covariances.SetSym(i, i, covariance(m.inputs[i], m.inputs[i])+s.noise*s.noise+run.extraNoise*run.extraNoise)
	}
	m.level = floats.Sum(m.weights) / float64(n)
	floats.AddConst(-m.level, m.weights)
	var cholesky mat.Cholesky
	cholesky.Factorize(covariances) // The noise makes it positive definite.
	m.factor = cholesky.RawU().(*mat.TriDense).RawTriangular()
	m.whiten(m.weights)
	return -(floats.Dot(m.weights, m.weights) + cholesky.LogDet()) / 2
}

func (m *stepsModel) whiten(v []float64) {
	blas64.Trsv(blas.Trans, m.factor, blas64.Vector{N: len(v), Inc: 1, Data: v})
}

// predict returns the mean of a configuration's log steps, and the standard deviation of that.
func (m *stepsModel) predict(c objective.Config) (mean, deviation float64) {
	x, shared := m.input(c), make([]float64, len(m.inputs))
	for i, input := range m.inputs {
		shared[i] = covariance(x, input)
	}
	m.whiten(shared)
	return m.level + m.slowdown(c.BatchSize) + floats.Dot(shared, m.weights), math.Sqrt(max(covariance(x, x)-floats.Dot(shared, shared), 0))
}

// rescale returns the configuration at batch size b that resembles c.
func (m *stepsModel) rescale(c objective.Config, b int) objective.Config {
	c.Alpha *= math.Exp(m.power * (m.slowdown(c.BatchSize) - m.slowdown(b)))
	c.BatchSize = b
	return c
}

// input places a configuration so that a distance of 1 changes the steps about as much in any direction.
func (m *stepsModel) input(c objective.Config) []float64 {
	const batchLengthScale = 5
	x := []float64{math.Log(float64(c.BatchSize)) / batchLengthScale}
	c.Alpha *= math.Exp(m.power * m.slowdown(c.BatchSize))
	for _, a := range m.axes {
		x = append(x, a.coordinate(c.Get(a.Param))/lengthScale(a))
	}
	return x
}

func lengthScale(a axis) float64 {
	if a.Name == objective.Alpha.Name {
		return 1.2
	}
	return math.Abs(a.coordinate(a.High)-a.coordinate(a.Low)) / 2
}

// covariance is Matérn's of order 5/2.
func covariance(x, y []float64) float64 {
	const amplitude, lengthFactor = 1.2, 1.7 // of the log steps, and in length scales
	var squared float64
	for i := range x {
		squared += (x[i] - y[i]) * (x[i] - y[i])
	}
	r := math.Sqrt(5*squared) / lengthFactor
	return amplitude * amplitude * (1 + r + r*r/3) * math.Exp(-r)
}
