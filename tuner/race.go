package tuner

import (
	"cmp"
	"context"
	"math"
	"sort"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// The relative standard errors of a trial's cost: if it may be the study's best, and if not.
const (
	bestPrecision = 0.03
	cellPrecision = 0.07
)

// A mean first hit is cheap to measure, and its minimum is flat.
const firstHitPrecision = 0.6

// Below fewSteps, one step is more than a seventh of the cost.
const fewSteps = 8

// A race measures one configuration, rung by rung, on the seeds that all trials share.
type race struct {
	stats.Meter
	proposal
}

// expectedValue returns the value that a configuration as good as the incumbent may show
// on so many runs. It may or may not share the incumbent's luck on those seeds.
func (r *incumbent) expectedValue(runs int) float64 { return max(r.Rungs[runs], r.value) }

// run asks prune after each rung whether to stop, and gives it the least value that the
// runs leave plausible.
func (r race) run(ctx context.Context, prune func(runs int, value float64) (bool, error)) (result, error) {
	series, res := r.NewSeries(r.config, 0), result{Point: objective.Point{Config: r.config}, Rungs: map[int]float64{}}
	oneStep := objective.Point{Config: r.config, Steps: 1, SFO: float64(r.config.BatchSize)}
	if r.ByShare() && r.summary.prunes(cellOf(r.config), 0, r.Value(oneStep)) {
		res.Reason = beaten
		return res, nil
	}
	if r.scouts() {
		scout, err := r.Scout(ctx, r.config, r.limit(1))
		if series.Calls = scout.Calls; !scout.Met || err != nil {
			res.OracleCalls, res.Reason, res.LastStep = scout.Calls, r.whyNotMet(scout, 1), scout.LastStep
			return res, err
		}
	}
	for runs := r.Round(0); ; runs = r.nextRung(runs) {
		if r.onlyScreens(runs) {
			plausible, err := series.Screen(ctx, runs, r.limit(0))
			if res.OracleCalls = series.Calls; plausible && err == nil {
				continue
			}
			res.Reason = beaten
			return res, err
		}
		limit := series.NextLimit(r.limit(runs))
		err := series.Grow(ctx, runs, r.losses(), limit)
		if res.OracleCalls = series.Calls; err != nil {
			return res, err
		}
		if !series.Met {
			if !r.ByShare() || series.Diverged > 0 && res.Runs == 0 {
				res.Point = series.Point
			}
			res.Reason, res.LastStep = r.whyNotMet(series, runs), series.LastStep
			return res, nil
		}
		res.Point, res.Rungs[runs] = series.Point, r.Value(series.Point)
		hopeful := res.Rungs[runs] - stats.StandardError(res.Point)
		if pruned, err := prune(runs, hopeful); pruned || err != nil {
			res.Reason = beaten
			return res, err
		}
		settled, err := r.isSettled(ctx, series, hopeful)
		if res.OracleCalls = series.Calls; settled || err != nil {
			return res, err
		}
	}
}

// nextRung has four times the runs, or only those that a cell needs.
func (r race) nextRung(runs int) int {
	if needed := r.Round(r.RunsFor(objective.Point{}, cellPrecision)); r.ByShare() && runs < needed {
		return min(4*runs, needed)
	}
	return min(4*runs, stats.MostRuns)
}

// onlyScreens reports whether so many runs are too few to settle a trial between the
// frontier's batch sizes. Such a trial aims at a share just above the confidence in whole
// steps, and few runs would deny it that half of the time.
func (r race) onlyScreens(runs int) bool {
	at := cellOf(r.config)
	return r.ByShare() && !r.summary.space.onGrid(at.batch) && r.summary.toBeat(at) != nil && !r.enough(objective.Point{Runs: runs}, bestPrecision)
}

// enough reports whether a point has about the runs that a precision needs.
func (r race) enough(p objective.Point, precision float64) bool {
	if !r.ByShare() {
		precision *= firstHitPrecision
	}
	return 2*p.Runs > stats.MostRuns || 1.5*float64(p.Runs) >= r.RunsFor(p, precision)
}

// losses spares large data a pass for each rung.
func (r race) losses() int { return min(1<<16/r.Hints.Samples, 1) }

// limit returns where the runs have become hopeless.
func (r race) limit(runs int) stats.Limit {
	b := float64(r.config.BatchSize)
	if held := r.summary.toBeat(cellOf(r.config)); held != nil {
		bound := held.expectedValue(runs)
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
	limit.Steps = int(min(times*(steps+2), 1<<30))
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

// scouts reports whether one run should go first, because the model doubts that any will reach the target.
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
		return beaten
	}
	return givenUp
}

// isSettled reports whether the trial has had runs enough.
func (r race) isSettled(ctx context.Context, s *stats.Series, hopeful float64) (bool, error) {
	precision := cellPrecision / math.Sqrt(r.summary.effortShare(s.SFO))
	if best := r.summary.best(); best == nil || hopeful <= best.value {
		precision = bestPrecision
	}
	settled := r.enough(s.Point, precision)
	switch {
	case !r.ByShare() || r.enough(s.Point, bestPrecision):
		return settled, nil
	case !settled && s.ReachedCI[0] < r.Confidence: // Otherwise the share has leapt past it in one step.
		return false, nil
	case s.Steps >= fewSteps:
		return true, nil
	}
	sooner, err := s.MayHoldSooner(ctx)
	return !sooner, err
}
