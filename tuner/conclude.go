package tuner

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/objective"
)

const (
	// kneeCost is how many times the least cost the knee may have.
	kneeCost = 2
	// A contender's value is within this factor of the best's.
	contender = 1.15
)

// Initial returns the answer of a study that has no trials yet.
func (s *Search) Initial() Answer {
	h := s.meter.Hints
	a := Answer{State: "queued", Budget: s.Trials(), MinLoss: h.MinLoss, Epsilon: h.Epsilon, Limit: s.limit, Frontier: []objective.Point{}}
	a.setSpec(s.spec, h.Method)
	if h.Centroid {
		a.SecondsLeft = s.secondsLeft(0)
		a.PredictedSFO = h.MinLoss / (h.Epsilon - h.MinLoss)
	}
	if h.Start == objective.StartSample && h.Start != s.spec.Method.WithDefaults().Start {
		a.Notes = []string{FromSample}
	}
	if s.suitsSVRG() && s.coreSeconds() > time.Minute.Seconds() && s.spec.Within == 0 {
		a.Notes = append(a.Notes, TightTarget)
	}
	return a
}

// FromSample is the note on runs that do not start where they usually do.
const FromSample = "The origin already meets the target, so runs start from a random sample."

// Interim returns the answer so far, from the figures of the finished trials. It makes no
// runs, and can be called at any time.
func (s *Search) Interim(ctx context.Context, study *goptuna.Study) (Answer, error) {
	if s.frugal != nil {
		return s.frugal.answer(study, false)
	}
	return s.answer(ctx, study, func(a *Answer, current summary) ([]objective.Point, error) {
		a.State, a.SecondsLeft = "running", s.secondsLeft(a.Trials)
		return current.candidates(), nil
	})
}

// Answer returns what the study has found, with every point measured again on
// fresh seeds by so many workers. Best has the parameters of the study's best trial.
func (s *Search) Answer(ctx context.Context, study *goptuna.Study, workers int) (Answer, error) {
	if s.frugal != nil {
		return s.frugal.answer(study, true)
	}
	return s.answer(ctx, study, func(a *Answer, current summary) ([]objective.Point, error) {
		if a.State = "done"; a.Trials < a.Budget && !s.Finished() {
			a.State = "running"
		}
		return s.validateInTime(ctx, study, a, validation{s.meter, current, max(workers, 1)})
	})
}

// answer draws its conclusions from the points that measure returns, the best first.
func (s *Search) answer(ctx context.Context, study *goptuna.Study, measure func(*Answer, summary) ([]objective.Point, error)) (a Answer, err error) {
	a = s.Initial()
	if a.Study, err = study.Storage.GetStudyNameFromID(study.ID); err != nil {
		return Answer{}, err
	}
	current, err := s.currentSummary(ctx, study)
	if err != nil {
		return Answer{}, err
	}
	a.Trials, a.AnsweredAt, a.OracleCalls, a.SecondsLeft = current.trials, current.trials, current.oracleCalls, 0
	points, err := measure(&a, current)
	if err != nil {
		return Answer{}, err
	}
	if len(points) > 0 {
		a.conclude(points, current)
		a.Update = update(*a.Best, s.meter.Hints, a.Stop)
	}
	a.NextBudget, a.Notes = s.nextBudget(a), slices.Concat(a.Notes, s.timeNotes(a), s.notes(a, current))
	return a, nil
}

// nextBudget returns [Answer.NextBudget]: twice the present one, and enough to visit every cell.
func (s *Search) nextBudget(a Answer) int {
	round, most := roundLength(s.space), int(min(s.space.size(), MaxTrials))
	if s.frugal != nil {
		round, most = 0, MaxRuns
	}
	switch {
	case s.endedAtTime(a):
		return a.Budget
	case !a.final(), a.Trials < a.Budget, a.Trials >= most:
		return 0
	case a.Best == nil && (a.Trials >= round || a.EndedEarly()): // Its settings must change.
		return 0
	}
	return min(max(2*a.Budget, round), most)
}

// candidates returns the frontier's points and the contenders between them, the best first.
func (s summary) candidates() (points []objective.Point) {
	contenders := s.contenders()
	for _, r := range s.ranking() {
		if s.space.onGrid(r.BatchSize) || slices.Contains(contenders, r) {
			points = append(points, r.Point)
		}
	}
	return points
}

func (a *Answer) conclude(points []objective.Point, current summary) {
	a.Best = new(points[0])
	points = a.credible(points)
	for _, p := range points {
		if current.space.onGrid(p.BatchSize) {
			a.Frontier = append(a.Frontier, p)
		}
	}
	slices.SortFunc(a.Frontier, byScheduleAndBatchSize)
	if current.tried.isFixed() || len(points) == 0 {
		return
	}
	a.CriticalBatchSize, a.TiedBatchSizes = a.Best.BatchSize, a.criterion().TiedBatchSizes(*a.Best, points)
	a.Knee = new(points[a.knee(points)])
	a.KneeBatchSize = float64(a.Knee.BatchSize)
}

// credible returns the points that have a K. A mean first hit counts although a rare run missed.
func (a Answer) credible(points []objective.Point) []objective.Point {
	criterion := a.criterion()
	return slices.DeleteFunc(slices.Clone(points), func(p objective.Point) bool {
		return p.Reached == 0 || criterion.ByShare() && !criterion.Holds(p)
	})
}

// knee returns the index of the point with the fewest steps among those that cost at most twice the least.
func (a Answer) knee(points []objective.Point) (knee int) {
	least := math.Inf(1)
	for i, p := range points {
		if a.Cost(p) < least {
			least, knee = a.Cost(p), i
		}
	}
	for i, p := range points {
		if a.Cost(p) <= kneeCost*least && cmp.Or(cmp.Compare(p.Steps, points[knee].Steps), cmp.Compare(p.SFO, points[knee].SFO)) < 0 {
			knee = i
		}
	}
	return knee
}
