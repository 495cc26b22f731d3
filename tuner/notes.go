package tuner

import (
	"fmt"
	"slices"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// notes says what a reader should know before trusting an answer, and what to change.
func (s *Search) notes(a Answer, current summary) []string {
	var notes []string
	if current.failed > 0 {
		notes = append(notes, fmt.Sprintf("%d of the trials failed or were abandoned, and count for nothing.", current.failed))
	}
	switch {
	case a.Trials == current.failed:
		return notes
	case a.EndedEarly():
		return append(notes, s.whyEndedEarly())
	case a.Best == nil:
		return append(notes, s.whyNoAnswer(current))
	case !s.meter.Holds(*a.Best) && s.meter.ByShare():
		notes = append(notes, "On fresh seeds, too few runs of the best configuration ended below the target. Give more `trials`, or a smaller `alpha`.")
	case !s.meter.Holds(*a.Best):
		notes = append(notes, "Some fresh runs of the best configuration did not reach the target, and its figures leave them out. Raise `max_steps`, or lower `alpha`.")
	}
	if !a.final() {
		return notes // The rest is true of most studies for a while.
	}
	notes = slices.Concat(notes, s.space.batchEdges(a), s.space.stepEdges(a.Best.Config))
	if _, ours := s.Sampler().(sampler); !ours {
		return append(notes, fmt.Sprintf("The %s sampler does not map the frontier, so the knee is only a rough guide.", s.spec.Sampler))
	}
	gaps := s.space.gaps(a.Frontier)
	if len(gaps) > 0 && a.Trials < a.Budget {
		return append(notes, "The frontier is not yet mapped, so the critical batch size is only a rough guide.")
	}
	// Until a round is over, a cell may be missing because it has not been visited.
	if round := roundLength(s.space); len(gaps) > 0 && float64(a.Trials) < min(float64(round), s.space.size()) {
		return append(notes, fmt.Sprintf("Too few trials ran to map the frontier, so the critical batch size is only a rough guide. Give `trials=%d` or more.", round))
	}
	return append(notes, gaps...)
}

func (s *Search) whyNoAnswer(current summary) string {
	h, tried, alpha := s.meter.Hints, current.trials-current.failed, s.space.alpha()
	if 2*current.diverged > tried {
		return fmt.Sprintf("Runs diverged in %d of %d trials. Try an `alpha` below %g.", current.diverged, tried, alpha.Low)
	}
	// Trials of format 1 kept no last step.
	limit, raise := fmt.Sprintf("at `max_steps=%d`", h.MaxSteps), "`max_steps`"
	switch last := current.lastStep; {
	case last == 0 || last >= h.MaxSteps:
	case last == int(s.spec.Horizon.High):
		limit, raise = fmt.Sprintf("at `horizon=%d`, where the schedule ends", last), "`horizon`"
	default:
		limit, raise = fmt.Sprintf("after at most %d steps, where the schedule ended or the search gave them up", last), "`trials`"
	}
	// With a constant step of r times the full one, the excess loss settles at r/(2-r) times the noise.
	b := int(s.space.batch().High)
	settles := h.FullStep(b) * min(2*float64(b)/(h.NoiseRatio()+float64(b)), 1)
	advice := "Raise " + raise + ", loosen the target, or widen `alpha` and `batch`."
	switch {
	case alpha.Low > 2*h.FullStep(int(s.space.batch().Low)):
		advice = "The steps are too long: lower `alpha`."
	case alpha.High < settles/4:
		advice = "The steps are too short: raise `alpha` or " + raise + "."
	case h.Centroid && alpha.Low > settles/4 && float64(b) < 4*h.NoiseRatio():
		advice = "The gradient's noise keeps them from the target: lower `alpha`, raise `batch`, or loosen the target."
	}
	return fmt.Sprintf("In %d of %d trials, runs were out of steps %s. %s", tried-current.diverged, tried, limit, advice)
}

func (s *space) batchEdges(a Answer) []string {
	r, b := s.batch(), float64(a.CriticalBatchSize)
	switch {
	case r.isFixed():
		return []string{"The batch size was fixed, so this study says nothing of the critical one or the knee. Give `batch` a range to find them."}
	case b == r.Low && b > 1 || b == r.High && b != float64(s.hints.Samples):
		return []string{fmt.Sprintf("The best batch size lies on an edge of the range `batch=%s`. Widen it: a better one may lie beyond.", r)}
	case a.Knee != nil && a.Knee.Steps > 1 && a.Knee.BatchSize >= s.grid[len(s.grid)-1] && r.High != float64(s.hints.Samples):
		return []string{fmt.Sprintf("The knee may lie beyond the range `batch=%s`. Widen it to find out.", r)}
	}
	return nil
}

// stepEdges names the ranges, of those that the user gave or that bound alpha, on whose edge the best lies.
func (s *space) stepEdges(best objective.Config) (notes []string) {
	for _, a := range s.stepAxes(best.Schedule) {
		v := best.Get(a.Param)
		chosen := a.Search == nil || a.Range != rangeOf(a.Search(s.hints))
		atLow, atHigh := v <= 1.02*a.Low && (!a.Integer || v > 1), 1.02*v >= a.High && a.High != a.AtMost
		if chosen && (atLow || atHigh) {
			notes = append(notes, fmt.Sprintf("The best %s lies on an edge of the range `%[1]s=%s`.", a.Name, a.Range))
		}
	}
	return notes
}

// gaps names the cells that the frontier lacks.
func (s *space) gaps(frontier []objective.Point) []string {
	var notes []string
	for _, schedule := range s.schedules {
		own := filter(frontier, func(p objective.Point) bool { return p.Schedule == schedule })
		if missing := s.missingFrom(own); len(missing) > 0 {
			notes = append(notes, fmt.Sprintf("At %[2]s, %[1]s missed the target or was too slow to measure.", schedule, text.BatchSizes(missing)))
		}
	}
	return notes
}

// missingFrom returns the batch sizes of the grid that none of the points has.
func (s *space) missingFrom(points []objective.Point) []int {
	return filter(s.grid, func(b int) bool {
		return !slices.ContainsFunc(points, func(p objective.Point) bool { return p.BatchSize == b })
	})
}
