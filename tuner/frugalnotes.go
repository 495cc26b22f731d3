package tuner

import (
	"fmt"
	"slices"

	"github.com/critbatch/critbatch/internal/text"
)

func (f *frugal) notes(a Answer, p frugalPlanner) (notes []string) {
	runs := slices.Concat(p.runs, p.fresh)
	if failed := slices.DeleteFunc(slices.Clone(runs), observation.worked); len(failed) > 0 && len(failed) < len(runs) {
		last := failed[len(failed)-1]
		notes = append(notes, fmt.Sprintf("%d of the runs failed, the last at batch size %d: %s", len(failed), last.BatchSize, last.Reason))
	}
	if !a.final() {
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
	if missing := f.space.missingFrom(a.Frontier); len(missing) > 0 {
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
		return []string{fmt.Sprintf("The lowest loss at the end of a run was %.6g, after %s with %s. Raise `epsilon`, let the runs go on longer, or widen `alpha`.",
			closest.FinalLoss, text.Count(float64(closest.LastStep), "step"), closest.Config)}
	case slices.ContainsFunc(runs, observation.worked):
		return []string{"Every run diverged: lower `alpha`."}
	}
	return nil
}
