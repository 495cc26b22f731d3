package tuner

import (
	"context"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// A validation measures the points of an answer again, on seeds that took no part in choosing them.
type validation struct {
	stats.Meter
	summary summary
	workers int
}

// run returns the measured points, the best first, and puts the curves and baselines in a.
func (v validation) run(ctx context.Context, a *Answer) ([]objective.Point, error) {
	points := v.summary.candidates()
	if len(points) == 0 {
		return nil, nil
	}
	var jobs []func() error
	for i := 1; i < len(points); i++ {
		jobs = append(jobs, func() (err error) {
			points[i], err = v.Confirm(ctx, points[i], v.runs(points[i]))
			return err
		})
	}
	if e, ok := v.Evaluator.(objective.Experiment); ok {
		jobs = slices.Concat(v.baselines(ctx, e, a, points[0]), jobs, v.curves(ctx, e, a))
	}
	if err := parallel.For(ctx, len(jobs), v.workers, func(i int) error { return jobs[i]() }); err != nil {
		return nil, err
	}

	// Measuring the knee closely may move it.
	v.Workers = v.workers
	for closely, next := map[objective.Config]bool{}, points[0].Config; !closely[next]; {
		i := slices.IndexFunc(points, func(p objective.Point) bool { return p.Config == next })
		var err error
		if points[i], err = v.Confirm(ctx, points[i], v.headlineRuns(points[i])); err != nil {
			return nil, err
		}
		closely[next] = true
		if credible := a.credible(points); len(credible) > 0 {
			next = credible[a.knee(credible)].Config
		}
	}
	return points, nil
}

// runs returns enough to test a budget, which takes half as many as to find it, or else to decide a tie.
func (v validation) runs(p objective.Point) int {
	precision := v.summary.precision(p.SFO)
	if v.ByShare() {
		return min(p.Runs, v.Round(v.RunsFor(p, precision)/2))
	}
	if v.Value(p) <= contender*v.summary.best().value {
		precision = bestPrecision
	}
	return v.Round(v.RunsFor(p, precision*firstHitPrecision))
}

// headlineRuns returns how many runs measure the best point and the knee.
func (v validation) headlineRuns(p objective.Point) int {
	if v.ByShare() {
		choosing := newEffort(v.Meter, v.summary.space, p.BatchSize, p.Steps).best
		return v.Round(max(2*float64(choosing), 12/(1-v.Confidence)))
	}
	return v.Round(v.RunsFor(p, bestPrecision/2*firstHitPrecision))
}

// baselines returns the jobs that measure what needs no tuning, for a centroid.
func (v validation) baselines(ctx context.Context, e objective.Experiment, a *Answer, best objective.Point) []func() error {
	solver, ok := e.Problem.(interface{ Passes() int })
	if !ok || !v.Hints.Centroid {
		return nil
	}
	samples := v.Hints.Samples
	a.ExactSFO = float64(solver.Passes() * samples)
	runningMean := objective.Config{BatchSize: 1, Schedule: objective.Inverse, Alpha: 0.5, Power: 1}
	meterFor := func(sampling string) stats.Meter {
		m, e := v.Meter, e
		e.Method = objective.Method{Sampling: sampling, Start: e.Method.Start, MaxSteps: e.Method.MaxSteps}
		m.Evaluator, m.Deterministic = e, e.Method.Deterministic()
		return m
	}
	return []func() error{
		func() error {
			m := meterFor(v.Hints.Sampling)
			work := stats.Effort{Runs: v.runs(best), Limit: stats.GiveUpLimit(best, 1, 4)}
			if space := v.summary.space; m.ByShare() {
				e := newEffort(m, space, 1, newModel(space, m.Criterion).predict(runningMean, math.Inf(1)).Steps)
				work.Runs, work.Limit.Expected = e.cell, e.expected
			}
			p, err := m.Measure(ctx, runningMean, work)
			if m.Holds(p) {
				a.RunningMean = &p
			}
			return err
		},
		func() error {
			if !v.AsCheap(v.Cost(objective.Point{Steps: float64(samples), SFO: float64(samples)}), best) {
				return nil
			}
			m := meterFor(objective.SamplingShuffle)
			p, err := m.AtSteps(ctx, runningMean, samples, 4*stats.FirstRung)
			if m.Holds(p) {
				a.ShuffledEpoch = &p
			}
			return err
		},
	}
}
