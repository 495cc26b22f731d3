package tuner

import (
	"math"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// The relative standard errors of a trial's cost: if it may be the study's best, and if not.
const (
	bestPrecision = 0.03
	cellPrecision = 0.07
)

// The estimated seconds of one core that those two may take, under a budget.
const (
	bestSeconds = 1
	cellSeconds = 0.25
)

// An effort is how many runs fix a budget. It goes by counts and reads no clock, so that a study can be repeated.
type effort struct {
	// precise runs give cellPrecision. A frontier point gets cell of them, which is fewer
	// if they are slow. A candidate for the study's best gets best, and never fewer.
	precise, cell, best int
	// floor is the least K that fewer than precise runs may give, if the cell is slow. Looked at
	// step after step, they would meet their quorum by luck. So they only test the model's K.
	floor int
}

// newEffort returns that for runs at a batch size. The model expects them to take so many steps, or zero for a miss.
func newEffort(m stats.Meter, s *space, batchSize int, steps float64) effort {
	needed := func(precision float64) float64 { return m.RunsFor(objective.Point{}, precision) }
	expected := steps
	if steps == 0 {
		expected = 2 * m.Hints.SamplesNeeded() / float64(batchSize)
	}
	seconds := m.Hints.RunSeconds(batchSize, math.Ceil(expected))
	e := effort{precise: m.Round(needed(cellPrecision))}
	e.cell, e.best = e.precise, max(m.Round(min(needed(bestPrecision), bestSeconds/seconds)), e.precise)
	if affordable := m.Round(cellSeconds / seconds); affordable < e.precise && steps > 0 && s.wellModelled && m.Hints.Sampling == objective.SamplingIID {
		e.cell, e.floor = affordable, int(math.Ceil(steps))
	}
	return e
}

// minSteps returns the first step at which so many runs may give K.
func (e effort) minSteps(runs int) int {
	if runs < e.precise {
		return e.floor
	}
	return 0
}

// nextRung has four times the runs, or goes straight to the cell's or the best's once those are near.
func (e effort) nextRung(runs int) int {
	for _, goal := range []int{e.cell, e.best} {
		if runs < goal && goal <= 8*runs {
			return goal
		}
	}
	return min(4*runs, stats.MostRuns)
}
