// Package sweep measures the steps that Riemannian SGD takes to a target, at
// fixed step parameters, for each batch size in a range. The batch size that
// takes the fewest gradient evaluations is the critical one.
//
// What a caller leaves open is chosen from the problem, so that the zero values
// give a quick and useful measurement.
package sweep

import (
	"cmp"
	"math"
	"runtime"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// Limits of a Plan.
const (
	MaxSizes   = 10_000
	MaxTargets = 16
	MaxRuns    = 1_000_000
)

// defaultSizes is how many batch sizes a plan without a range measures.
const defaultSizes = 32

// A Plan says what to measure.
type Plan struct {
	Problem *objective.Centroid
	// Method's MaxSteps is, if zero, replaced by a limit that follows the cost of
	// the cheapest batch size, so that far more expensive ones are given up early.
	Method objective.Method
	Rule   objective.Rule
	// Epsilons are the targets, as [objective.Target.Loss] returns them.
	Epsilons []float64
	// Schedules are the step parameters of each curve; their BatchSize is ignored.
	// An Alpha of zero is 1/(2L), for the smoothness L at the centroid; for inverse, 1/2.
	Schedules []objective.Config

	// Every batch size from Smallest to Largest is measured, or if Sizes is set, at
	// most that many, evenly spaced in the logarithm. Without a range, 32 are spread
	// from 1 to past the one at which noise stops mattering.
	Smallest, Largest, Sizes int

	// Runs is the number for each point, or zero for as many as take a few seconds
	// in all. A deterministic method is run once.
	Runs    int
	Seed    uint64
	Workers int // 0 means all cores; the result is the same for any number
	// EachRun makes a [Single] keep its runs, and their final losses, for its CSV.
	EachRun bool
	// Progress, if not nil, is told of each point, one call at a time. While pilot
	// runs are still finding out how much work there is, total is 0.
	Progress func(done, total int)
}

func (p Plan) validate() error {
	switch {
	case len(p.Epsilons) < 1 || len(p.Epsilons) > MaxTargets:
		return invalid.Errorf("there are %d targets: give 1 to %d", len(p.Epsilons), MaxTargets)
	case len(slices.Compact(slices.Sorted(slices.Values(p.Epsilons)))) < len(p.Epsilons):
		return invalid.Errorf("a target is given twice: name each once")
	case len(p.Schedules) == 0:
		return invalid.Errorf("there is no schedule: give at least one")
	case p.Runs < 0 || p.Runs > MaxRuns:
		return invalid.Errorf("runs is %d: give 1 to %d", p.Runs, MaxRuns)
	case p.Sizes < 0 || p.Sizes == 1 || p.Sizes > MaxSizes:
		return invalid.Errorf("sizes is %d: give 2 to %d", p.Sizes, MaxSizes)
	case p.Smallest > p.Largest || p.Smallest < min(p.Largest, 1) || p.Largest < 0 || p.Largest > objective.MaxBatchSize:
		return invalid.Errorf("batch sizes %d to %d: give a rising range within 1 to %d", p.Smallest, p.Largest, objective.MaxBatchSize)
	case p.Sizes == 0 && p.Largest-p.Smallest >= MaxSizes:
		return invalid.Errorf("batch sizes %d to %d are more than %d: narrow the range, or thin it with `sizes=100`", p.Smallest, p.Largest, MaxSizes)
	}
	for _, epsilon := range p.Epsilons {
		if !(epsilon > p.Problem.MinLoss()) {
			return invalid.Errorf("target %g is not above the least loss f* = %.4g", epsilon, p.Problem.MinLoss())
		}
	}
	return cmp.Or(p.Method.Validate(), p.Rule.Validate())
}

// batchSizes returns the batch sizes to measure, in rising order.
func (p Plan) batchSizes() []int {
	if p.Largest == 0 {
		return spread(1, int(objective.PowerOfTwoAbove(max(2*p.balancedBatch(), 16))), cmp.Or(p.Sizes, defaultSizes))
	}
	if p.Sizes > 0 && p.Sizes <= p.Largest-p.Smallest {
		return spread(p.Smallest, p.Largest, p.Sizes)
	}
	var sizes []int
	for b := p.Smallest; b <= p.Largest; b++ {
		sizes = append(sizes, b)
	}
	return sizes
}

// balancedBatch is about the batch size at which the noise of the first schedule's first
// step equals the tightest target's margin: 2 alpha f*/(epsilon - f*). A budget needs
// room for the runs with the most noise.
func (p Plan) balancedBatch() float64 {
	alpha := cmp.Or(p.Schedules[0].Alpha, p.defaultAlpha(p.Schedules[0].Schedule, 1))
	least, room := p.Problem.MinLoss(), 1.0
	if rule := p.Rule.WithDefaults(); rule.Stop == objective.StopBudget {
		room = max(stats.QuantileOverMean(rule.Confidence, 1), 1)
	}
	return min(max(room*min(2*alpha, 1)*least/(slices.Min(p.Epsilons)-least), 1), 1<<16)
}

// spread returns at most n integers from low to high, evenly spaced in the logarithm.
func spread(low, high, n int) []int {
	var sizes []int
	for _, b := range floats.LogSpan(make([]float64, n), float64(low), float64(high)) {
		sizes = append(sizes, int(math.Round(b)))
	}
	return slices.Compact(sizes)
}

// config completes a schedule for batch size b.
func (p Plan) config(schedule objective.Config, b int) objective.Config {
	schedule.BatchSize = b
	return schedule.WithDefaults(p.Problem.Len())
}

// defaultAlpha is 1/(2L), half of what is best for full gradients near the
// centroid. A summed gradient must be safe at the largest batch size too.
func (p Plan) defaultAlpha(schedule string, largest int) float64 {
	alpha := 0.5 // the running mean; with less, inverse decays before it gets there
	if schedule != objective.Inverse {
		alpha /= p.Problem.Smoothness(p.Problem.Optimum())
	}
	if p.Method.Gradient == objective.GradientSum {
		alpha /= float64(largest)
	}
	return text.Significant(alpha, 2) // the same on every processor
}

// tightestFirst returns the indices of the targets, by rising epsilon.
func (p Plan) tightestFirst() []int {
	order := make([]int, len(p.Epsilons))
	floats.Argsort(slices.Clone(p.Epsilons), order)
	return order
}

func (p Plan) experiment(epsilon float64) objective.Experiment {
	return objective.Experiment{Problem: p.Problem, Method: p.Method, Epsilon: epsilon}
}

// meter returns that of the tightest target.
func (p Plan) meter() stats.Meter {
	return stats.NewMeter(p.experiment(slices.Min(p.Epsilons)), p.Rule, p.Seed)
}

func (p Plan) workers() int { return cmp.Or(p.Workers, runtime.GOMAXPROCS(0)) }
