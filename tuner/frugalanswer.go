package tuner

import (
	"math"
	"slices"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// answer makes no runs: a frugal search's fresh ones are trials.
func (f *frugal) answer(study *goptuna.Study, final bool) (a Answer, err error) {
	a = f.Initial()
	if a.Study, err = study.Storage.GetStudyNameFromID(study.ID); err != nil {
		return Answer{}, err
	}
	f.mu.Lock()
	if err = f.read(study); err != nil {
		f.mu.Unlock()
		return Answer{}, err
	}
	p := f.planner(nil)
	choices, all := p.choices(), p
	all.runs, all.scalings = slices.Concat(p.runs, p.fresh), map[string]fittedScaling{}
	a.Trials, a.AnsweredAt, a.State = len(f.stored), len(f.stored), "running"
	if !final {
		a.SecondsLeft = f.secondsLeft()
	}
	for _, o := range f.stored {
		a.OracleCalls += o.OracleCalls
	}
	f.mu.Unlock()

	var points []objective.Point
	if final && (a.Trials >= a.Budget || f.Finished()) {
		a.State, points = "done", confirmed(choices, p.fresh)
		a.Unconfirmed = points == nil && len(choices) > 0
	}
	if points == nil {
		points = asChosen(choices, p.runs)
	}
	if len(points) > 0 {
		a.conclude(points, summary{space: f.space, tried: batchSizesOf(choices)})
		if a.Knee != nil {
			a.Knee = all.knee(points)
			a.KneeBatchSize = float64(a.Knee.BatchSize)
		}
		a.Curves, a.Fastest = curvesOf(points, p.runs), fastestOf(points)
	}
	a.NextBudget, a.Notes = f.nextBudget(a), slices.Concat(f.timeNotes(a), f.notes(a, p))
	return a, nil
}

// confirmed returns the choices that have fresh runs enough for an interval, or nil if the best has not.
func confirmed(choices []choice, fresh []observation) (points []objective.Point) {
	for i, c := range choices {
		if p := pointOf(c.Config, outcomesOf(c.Config, fresh)); p.Runs-p.Diverged-p.OutOfSteps >= 2 {
			points = append(points, p)
		} else if i == 0 {
			return nil
		}
	}
	return points
}

// asChosen returns the choices as their own runs measured them. Those are few, so the
// intervals rest on the spread of all runs.
func asChosen(choices []choice, runs []observation) (points []objective.Point) {
	for _, c := range choices {
		informative := filter(runs, func(o observation) bool { return o.reached() || c.model.isMiss(o) })
		p := pointOf(c.Config, outcomesOf(c.Config, informative))
		margin := math.Exp(stats.Quantile95(max(len(c.model.inputs), 2)) * c.model.noise / math.Sqrt(p.Reached*float64(p.Runs)))
		p.SFOCI = [2]float64{min(p.SFOCI[0], p.SFO/margin), max(p.SFOCI[1], p.SFO*margin)}
		points = append(points, p)
	}
	return points
}

// knee goes by the model, since a point's own few runs could put it anywhere.
func (p frugalPlanner) knee(points []objective.Point) *objective.Point {
	expected, models := slices.Clone(points), map[string]*stepsModel{}
	for i, point := range expected {
		if models[point.Schedule] == nil {
			models[point.Schedule] = p.fit(point.Schedule)
		}
		logSteps, _ := models[point.Schedule].predict(point.Config)
		expected[i].Steps, expected[i].SFO = math.Exp(logSteps), math.Exp(logSteps)*float64(point.BatchSize)
	}
	return &points[Answer{Rule: p.rule}.knee(expected)]
}

// outcomesOf returns those of a configuration's runs. One that failed did not reach the target.
func outcomesOf(c objective.Config, runs []observation) (outcomes []objective.Outcome) {
	for _, o := range runs {
		outcome := objective.Outcome{Status: objective.OutOfSteps}
		switch {
		case o.Config != c:
			continue
		case o.reached():
			outcome = objective.Outcome{Status: objective.Reached, Steps: int(o.Steps), Cost: int64(o.SFO), Loss: o.FinalLoss, HasLoss: true, Seconds: o.Seconds}
		case o.Reason == diverged:
			outcome.Status = objective.Diverged
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

// pointOf sums up runs under the first-hit rule.
func pointOf(c objective.Config, outcomes []objective.Outcome) objective.Point {
	p := stats.Summarise(c, outcomes, false)
	for _, o := range outcomes {
		if o.Status == objective.Reached {
			p.Seconds += o.Seconds / (p.Reached * float64(p.Runs))
		}
	}
	return p
}

func batchSizesOf(choices []choice) Range {
	r := Fixed(float64(choices[0].BatchSize))
	for _, c := range choices {
		r = Range{min(r.Low, float64(c.BatchSize)), max(r.High, float64(c.BatchSize))}
	}
	return r
}

// curvesOf returns a run of each schedule's first point.
func curvesOf(points []objective.Point, runs []observation) (curves []Curve) {
	for _, p := range points {
		i := slices.IndexFunc(runs, func(o observation) bool { return o.Config == p.Config && o.Trace != nil })
		if i >= 0 && !slices.ContainsFunc(curves, func(c Curve) bool { return c.Schedule == p.Schedule }) {
			curves = append(curves, Curve{Schedule: p.Schedule, Steps: runs[i].Trace.Steps, Loss: runs[i].Trace.Loss})
		}
	}
	return curves
}

// fastestOf counts the runs that missed against a point.
func fastestOf(points []objective.Point) (fastest *objective.Point) {
	for _, p := range points {
		if p.Seconds > 0 && (fastest == nil || p.Seconds/p.Reached < fastest.Seconds/fastest.Reached) {
			fastest = &p
		}
	}
	return fastest
}
