package sweep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// A batch size that is too small for its step size stays above the target for ever.
// Pilot runs first find a cheap one that reaches it, whose cost limits the others.

// giveUpRatio returns how many times that cost the runs of a point may take. The cheapest
// of several single first hits is often a lucky one.
func giveUpRatio(c stats.Criterion) float64 {
	if c.ByShare() {
		return 8
	}
	return 32
}

// halvings returns the largest of sizes and its halves, in rising order.
func halvings(sizes []int) []int {
	var chosen []int
	for _, b := range slices.Backward(sizes) {
		if len(chosen) == 0 || 2*b <= chosen[len(chosen)-1] {
			chosen = append(chosen, b)
		}
	}
	slices.Reverse(chosen)
	return chosen
}

// cheapestPilots returns the cheapest pilot among sizes for each target, or the zero point.
// A target that none reached gets the pilot of the tightest target that was reached.
func (p Plan) cheapestPilots(ctx context.Context, base stats.Meter, schedule objective.Config, sizes []int, progress *progress) ([]objective.Point, error) {
	order, meters := p.tightestFirst(), p.meters(base)
	cheapest := make([]objective.Point, len(order))
	// The likeliest size goes first, as it limits the wait for the others.
	likely := math.Log(p.balancedBatch())
	distance := func(b int) float64 { return math.Abs(math.Log(float64(b)) - likely) }
	for _, b := range slices.SortedFunc(slices.Values(sizes), func(a, b int) int { return cmp.Compare(distance(a), distance(b)) }) {
		progress.add(0)
		for _, i := range order {
			pilot, err := meters[i].Pilot(ctx, p.config(schedule, b), p.limit(base, cheapest[i], b))
			if err != nil {
				return nil, err
			}
			if pilot.Met && (cheapest[i].Runs == 0 || pilot.SFO < cheapest[i].SFO) {
				cheapest[i] = pilot.Point
			}
		}
	}
	for i := len(order) - 2; i >= 0; i-- {
		cheapest[order[i]] = cmp.Or(cheapest[order[i]], cheapest[order[i+1]])
	}
	return cheapest, nil
}

// limit returns where runs at batch size b are given up, unless the caller said where.
func (p Plan) limit(m stats.Meter, cheapest objective.Point, b int) stats.Limit {
	const defaultSteps, defaultCost = 256, 1 << 18
	switch {
	case p.Method.MaxSteps > 0:
		return stats.Limit{}
	case cheapest.Runs == 0:
		return stats.Limit{Cost: max(defaultSteps*float64(b), defaultCost, m.AffordableCost())}
	}
	return stats.GiveUpLimit(cheapest, b, giveUpRatio(m.Criterion))
}

// runs returns how many to make at each of sizes: the caller's number, or as many as take a moment.
func (p Plan) runs(m stats.Meter, pilot objective.Point, sizes []int, most int) int {
	switch {
	case p.Runs > 0 && m.ByShare():
		return max(p.Runs, m.FewestRuns())
	case p.Runs > 0 && !m.Deterministic:
		return p.Runs
	case pilot.Runs == 0:
		return m.AffordableRuns(math.Inf(1), most)
	}
	// A larger batch than the pilot's saves no steps, and a smaller one no evaluations.
	var cost float64
	for _, b := range sizes {
		const stepOverhead = 3
		cost += max(pilot.Steps, pilot.SFO/float64(b)) * float64(b+stepOverhead)
	}
	return m.AffordableRuns(cost, most)
}
