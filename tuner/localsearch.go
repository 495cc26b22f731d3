package tuner

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

// localSearch lists the candidates for one trial, the most promising first.
type localSearch struct {
	summary
	model *model
	rng   *rand.Rand
}

// A cell is left off the frontier after mostMisses trials that miss a target which others reach.
const mostMisses = 4

// A slow cell is refined only if it took modelErrorRatio times the steps that the model expects.
const modelErrorRatio = 1.5

// A cell whose mean first hit is below aboutOneStep has nothing to gain.
const aboutOneStep = 1.02

// candidates are a cell's, or those of the study's best for the zero cell.
func (l localSearch) candidates(at cell) []objective.Config {
	if at == (cell{}) {
		return l.aroundBest()
	}
	guess, held := l.model.guess(at).Config, l.incumbents[at]
	switch {
	case held == nil && (l.best() == nil || l.misses[at] < mostMisses):
		return slices.Concat([]objective.Config{guess}, l.fromHalfBatch(at), l.stepSizes(guess))
	case held != nil && held.Steps < aboutOneStep:
		return nil
	case held == nil, held.Steps <= modelErrorRatio*float64(l.model.effort(at).expected), l.rng.Float64() >= l.effortShare(held.SFO):
		return l.fromHalfBatch(at)
	}
	return slices.Concat(l.fromHalfBatch(at), l.patternMove(held), l.near(held.Config, l.space.stepAxes(at.schedule)))
}

// fromHalfBatch returns the incumbent at half a cell's batch size, with the cell's, if that took fewer steps.
// Less noise should take no more, so the cell has been searched in the wrong place.
func (l localSearch) fromHalfBatch(at cell) []objective.Config {
	held, half := l.incumbents[at], l.incumbents[cell{at.schedule, at.batch / 2}]
	if half == nil || held != nil && held.Steps <= half.Steps {
		return nil
	}
	c := half.Config
	c.BatchSize, c.Alpha = at.batch, c.Alpha*l.space.hints.FullStep(at.batch)/l.space.hints.FullStep(c.BatchSize)
	return []objective.Config{c}
}

// patternMove is Hooke and Jeeves's: what last gained, twice as far again.
func (l localSearch) patternMove(r *incumbent) []objective.Config {
	if r.previous.Schedule == "" {
		return nil
	}
	return []objective.Config{l.translate(r.Config, r.previous, r.Config, 2)}
}

// translate changes c's step parameters as they change from one configuration to another, so many times.
func (l localSearch) translate(c, from, to objective.Config, times float64) objective.Config {
	for _, a := range l.space.stepAxes(c.Schedule) {
		change := a.coordinate(to.Get(a.Param)) - a.coordinate(from.Get(a.Param))
		c = c.With(a.Param, a.value(a.coordinate(c.Get(a.Param))+times*change))
	}
	return c
}

// atBatchSize changes c's batch size, and its other parameters as the model's guess changes with that.
func (l localSearch) atBatchSize(c objective.Config, b int) objective.Config {
	guessNear := func(b int) objective.Config {
		distance := func(size int) float64 { return math.Abs(math.Log(float64(size) / float64(b))) }
		nearest := slices.MinFunc(l.space.grid, func(x, y int) int { return cmp.Compare(distance(x), distance(y)) })
		guess := l.model.guess(cell{c.Schedule, nearest}).Config
		guess.Alpha *= l.space.hints.FullStep(b) / l.space.hints.FullStep(nearest)
		return guess
	}
	c = l.translate(c, guessNear(c.BatchSize), guessNear(b), 1)
	c.BatchSize = b
	return c
}

// stepSizes looks for any step size that reaches the target, ever further from the guess and mostly below it.
func (l localSearch) stepSizes(guess objective.Config) (candidates []objective.Config) {
	for octaves := 0.5; octaves < 16; octaves *= 1.5 {
		for _, factor := range []float64{math.Exp2(-octaves), math.Exp2(octaves / 2)} {
			candidates = append(candidates, guess.With(objective.Alpha, guess.Alpha*factor))
		}
	}
	return append(candidates, l.near(guess, l.space.stepAxes(guess.Schedule))...)
}

// near is a compass search with ever shorter strides, and then random moves.
func (l localSearch) near(c objective.Config, axes []axis) (candidates []objective.Config) {
	for _, stride := range []float64{0.16, 0.45, 0.06, 1} {
		candidates = append(candidates, compass(c, axes, stride, false)...)
	}
	for range 8 {
		moved := c
		for _, a := range axes {
			moved = a.shift(moved, 0.2*l.rng.NormFloat64())
		}
		candidates = append(candidates, moved)
	}
	return candidates
}

// aroundBest moves the best incumbents over all batch sizes. One that is not far behind
// may yet win, so it picks among those, the better ones more often.
func (l localSearch) aroundBest() []objective.Config {
	contenders := l.contenders()
	if len(contenders) == 0 {
		return nil
	}
	r := contenders[int(math.Pow(l.rng.Float64(), 2)*float64(len(contenders)))]
	trades, moves := l.trades(r), append(l.patternMove(r), l.near(r.Config, l.space.free(r.Schedule))...)
	candidates := slices.Concat(moves, trades)
	if l.rng.IntN(2) == 0 {
		candidates = slices.Concat(trades, moves)
	}
	// Where the model is close, a move gains too little to repay slow runs.
	return slices.DeleteFunc(candidates, func(c objective.Config) bool { return l.space.wellModelled && l.model.isTooSlow(c, r.SFO) })
}

// trades are the largest batches with which r would just beat the best, in one step, or in
// half to twice its own. With few steps, the two trade in whole numbers and no small move finds these.
func (l localSearch) trades(r *incumbent) (candidates []objective.Config) {
	if l.space.batch().isFixed() {
		return nil
	}
	for _, gain := range []float64{0.1, 0.04, 0.01} {
		for _, factor := range []float64{1, 0, 0.5, 0.7, 1.4, 2} {
			p := r.Point
			p.Steps = max(math.Round(factor*r.Steps), 1)
			p.SFO *= p.Steps / r.Steps
			b := math.Floor(float64(r.BatchSize) * (1 - gain) * l.best().value / l.model.criterion.Value(p))
			c := l.atBatchSize(r.Config, int(l.space.batch().clamp(b)))
			if p.Steps == 1 { // One step is the same under every schedule.
				c.Schedule = l.space.schedules[0]
			}
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// anywhere draws from the whole space, often enough to find the last untried
// one among several thousand configurations.
func (l localSearch) anywhere(yield func(objective.Config) bool) {
	for range 1 << 17 {
		if !yield(l.draw()) {
			return
		}
	}
}

func (l localSearch) draw() objective.Config {
	c := objective.Config{Schedule: l.space.schedules[l.rng.IntN(len(l.space.schedules))]}
	for _, a := range l.space.free(c.Schedule) {
		if u := l.rng.Float64(); a.Integer {
			c = c.With(a.Param, math.Floor(a.Low+u*(a.High-a.Low+1)))
		} else {
			c = c.With(a.Param, a.at(u))
		}
	}
	return c
}
