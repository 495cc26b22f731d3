package tuner

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

// Until a run reaches the target, only the loss tells step sizes apart. Scouting tries a
// ladder of them for a few steps, and then the best and its neighbours for ever more.
const (
	scoutSteps, scoutGrowth = 100, 4
	ladderRatio             = 3
	maxLadderSizes          = 9
)

// first returns a run while none has worked: the shortest step, at ever smaller batch sizes.
func (p frugalPlanner) first() (nextRun, error) {
	if len(p.running) > 0 {
		return nextRun{}, errWait
	}
	middle, failures := (len(p.space.grid)-1)/2, len(p.runs)%firstFailures
	b := p.space.grid[middle*(firstFailures-1-failures)/(firstFailures-1)]
	return nextRun{config: p.ladder(cell{p.space.schedules[0], b})[0], steps: p.limit(scoutSteps)}, nil
}

// ladder returns configurations across the range of alpha, with the other parameters in the middle of theirs.
func (p frugalPlanner) ladder(at cell) (ladder []objective.Config) {
	c := objective.Config{Schedule: at.schedule, BatchSize: at.batch}
	for _, a := range p.space.stepAxes(at.schedule) {
		c = c.With(a.Param, a.at(0.5))
		if a.Name == "horizon" { // A run ends there.
			c = c.With(a.Param, a.High)
		}
	}
	alpha := axis{objective.Alpha, p.space.alpha()}
	gaps := min(math.Ceil(math.Log(alpha.High/alpha.Low)/math.Log(ladderRatio)), maxLadderSizes-1)
	for i := range int(gaps) + 1 {
		ladder = append(ladder, p.space.snap(c.With(alpha.Param, alpha.at(float64(i)/max(gaps, 1))), frugalDigits))
	}
	return ladder
}

// scout returns a run of a schedule that has not reached the target. It works at the middle
// batch size, and then at the largest, which has the least noise.
func (p frugalPlanner) scout(schedule string, others []choice) (nextRun, error) {
	sizes := p.space.grid
	if i := slices.IndexFunc(sizes, p.crashes); i == 0 {
		sizes = slices.DeleteFunc(slices.Clone(sizes), p.crashes)
	} else if i > 0 {
		sizes = sizes[:i]
	}
	if len(sizes) == 0 {
		return nextRun{}, ErrFinished
	}
	for _, b := range []int{sizes[(len(sizes)-1)/2], sizes[len(sizes)-1]} {
		most := p.space.hints.MaxSteps
		if len(others) > 0 {
			most = p.limit(freshPruneRatio * max(others[0].steps, others[0].cost/float64(b)))
		}
		if next, err := p.nextOnLadder(p.ladder(cell{schedule, b}), most); !errors.Is(err, ErrFinished) {
			return next, err
		}
	}
	return nextRun{}, ErrFinished
}

// nextOnLadder replays the scouting of a ladder, up to the first run that it lacks.
func (p frugalPlanner) nextOnLadder(ladder []objective.Config, maxSteps int) (nextRun, error) {
	around := ladder
	for steps := min(scoutSteps, maxSteps); ; {
		var wait error
		best, least := around[0], math.Inf(1)
		for _, c := range around {
			loss, known := p.lossAfter(c, steps)
			switch {
			case known && loss < least:
				best, least = c, loss
			case known:
			case slices.ContainsFunc(p.running, func(r nextRun) bool { return r.config == c }):
				wait = errWait
			default:
				return nextRun{config: c, steps: steps}, nil
			}
		}
		if wait != nil {
			return nextRun{}, wait
		}
		i := slices.Index(ladder, best)
		neighbours := slices.Concat(ladder[i:i+1], ladder[max(i-1, 0):i], ladder[i+1:min(i+2, len(ladder))])
		if !slices.ContainsFunc(neighbours, func(c objective.Config) bool { _, known := p.lossAfter(c, steps); return !known }) {
			if steps == maxSteps {
				return nextRun{}, ErrFinished
			}
			steps = min(scoutGrowth*steps, maxSteps)
		}
		around = neighbours
	}
}

// lossAfter returns the loss of a configuration's first run that went so far, or could go no further.
func (p frugalPlanner) lossAfter(c objective.Config, steps int) (loss float64, known bool) {
	for _, o := range p.runs {
		switch {
		case o.Config != c:
		case !o.worked() || o.Reason == diverged:
			return math.Inf(1), true
		case cmp.Or(o.Reason, outOfSteps) == outOfSteps || o.LastStep >= steps:
			return o.FinalLoss, true
		}
	}
	return 0, false
}
