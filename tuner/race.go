package tuner

import (
	"context"
	"math"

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

// A pruneFunc is asked after each rung whether to stop. It gets the least value that the runs leave plausible.
type pruneFunc func(runs int, value float64) (bool, error)

func (r race) run(ctx context.Context, prune pruneFunc) (result, error) {
	series, res := r.NewSeries(r.config, 0), result{Point: objective.Point{Config: r.config}, Rungs: map[int]float64{}}
	runs, err := r.qualify(ctx, series, &res)
	for settled := false; err == nil && res.Reason == "" && !settled; runs = r.nextRung(runs) {
		settled, err = r.rung(ctx, series, runs, &res, prune)
	}
	res.OracleCalls += series.Calls
	return res, err
}

// qualify makes the cheap tests that can rule a trial out. It returns the runs of its first rung.
func (r race) qualify(ctx context.Context, series *stats.Series, res *result) (runs int, err error) {
	at, runs := cellOf(r.config), r.Round(0)
	oneStep := objective.Point{Config: r.config, Steps: 1, SFO: float64(at.batch)}
	switch {
	case r.ByShare() && r.summary.prunes(at, 0, r.Value(oneStep)):
		res.Reason = beaten
	case r.scouts():
		scout, err := r.Scout(ctx, r.config, r.limit(1))
		if res.OracleCalls = scout.Calls; !scout.Met {
			res.Reason, res.LastStep = r.whyNotMet(scout, 1), scout.LastStep
		}
		return runs, err
	case r.ByShare() && !r.summary.space.onGrid(at.batch) && r.summary.toBeat(at) != nil:
		// Between the frontier's batch sizes, a trial aims at a share just above the confidence
		// in whole steps. Few runs would deny it that half of the time, so they only screen it.
		for ; !r.enough(objective.Point{Runs: runs}, bestPrecision); runs = r.nextRung(runs) {
			if plausible, err := series.Screen(ctx, runs, r.limit(0)); !plausible || err != nil {
				res.Reason = beaten
				return runs, err
			}
		}
	}
	return runs, nil
}

// rung brings the series up to so many runs, and reports whether they settle the trial.
func (r race) rung(ctx context.Context, series *stats.Series, runs int, res *result, prune pruneFunc) (settled bool, err error) {
	grow, sketch := series.Grow, r.ByShare() && runs == r.Round(0) && !r.enough(objective.Point{Runs: runs}, cellPrecision)
	if sketch {
		grow = series.Sketch
	}
	if err := grow(ctx, runs, r.losses(), series.NextLimit(r.limit(runs))); err != nil {
		return false, err
	}
	if !series.Met {
		if !r.ByShare() {
			res.Point = series.Point
		}
		res.Reason, res.LastStep = r.whyNotMet(series, runs), series.LastStep
		return false, nil
	}
	res.Point, res.Rungs[runs] = series.Point, r.Value(series.Point)
	hopeful := res.Rungs[runs] - stats.StandardError(res.Point)
	switch pruned, err := prune(runs, hopeful); {
	case pruned:
		res.Reason = beaten
		return false, err
	case sketch || err != nil:
		return false, err
	}
	return r.isSettled(ctx, series, hopeful)
}

// nextRung has four times the runs, or only those that a cell needs.
func (r race) nextRung(runs int) int {
	if needed := r.Round(r.RunsFor(objective.Point{}, cellPrecision)); r.ByShare() && runs < needed {
		return min(4*runs, needed)
	}
	return min(4*runs, stats.MostRuns)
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
