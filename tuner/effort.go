package tuner

import (
	"cmp"
	"math"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// The relative standard errors of a trial's cost: if it may be the study's best, and if not.
const (
	bestPrecision = 0.03
	cellPrecision = 0.07
)

// How many seconds of one core such a trial may take under a budget, by estimate.
const (
	bestSeconds = 0.5
	cellSeconds = 0.25
)

// An effort is how many runs fix a budget. It goes by counts and reads no clock, so that a study can be repeated.
type effort struct {
	// precise runs give cellPrecision. A frontier point gets cell of them, which is fewer
	// if they are slow. A candidate for the study's best gets best, and never fewer.
	precise, cell, best int
	// expected is the model's K if cell is less than precise, and otherwise zero. So few runs only test it.
	expected int
}

// newEffort returns the effort at a batch size where the model expects so many steps, or zero for a miss.
func newEffort(m stats.Meter, s *space, batchSize int, steps float64) effort {
	needed := func(precision float64) float64 { return m.RunsFor(objective.Point{}, precision) }
	seconds := m.Hints.RunSeconds(batchSize, math.Ceil(cmp.Or(steps, 2*m.Hints.SamplesNeeded()/float64(batchSize))))
	e := effort{precise: m.Round(needed(cellPrecision))}
	e.cell, e.best = e.precise, max(m.Round(min(needed(bestPrecision), bestSeconds/seconds)), e.precise)
	if affordable := m.Round(cellSeconds / seconds); affordable < e.precise && steps > 0 && s.wellModelled && m.Hints.Sampling == objective.SamplingIID {
		e.cell, e.expected = affordable, int(math.Ceil(steps))
	}
	return e
}

func (e effort) isSlow() bool { return e.expected > 0 }

// expectedFor returns the K that so many runs test, or zero if they are enough to find it.
func (e effort) expectedFor(runs int) int {
	if runs < e.precise {
		return e.expected
	}
	return 0
}

// nextRung has four times the runs, or goes straight to the cell's or the best's once those are near:
// each rung makes all its runs anew, so one just below another would be wasted.
func (e effort) nextRung(runs int) int {
	for _, goal := range []int{e.cell, e.best} {
		if runs < goal && goal <= 8*runs {
			return goal
		}
	}
	return min(4*runs, stats.MostRuns)
}
