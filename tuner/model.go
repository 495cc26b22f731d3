package tuner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// A model predicts the cost of RSGD without a gradient, from the loss as a quadratic.
// Along a direction of curvature h, the error follows e <- (1 - αh) e + α noise, so its
// mean and variance follow short recursions. The model only proposes: runs decide.
type model struct {
	space     *space
	criterion stats.Criterion
	z         float64 // the normal quantile of the share of runs that must be below the target
	guesses   map[cell]guess
	// decisiveRuns fix a budget to bestPrecision.
	decisiveRuns float64
}

// A guess is the model's best for a cell.
type guess struct {
	objective.Point
	value float64 // infinite if the model expects no configuration to reach the target
}

// firstHitShare is about the share of the runs that is below the target at their mean first hit.
const firstHitShare = 0.25

func newModel(s *space, criterion stats.Criterion) *model {
	share := firstHitShare
	if criterion.ByShare() {
		share = criterion.Confidence
	}
	m := &model{space: s, criterion: criterion, z: distuv.UnitNormal.Quantile(share), guesses: map[cell]guess{}}
	m.decisiveRuns = m.meter().RunsFor(objective.Point{}, bestPrecision)
	return m
}

// A schedule that freezes just below the target would never reach it if the model erred a
// little. So a prediction is the mean of the costs to the target and to safeShare of it.
const safeShare = 0.85

// predict returns c's point, with fractional steps so that it varies smoothly, and its
// value. It may be any value above bound, in place of one that is.
func (m *model) predict(c objective.Config, bound float64) guess {
	h := m.space.hints
	var room [4]float64
	bias, residual, noise := h.Bias.Excess, 0.0, room[:len(h.Noise)]
	p, before, found := objective.Point{Config: c}, max(bias, 2), guess{objective.Point{Config: c}, math.Inf(1)}
	// The step size changes slowly, so later steps go in blocks.
	for k, limit := 0, c.StepLimit(h.MaxSteps); k < limit && m.criterion.Cost(p) < min(2*bound, 4*found.value); {
		steps := min(1+k/12, limit-k)
		alpha, b := c.StepSize(k+steps/2), float64(c.BatchAt(k+steps/2))
		if h.Gradient == objective.GradientSum {
			alpha *= b
		}
		bias, residual = bias*contraction(alpha*h.Bias.Curvature, steps), residual*contraction(alpha*h.Residual.Curvature, steps)
		if k == 0 {
			rate := alpha * h.Bias.Curvature
			residual = h.Residual.Excess * rate * rate
		}
		for i, mode := range h.Noise {
			rate := alpha * mode.Curvature
			level := mode.Excess / m.effectiveBatch(b, rate) * rate / (2 - rate) // where the excess would settle
			noise[i] = level + (noise[i]-level)*contraction(rate, steps)
		}
		after := m.quantile(bias+residual, noise)
		crossing := func(level float64) objective.Point {
			taken := float64(steps) * min(math.Log(before/level)/math.Log(before/max(after, 1e-9)), 1)
			return objective.Point{Config: c, Steps: p.Steps + taken, SFO: p.SFO + taken*b}
		}
		if after < 1 && found.Steps == 0 {
			found.Point = crossing(1)
			found.value = m.criterion.Value(found.Point)
		}
		if after < safeShare {
			return guess{found.Point, (found.value + m.criterion.Value(crossing(safeShare))) / 2}
		}
		p.Steps, p.SFO, k, before = p.Steps+float64(steps), p.SFO+float64(steps)*b, k+steps, after
	}
	return guess{found.Point, 2.5 * found.value}
}

// contraction is the factor by which so many steps shrink a squared error.
func contraction(rate float64, steps int) float64 {
	factor := 1.0
	for square := (1 - rate) * (1 - rate); steps > 0; square, steps = square*square, steps/2 {
		if steps%2 == 1 {
			factor *= square
		}
	}
	return factor
}

// effectiveBatch is the size of the batch with replacement that is as noisy as b. Without
// replacement the noise cancels over an epoch, if the error lasts that long.
func (m *model) effectiveBatch(b, rate float64) float64 {
	if n := float64(m.space.hints.Samples); m.space.hints.Sampling != objective.SamplingIID {
		return b / max(1-b/n, 1e-9) * (1 + 6*b/(n*rate))
	}
	return b
}

// quantile returns that of the excess loss, as a noncentral chi-squared variable, after
// Wilson and Hilferty.
func (m *model) quantile(bias float64, noise []float64) float64 {
	var variance float64
	for _, excess := range noise {
		variance += excess
	}
	mean := bias + variance
	spread := 2 * variance * (variance + 2*bias) / (9 * m.space.hints.Freedom * mean * mean)
	if root := 1 - spread + m.z*math.Sqrt(spread); mean > 0 {
		return mean * root * root * root
	}
	return mean
}

// guess returns the cell's best configuration under the model.
func (m *model) guess(at cell) guess {
	g, known := m.guesses[at]
	if !known {
		g = m.optimise(at)
		g.Config = m.space.snap(g.Config, shortDigits)
		m.guesses[at] = g
	}
	return g
}

