package tuner

import (
	"cmp"
	"math"
	"sort"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// This file decides when a race gives its runs up.

// limit returns where the runs can no longer give a useful result.
func (r race) limit(runs int) stats.Limit {
	b := float64(r.config.BatchSize)
	if held := r.summary.toBeat(cellOf(r.config)); held != nil {
		bound := r.summary.bar(held, runs)
		if !r.ByShare() && !r.Deterministic {
			// A mean can come back, but one run that stalls must not use the steps of hundreds.
			return stats.Limit{Cost: 2 * bound, Steps: int(32*bound/b) + 1}
		}
		// No optimiser takes fewer than b gradients a step.
		steps := sort.Search(r.Hints.MaxSteps, func(k int) bool {
			return r.Value(objective.Point{Config: r.config, Steps: float64(k + 1), SFO: float64(k+1) * b}) >= bound
		})
		return stats.Limit{Cost: bound, Steps: max(steps, 1)}
	}
	var limit stats.Limit
	if best := r.summary.best(); best != nil {
		limit = stats.GiveUpLimit(objective.Point{SFO: best.SFO, Steps: r.summary.fewestSteps()}, r.config.BatchSize, r.dropRatio())
	}
	// Allow many times what is expected, and more after each miss. Starting over keeps a
	// study that always misses cheap. A cell with nothing else to try has just one chance.
	times := 4 * math.Pow(4, float64(r.summary.misses[cellOf(r.config)]%mostMisses))
	if len(r.summary.space.stepAxes(r.config.Schedule)) == 0 {
		if times = 16; !r.ByShare() {
			return limit
		}
	}
	steps := r.steps
	if steps == 0 {
		steps = r.Hints.SamplesNeeded()/b + r.Hints.FullStep(r.config.BatchSize)/r.config.Alpha
	}
	if steps = times * (steps + 2); !r.ByShare() && !r.Deterministic {
		// First hits have a long tail, so the allowance is for their mean.
		limit.Cost, steps = min(cmp.Or(limit.Cost, math.Inf(1)), 4*steps*b), 64*steps
	}
	limit.Steps = int(min(steps, 1<<30))
	if r.Hints.VarianceReduced { // Snapshots take most of the cost.
		limit.Cost = min(cmp.Or(limit.Cost, math.Inf(1)), times*8*float64(r.Hints.Samples))
	}
	return limit
}

// dropRatio is how many times the best's cost a cell may have, and still be on the frontier.
// One first hit is cheap to try, and a quorum is not.
func (r race) dropRatio() float64 {
	if r.ByShare() {
		return 32
	}
	return 4096
}

// scouts reports whether one run should go first, because the model expects none to reach the target.
func (r race) scouts() bool {
	if r.Deterministic || r.summary.toBeat(cellOf(r.config)) != nil {
		return false
	}
	limit := r.limit(1)
	return r.steps == 0 || limit.Cost > 0 && r.steps*float64(r.config.BatchSize) > limit.Cost
}

func (r race) whyNotMet(s *stats.Series, runs int) string {
	switch {
	case s.Diverged > 0 && (!r.ByShare() || float64(s.Diverged) > (1-r.Confidence)*float64(runs)):
		return diverged
	case s.LastStep >= r.Hints.MaxSteps:
		return outOfSteps
	case r.summary.toBeat(cellOf(r.config)) != nil:
		return outraced
	}
	return givenUp
}
