package tuner

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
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
	for o := range maps.Values(f.stored) {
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
	a.Notes = slices.Concat(f.timeNotes(a), f.notes(a, p))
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
		telling := slices.DeleteFunc(slices.Clone(runs), func(o observation) bool { return !o.reached() && !c.model.isMiss(o) })
		p := pointOf(c.Config, outcomesOf(c.Config, telling))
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

func (a Answer) fastest() []string {
	if a.Fastest == nil {
		return nil
	}
	return []string{fmt.Sprintf("In measured time, batch size %d was the fastest: %s a run.", a.Fastest.BatchSize, text.Count(a.Fastest.Seconds, "second"))}
}

func (f *frugal) notes(a Answer, p frugalPlanner) (notes []string) {
	runs := slices.Concat(p.runs, p.fresh)
	if failed := slices.DeleteFunc(slices.Clone(runs), observation.worked); len(failed) > 0 && len(failed) < len(runs) {
		last := failed[len(failed)-1]
		notes = append(notes, fmt.Sprintf("%d of the runs failed, the last at batch size %d: %s", len(failed), last.BatchSize, last.Reason))
	}
	if a.State != "done" {
		return notes
	} else if a.Best == nil {
		return append(notes, whyNoRunReached(runs)...)
	}
	if a.Best.Reached < 1 {
		notes = append(notes, "Some runs of the best configuration did not reach the target, and its figures leave them out. A smaller `alpha` is safer.")
	}
	if slices.ContainsFunc(a.Curves, func(c Curve) bool { return c.Schedule == a.Best.Schedule && len(c.Steps) == 1 && c.Steps[0] > 1 }) {
		notes = append(notes, "The first loss that a run reported was already below the target, so its steps are only an upper bound. Report the loss more often, or lower `epsilon`.")
	}
	if a.Knee != nil && len(a.Frontier) > 0 && a.Frontier[a.knee(a.Frontier)].Config != a.Knee.Config {
		notes = append(notes, "The knee is that of a model of all runs. The table's own figures rest on few, and would put it elsewhere.")
	}
	if f.spec.IsProgram() && !f.spec.takes("seed") {
		notes = append(notes, "The command has no {seed}. Unless the program seeds itself anew each time, the intervals are too narrow.")
	}
	notes = slices.Concat(notes, f.space.batchEdges(a), f.space.stepEdges(a.Best.Config))
	if b := float64(a.CriticalBatchSize); a.CriticalBatchSize == f.space.grid[0] && b > f.space.batch().Low && b > 1 {
		notes = append(notes, "The best batch size is the smallest that was tried. Only powers of two are.")
	}
	missing := slices.DeleteFunc(slices.Clone(f.space.grid), func(b int) bool {
		return slices.ContainsFunc(a.Frontier, func(p objective.Point) bool { return p.BatchSize == b })
	})
	if len(missing) > 0 {
		notes = append(notes, fmt.Sprintf("The frontier leaves out %s. It ends where runs fail or cost %d times the least, or where the budget does.", text.BatchSizes(missing), frontierRatio))
	}
	return notes
}

func whyNoRunReached(runs []observation) []string {
	var closest *observation
	for _, o := range runs {
		if o.worked() && o.Reason != diverged && (closest == nil || o.FinalLoss < closest.FinalLoss) {
			closest = &o
		}
	}
	switch {
	case closest != nil:
		return []string{fmt.Sprintf("The lowest loss at the end of a run was %.6g, after %s with %s. Raise `epsilon`, allow more runs or longer ones, or widen `alpha`.",
			closest.FinalLoss, text.Count(float64(closest.LastStep), "step"), closest.Config)}
	case slices.ContainsFunc(runs, observation.worked):
		return []string{"Every run diverged: lower `alpha`."}
	}
	return nil
}
