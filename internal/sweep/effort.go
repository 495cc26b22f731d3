package sweep

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

// A batch size that is too small for its step size hovers above the target for
// ever. This file decides how long to wait and how many runs to make. It counts
// gradient evaluations and never reads a clock, so results can be repeated.

const (
	// Runs are given up once they have taken, on average, patience times the
	// evaluations and slowness times the steps of the cheapest.
	patience, slowness = 32, 8
	// A run may take blindSteps or blindCost evaluations while nothing is known to arrive.
	blindSteps, blindCost = 256, 1 << 18
	// fewestRuns is the least that a default plans for.
	fewestRuns = 16
)

// A yardstick is the cheapest arrival that scouting found. The zero value is none.
type yardstick struct{ batchSize, steps int }

// expectedSteps guesses the steps at batch size b: a larger batch than the
// yardstick's saves none, and a smaller one costs as many evaluations.
func (y yardstick) expectedSteps(b int) int {
	return max(y.steps, y.steps*y.batchSize/b)
}

// ladder returns the largest of sizes and its halves, in rising order.
func ladder(sizes []int) []int {
	var rungs []int
	for _, b := range slices.Backward(sizes) {
		if len(rungs) == 0 || 2*b <= rungs[len(rungs)-1] {
			rungs = append(rungs, b)
		}
	}
	slices.Reverse(rungs)
	return rungs
}

// scout makes one run on each rung, and returns the cheapest arrival at each target.
// A target that none reached borrows from the tightest that one did.
func (p Plan) scout(ctx context.Context, schedule objective.Config, rungs []int, progress *progress) []yardstick {
	order := p.tightestFirst()
	best := make([]yardstick, len(order))
	// The likeliest rung goes first, as its arrival limits the wait on the others.
	likely := math.Log(p.balancedBatch())
	remoteness := func(b int) float64 { return math.Abs(math.Log(float64(b)) - likely) }
	byPromise := slices.SortedFunc(slices.Values(rungs), func(a, b int) int { return cmp.Compare(remoteness(a), remoteness(b)) })
	for _, b := range byPromise {
		progress.add(0)
		runs := objective.Runs{Seed: p.Seed, Count: 1, Budget: p.budget(best[order[0]], b, 1)}
		for i, outcomes := range p.experiment().RunTargets(ctx, p.config(schedule, b), runs, p.Epsilons) {
			steps := max(outcomes[0].Steps, 1)
			if outcomes[0].Status == objective.Reached && (best[i].steps == 0 || steps*b < best[i].steps*best[i].batchSize) {
				best[i] = yardstick{b, steps}
			}
		}
	}
	for i := len(order) - 2; i >= 0; i-- {
		best[order[i]] = cmp.Or(best[order[i]], best[order[i+1]])
	}
	return best
}

// budget returns the steps that some runs may take together, or 0 where the caller set the limit.
func (p Plan) budget(y yardstick, b, runs int) int {
	switch {
	case p.Method.MaxSteps > 0:
		return 0
	case y.steps == 0:
		return runs * max(blindSteps, max(blindCost, int(p.evaluationsInAMoment()))/b)
	}
	return runs * max(patience*y.steps*y.batchSize/b, slowness*y.steps)
}

// evaluationsInAMoment is how many gradients take roughly half a second. Their cost
// grows as the cube of a matrix's order.
func (p Plan) evaluationsInAMoment() float64 {
	return 1e9 / math.Pow(float64(max(p.Problem.Manifold().Size(), 15)), 1.5)
}

// runs returns how many runs to make at each of sizes: the caller's number, or else
// a power of two from fewestRuns to most that takes a moment.
func (p Plan) runs(y yardstick, sizes []int, most int) int {
	switch {
	case p.Method.Deterministic():
		return 1
	case p.Runs > 0:
		return p.Runs
	case y.steps == 0:
		return fewestRuns
	}
	var evaluations float64
	for _, b := range sizes {
		evaluations += float64(y.expectedSteps(b)) * float64(b+3) // a step itself costs about three
	}
	return powerOfTwoAbove(min(max(p.evaluationsInAMoment()/evaluations, fewestRuns), float64(most)))
}

// roundSize returns how many runs to make next. The first round is small, but fills
// the lanes of the vector kernel.
func roundSize(b, made int) int {
	if made == 0 {
		return min(max(256/b, 2), fewestRuns)
	}
	return min(made, 1<<14)
}

// enough reports whether a point should get no more of the planned runs: it is
// hopeless, or so much dearer than the cheapest that it needs no narrow interval.
func (p Plan) enough(y yardstick, point objective.Point, planned int) bool {
	hopeless := p.Method.MaxSteps == 0 && point.OutOfSteps > 0
	dear := point.Runs >= fewestRuns/2 && point.SFO*float64(point.Runs) > 4*float64(planned*y.steps*y.batchSize)
	return hopeless || dear && p.Runs == 0
}
