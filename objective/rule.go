package objective

import (
	"cmp"

	"github.com/critbatch/critbatch/internal/invalid"
)

// The stop rules, which define a configuration's number of steps K. They agree on a
// deterministic method.
const (
	// StopBudget is the least number of steps after which a share Confidence of the runs
	// is below the target. Whoever runs K steps need not look at the loss.
	StopBudget = "budget"
	// StopFirstHit is the mean over runs of the first step below the target. It suits
	// only those who measure the loss as they go.
	StopFirstHit = "first-hit"
)

// DefaultConfidence is nine runs of ten.
const DefaultConfidence = 0.9

// Rule says what a configuration costs. The zero value counts the gradient evaluations
// after which nine runs of ten are below the target.
type Rule struct {
	Stop       string  `json:"stop,omitempty"       yaml:"stop,omitempty"`
	Confidence float64 `json:"confidence,omitempty" yaml:"confidence,omitempty"`
	// StepCost is a step's fixed overhead, in gradient evaluations.
	StepCost float64 `json:"step_cost,omitempty" yaml:"step_cost,omitempty"`
}

// WithDefaults fills in what is not set.
func (r Rule) WithDefaults() Rule {
	if r.Stop = cmp.Or(r.Stop, StopBudget); r.Stop == StopBudget {
		r.Confidence = cmp.Or(r.Confidence, DefaultConfidence)
	}
	return r
}

// Validate names the first setting that has no meaning.
func (r Rule) Validate() error {
	switch r = r.WithDefaults(); {
	case r.Stop == StopFirstHit && r.Confidence != 0:
		return invalid.Errorf("`confidence` goes with `stop=budget`, not with `stop=first-hit`: leave one out")
	case r.Stop == StopBudget && !(r.Confidence >= 0.5 && r.Confidence <= 0.99):
		return invalid.Errorf("confidence is %g: give a share of the runs from 0.5 to 0.99", r.Confidence)
	case !(r.StepCost >= 0 && r.StepCost <= MaxBatchSize):
		return invalid.Errorf("step cost is %g: give 0 to %d gradient evaluations", r.StepCost, MaxBatchSize)
	}
	return oneOf("stop rule", r.Stop, StopBudget, StopFirstHit)
}

// Cost is a point's gradient evaluations and the overhead of its steps.
func (r Rule) Cost(p Point) float64 { return p.SFO + r.StepCost*p.Steps }
