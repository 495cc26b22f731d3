package tuner

import (
	"context"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// A mean first hit is cheap to measure, and its minimum is flat.
const firstHitPrecision = 0.6

// Below fewSteps, one step is more than a seventh of the cost.
const fewSteps = 8

// A race measures one configuration, rung by rung, on the seeds that all trials share.
type race struct {
	stats.Meter
	proposal
	effort effort // under a budget
}

func newRace(m stats.Meter, p proposal) race {
	r := race{Meter: m, proposal: p}
	if m.ByShare() {
		r.effort = newEffort(m, p.summary.space, p.config.BatchSize, p.steps)
	}
	return r
}

// A pruneFunc is asked after each rung whether to stop. It gets the least value that the runs leave plausible.
type pruneFunc func(runs int, value float64) (bool, error)

func (r race) run(ctx context.Context, prune pruneFunc) (result, error) {
	series, res := r.NewSeries(r.config, 0), result{Point: objective.Point{Config: r.config}, Rungs: map[int]float64{}}
	runs, err := r.qualify(ctx, series, &res)
	for settled := false; err == nil && res.Reason == "" && !settled; runs = r.effort.nextRung(runs) {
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
		res.Reason = outraced
	case r.scouts():
		scout, err := r.Scout(ctx, r.config, r.limit(1))
		res.OracleCalls = scout.Calls
		if !scout.Met {
			res.Reason, res.LastStep = r.whyNotMet(scout, 1), scout.LastStep
		}
		return runs, err
	case r.ByShare() && !r.summary.space.onGrid(at.batch) && r.summary.toBeat(at) != nil:
		// Between the frontier's batch sizes, a trial aims at a share just above the confidence
		// in whole steps. Few runs would deny it that half of the time, so they only screen it,
		// for as long as that costs little beside its last rung.
		for ; 3*runs <= r.effort.best; runs *= 4 {
			if plausible, err := series.Screen(ctx, runs, r.limit(0)); !plausible || err != nil {
				res.Reason = outraced
				return runs, err
			}
		}
		return r.effort.best, nil
	}
	return runs, nil
}

// rung brings the series up to so many runs, and reports whether they settle the trial.
func (r race) rung(ctx context.Context, series *stats.Series, runs int, res *result, prune pruneFunc) (settled bool, err error) {
	limit := series.NextLimit(r.limit(runs))
	limit.Expected = r.effort.expectedFor(runs)
	grow, sketch := series.Grow, runs == r.Round(0) && runs < r.effort.cell
	switch {
	case limit.Expected > 0:
	case sketch:
		grow = series.Sketch
	case r.ByShare() && runs >= r.effort.best:
		grow = series.Certify
	}
	if err := grow(ctx, runs, r.losses(), limit); err != nil {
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
	leastPlausible := res.Rungs[runs] - stats.StandardError(res.Point)
	switch pruned, err := prune(runs, leastPlausible); {
	case pruned:
		res.Reason = outraced
		return false, err
	case err != nil:
		return false, err
	case sketch && series.Reached < 1:
		return false, nil
	}
	best := r.summary.best()
	mayWin := best == nil || leastPlausible <= best.value
	if r.ByShare() {
		return r.settlesBudget(ctx, series, mayWin)
	}
	return r.settlesMean(series.Point, mayWin), nil
}

// losses spares large data a pass for each rung.
func (r race) losses() int {
	const longestPass = 1e-3 // seconds
	if float64(r.Hints.Samples)*r.Hints.GradientSeconds > longestPass {
		return 0
	}
	return 1
}

// settlesMean reports whether a mean first hit has about the runs that its precision needs.
func (r race) settlesMean(p objective.Point, mayWin bool) bool {
	precision := r.summary.precision(p.SFO)
	if mayWin {
		precision = bestPrecision
	}
	return 2*p.Runs > stats.MostRuns || 1.5*float64(p.Runs) >= r.RunsFor(p, precision*firstHitPrecision)
}

// settlesBudget reports whether more runs are unlikely to change K by what matters.
func (r race) settlesBudget(ctx context.Context, s *stats.Series, mayWin bool) (bool, error) {
	enough := !mayWin && (s.Runs >= r.effort.cell || 1.5*float64(s.Runs) >= r.RunsFor(s.Point, r.summary.precision(s.SFO)))
	switch {
	case s.Runs >= r.effort.best, enough && r.effort.isSlow():
		return true, nil
	case !enough && !r.isFarPastConfidence(s.Point, mayWin):
		return false, nil
	case enough && s.Steps >= fewSteps:
		return true, nil
	}
	sooner, err := s.MayHoldSooner(ctx)
	return !sooner, err
}

// isFarPastConfidence reports whether the share has gone far past the confidence in one step. Where
// the model expects that, a frontier point needs only its first runs to agree.
func (r race) isFarPastConfidence(p objective.Point, mayWin bool) bool {
	expected := 0 < r.steps && r.steps <= p.Steps && p.Steps < fewSteps
	return p.ReachedCI[0] >= r.Confidence || expected && !mayWin && p.Reached == 1
}
