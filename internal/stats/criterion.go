package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// A Criterion ranks points.
type Criterion struct {
	objective.Rule // with its defaults
	Deterministic  bool
}

// ByShare reports whether K is decided by a share of random runs.
func (c Criterion) ByShare() bool { return c.Stop == objective.StopBudget && !c.Deterministic }

// tolerance is how far the true share at a reported K may lie below the confidence.
func (c Criterion) tolerance() float64 { return min(0.03, 0.3*(1-c.Confidence)) }

// Holds reports whether a point's steps are a K under the rule.
func (c Criterion) Holds(p objective.Point) bool {
	if c.ByShare() {
		return p.Reached >= c.Confidence-c.tolerance()
	}
	return p.Reached == 1
}

// The chances that a share at the edge of the tolerance meets a quorum. A study's best is the
// luckiest of many trials, and a whole step more is what it costs if fresh runs refute it.
const usualChance, bestChance = 0.1, 0.02

// quorum returns how many of so many runs must be below the target. It is their share
// Confidence, or more where few runs would reach that by luck with more than that chance.
func (c Criterion) quorum(runs int, chance float64) int {
	n := float64(runs)
	byLuck := c.Confidence - c.tolerance() + c.luck(chance)/math.Sqrt(n)
	return min(int(math.Ceil(n*max(c.Confidence, byLuck)-1e-9)), runs)
}

// luck is how far the least tolerable share is exceeded with that chance, times the root of the runs.
func (c Criterion) luck(chance float64) float64 {
	least := c.Confidence - c.tolerance()
	return distuv.UnitNormal.Quantile(1-chance) * math.Sqrt(least*(1-least))
}

// Under a budget the cost is flat in the batch size up to the critical one, and the least
// of a flat, noisy curve is chance. So a near tie goes to the fewer steps. Where
// K = a + c/b, cost x K^stepExponent is least where the cost is about that share above its least.
const (
	stepExponent = 0.08
	nearTie      = 1.1
)

// Value is what a search minimises. Its last digits give an exact tie to the smaller batch.
func (c Criterion) Value(p objective.Point) float64 {
	value := c.Cost(p)
	if c.ByShare() {
		value *= math.Pow(p.Steps, stepExponent)
	}
	return value + 1e-9*float64(p.BatchSize-1)
}

// widestTie keeps the wide interval of a few runs from making any cost a tie.
const widestTie = 1.25

// TiedBatchSizes returns, in order, the other batch sizes among points that are as cheap as best: within
// a tenth under a budget, and otherwise within a quarter and within the 95% interval of the difference.
func (c Criterion) TiedBatchSizes(best objective.Point, points []objective.Point) (sizes []int) {
	for _, p := range points {
		margin := min(math.Hypot(p.SFOCI[1]-p.SFO, best.SFOCI[1]-best.SFO), (widestTie-1)*c.Cost(best))
		if c.ByShare() {
			margin = (nearTie - 1) * c.Cost(best)
		}
		if p.BatchSize != best.BatchSize && c.Cost(p)-c.Cost(best) <= margin {
			sizes = append(sizes, p.BatchSize)
		}
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// AsCheap reports whether a cost is at most a near tie above a point's.
func (c Criterion) AsCheap(cost float64, p objective.Point) bool { return cost <= nearTie*c.Cost(p) }

// A configuration that costs more than reducedEffortRatio times the least gets fewer runs and trials.
const reducedEffortRatio = 6

// EffortShare returns the share of the usual effort that a cost deserves, given the least.
func EffortShare(cost, least float64) float64 {
	share := min(reducedEffortRatio*least/cost, 1)

	return share * share
}

// GiveUpLimit returns where runs at a batch size are given up, once they have taken
// ratio times the cheapest point's cost and a quarter as many times its steps.
func GiveUpLimit(cheapest objective.Point, batchSize int, ratio float64) Limit {
	return Limit{Cost: max(ratio*cheapest.SFO, ratio/4*max(cheapest.Steps, 1)*float64(batchSize))}
}