// rank is low for the cells that are likeliest to win. It is the value of the cell's guess,
// once its last step is taken in full.
func (m *model) rank(at cell) float64 {
	g, b := m.guess(at), float64(at.batch)
	switch h := m.space.hints; {
	case h.VarianceReduced: // Its steps should be few, and cost little beside a snapshot.
		return math.Abs(math.Log(b * b / float64(h.Samples)))
	case math.IsInf(g.value, 0): // Larger batches are likelier to reach the target.
		return math.MaxFloat64 / b
	}
	g.Steps, g.SFO = math.Ceil(g.Steps), g.SFO*math.Ceil(g.Steps)/g.Steps
	return m.criterion.Value(g.Point)
}

// isTooSlow reports whether a configuration of such a cost would take far too long to prove itself the study's best.
// The first step takes hardly any time.
func (m *model) isTooSlow(c objective.Config, sfo float64) bool {
	return m.decisiveRuns*m.space.hints.RunSeconds(c.BatchSize, math.Round(sfo/float64(c.BatchSize))-1) > bestSeconds
}

func (m *model) meter() stats.Meter { return stats.Meter{Criterion: m.criterion, Hints: m.space.hints} }

// effort returns how many runs a budget gets in a cell.
func (m *model) effort(at cell) effort {
	return newEffort(m.meter(), m.space, at.batch, m.guess(at).Steps)
}

// fullStep returns a cell's full step, with every decay at its default. Under inverse, that is the running mean.
func (m *model) fullStep(at cell) objective.Config {
	c := objective.Config{Schedule: at.schedule, BatchSize: at.batch, Alpha: m.space.hints.FullStep(at.batch)}
	return m.space.snap(c.WithDefaults(1), exactDigits)
}

// optimise finds what suits RSGD in a cell, and adapts that to the optimiser.
func (m *model) optimise(at cell) guess {
	s := m.space
	rsgdParams := objective.Config{Schedule: at.schedule, Warmup: 1, Stage: 1}.Params()
	axes := slices.DeleteFunc(s.stepAxes(at.schedule), func(a axis) bool {
		return !slices.ContainsFunc(rsgdParams, func(p objective.Param) bool { return p.Name == a.Name })
	})
	first := m.fullStep(at)
	var best guess
	if s.hints.LongSteps {
		best = guess{objective.Point{Config: slowestDecay(first, axes)}, math.Inf(1)}
	} else {
		best = m.minimise(first, axes)
	}
	// The model knows little of how noise cancels at the end of an epoch. The running mean cancels all of it.
	if s.hints.Sampling != objective.SamplingIID && !s.hints.LongSteps && isRunningMean(first) && (best.Steps == 0 || best.SFO > float64(s.hints.Samples)/2) {
		best.Config = first
	}
	for _, a := range s.stepAxes(at.schedule) { // The optimiser chooses its own.
		if !slices.ContainsFunc(axes, func(b axis) bool { return a.Name == b.Name }) {
			best.Config = best.With(a.Param, 0)
		}
	}
	best.Config = best.Adapted(s.hints)
	return best
}

// isRunningMean reports whether c's steps shrink as 1/k.
func isRunningMean(c objective.Config) bool { return math.Abs(c.StepSize(0)/c.StepSize(6)-7) < 1e-9 }

// minimise scans a coarse grid, and refines its best by compass search.
func (m *model) minimise(first objective.Config, axes []axis) guess {
	best := m.predict(first, math.Inf(1))
	try := func(c objective.Config) (improved bool) {
		if g := m.predict(c, best.value); g.value < best.value*(1-1e-4) {
			best, improved = g, true
		}
		return improved
	}
	const gridSize = 600
	m.scan(first, axes, 2+int(math.Pow(gridSize, 1/float64(max(len(axes), 2)))), try)
	for stride := 0.5; stride > 0.02 && !math.IsInf(best.value, 0); {
		if !slices.ContainsFunc(compass(best.Config, axes, stride, true), try) {
			stride /= 2
		}
	}
	return best
}

// slowestDecay puts each parameter but alpha at the end of its range that keeps the steps longest.
func slowestDecay(c objective.Config, axes []axis) objective.Config {
	const later = 16
	for _, a := range axes {
		low, high := c.With(a.Param, a.Low), c.With(a.Param, a.High)
		switch {
		case a.Name == objective.Alpha.Name:
		case low.StepLimit(later+1) <= later || high.StepSize(later) > low.StepSize(later):
			c = high
		default:
			c = low
		}
	}
	return c
}

// scan tries so many values on each axis, and also the one that c has.
func (m *model) scan(c objective.Config, axes []axis, values int, try func(objective.Config) bool) {
	if len(axes) == 0 {
		try(c)
		return
	}
	m.scan(c, axes[1:], values, try)
	for i := range values {
		m.scan(c.With(axes[0].Param, axes[0].at(1-(float64(i)+0.5)/float64(values))), axes[1:], values, try)
	}
}

// compass returns the neighbours of c along each axis, and perhaps along each pair of them.
func compass(c objective.Config, axes []axis, stride float64, diagonals bool) (neighbours []objective.Config) {
	for i, a := range axes {
		for _, length := range []float64{stride, -stride} {
			moved := a.shift(c, length)
			if neighbours = append(neighbours, moved); diagonals {
				neighbours = append(neighbours, compass(moved, axes[i+1:], stride, false)...)
			}
		}
	}
	return neighbours
}
