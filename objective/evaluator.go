package objective

import "context"

// An Evaluator performs runs. It is all that a search needs of a problem.
// [Experiment] and [Loop] are two. Its methods must be safe for concurrent use.
type Evaluator interface {
	Hints() Hints
	// Run returns an outcome for each of the runs, in order. With an error, the runs
	// that it does not vouch for are [Abandoned].
	Run(ctx context.Context, c Config, runs Runs) ([]Outcome, error)
}

// Runs names the runs First to First+Count-1, and says when they end. The samples that
// a run sees depend on Seed and its number alone.
//
// By default each run ends at its first step below the target.
type Runs struct {
	Seed         uint64
	First, Count int
	// Quorum, if positive, ends all the runs together, at the first step at which so many
	// of them are below the target. Past 50 steps, it looks every 2% of them, and after each epoch.
	Quorum int
	// MinSteps is the first step at which a loss is looked at.
	MinSteps int
	// MaxSteps, if positive, replaces the evaluator's own limit. With as many MinSteps,
	// each run takes exactly so many.
	MaxSteps int
	// MaxCost, if positive, ends the runs once their mean cost has reached it.
	MaxCost float64
	// Losses is how many of the first runs need their outcome's Loss.
	Losses int
	// Workers is how many goroutines may share the runs, or 0 for one. It changes no outcome.
	Workers int
}

// Status is why a run ended.
type Status int

// The ways in which a run can end.
const (
	Abandoned  Status = iota // its loss was not looked at: it was interrupted, or its quorum was not met
	Reached                  // the loss is below the target
	Diverged                 // the iterate left what float64 can hold
	OutOfSteps               // the loss is not below the target
)

func (s Status) String() string {
	return [...]string{"abandoned", "reached", "diverged", "out of steps"}[s]
}

// Outcome is how one run ended.
type Outcome struct {
	Status Status
	Steps  int
	// Calls counts the sample gradients that the run evaluated. Cost is its SFO complexity,
	// in which an epoch's short last batch counts as a whole one, as in the paper.
	Calls, Cost int64
	// Loss is the loss at the last step, if HasLoss.
	Loss    float64
	HasLoss bool
	// Seconds and Trace are known only of a run that was made on its own.
	Seconds float64
	Trace   *Trace
}
