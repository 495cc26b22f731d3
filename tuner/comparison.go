package tuner

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// A RunOrder places a study in its comparison: the studies with the same Within that differ
// from it only in the optimiser and the sampling. They run in order of Rank, and each is
// limited by the cheapest of those before it. So the number of workers changes nothing.
type RunOrder struct {
	Key  string // the same throughout a comparison, and empty outside one
	Rank int
}

// Follows reports whether other is in the same comparison, and runs first.
func (o RunOrder) Follows(other RunOrder) bool {
	return o.Key != "" && o.Key == other.Key && o.Rank > other.Rank
}

// From looseGap up, any optimiser needs a few thousand gradients at most, however large the data.
const looseGap = 1e-3

// RunOrder returns the study's place. First come the methods that cannot take long: those without
// replacement, and SVRG, unless the target is so loose that a full gradient may be a waste.
func (s Spec) RunOrder() RunOrder {
	if s = s.WithPreset(); s.Within == 0 {
		return RunOrder{}
	}
	optimizers := objective.Optimizers()
	if loose := s.Gap >= looseGap || s.Target() == (objective.Target{}); !loose {
		optimizers = slices.Insert(optimizers, 0, objective.SVRG)
	}
	samplings := []string{objective.SamplingSequential, objective.SamplingShuffle, objective.SamplingIID}
	rank := slices.Index(samplings, s.Method.WithDefaults().Sampling)*len(optimizers) + slices.Index(optimizers, s.optimizer())
	for _, p := range objective.Params() {
		if len(objective.OptimizersWith(p)) > 0 {
			*s.Range(p) = Range{}
		}
	}
	s.Optimizer, s.Sampling = "", objective.SamplingIID
	key, _ := json.Marshal(s.identity()) // A valid spec always marshals.
	return RunOrder{string(key), rank}
}

// A Limit is the most that a study's configurations may cost: Within times the cost of the study Leader.
type Limit struct {
	Leader string  `json:"leader"`
	Within float64 `json:"within"`
	Cost   float64 `json:"cost"`
}

// LimitBy limits the search by the cheapest answer of the studies that it follows. Call it before the first trial.
func (s *Search) LimitBy(earlier []Answer) {
	for _, a := range earlier {
		if a.Holds() && (s.limit.Cost == 0 || s.spec.Within*a.Cost(*a.Best) < s.limit.Cost) {
			s.limit = Limit{a.Study, s.spec.Within, s.spec.Within * a.Cost(*a.Best)}
		}
	}
}

// Holds reports whether the answer has a best configuration whose steps are a K under the rule.
func (a Answer) Holds() bool { return a.Best != nil && a.criterion().Holds(*a.Best) }

// EndedEarly reports whether the study found nothing within its limit, and not for lack of time.
func (a Answer) EndedEarly() bool {
	return a.final() && a.Trials >= a.Budget && a.Best == nil && a.Limit.Cost > 0
}

// raceWithinLimit is [race.run], but makes no run where the limit leaves no hope: if one
// step or the target itself costs more, or if a whole round of trials has missed it.
func (s *Search) raceWithinLimit(ctx context.Context, p proposal, prune pruneFunc) (result, error) {
	r := newRace(s.meter, p)
	if r.MaxCost = s.limit.Cost; r.MaxCost > 0 {
		if max(s.leastCost(), float64(p.config.BatchSize)) > r.MaxCost || p.summary.best() == nil && p.summary.trials >= roundLength(s.space) {
			return result{Point: objective.Point{Config: p.config}, Reason: givenUp}, nil
		}
	}
	return r.run(ctx, prune)
}

// leastCost is about the least that any configuration can cost, or zero if that is not
// known. SVRG starts with a full gradient. Without one, no estimate from samples drawn
// with replacement has less noise than their centroid.
func (s *Search) leastCost() float64 {
	h := s.meter.Hints
	switch {
	case s.spec.Optimizer == objective.SVRG:
		return float64(h.Samples)
	case h.Centroid && s.meter.ByShare() && h.Sampling == objective.SamplingIID:
		return h.NoiseRatio() * stats.QuantileOverMean(s.meter.Confidence, h.Freedom)
	}
	return 0
}

func (s *Search) whyEndedEarly() string {
	why := "No trial reached the target for that"
	if least := s.leastCost(); least > s.limit.Cost {
		why = fmt.Sprintf("This method needs about %s gradients or more", text.Exact(text.Significant(least, 2)))
	}
	return fmt.Sprintf("Ended early: the study may cost %s, which is `within=%s` times the cost of study %s. %s.",
		text.Figure(s.limit.Cost), text.Exact(s.limit.Within), s.limit.Leader, why)
}
