package objective

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/invalid"
)

// descend is Algorithm 1, for independent runs in lockstep.
func descend(ctx context.Context, runs *cohort, c Config) {
	for k := 0; runs.goOn(ctx, k); k++ { // a run leaves once f(x_k) < ε
		batches := runs.drawBatches(c.BatchSize)
		v := runs.gradients(batches)    // grad f_B(x_k)
		floats.Scale(-c.StepSize(k), v) // -α_k grad f_B(x_k)
		runs.move(v)                    // x_{k+1} = Exp_{x_k}(v)
	}
}

// Experiment is everything about a measurement but the [Config]. Its methods
// expect that both have been validated.
type Experiment struct {
	Problem Problem
	Method  Method
	Epsilon float64 // a run has arrived when its loss is below this; see [Target]
}

// Validate checks that the method suits the problem.
func (e Experiment) Validate() error {
	if e.Problem.Len() < 1 {
		return invalid.Errorf("the problem has no samples")
	}
	if _, ok := e.Problem.(sampled); !ok && e.Method.Start == StartSample {
		return invalid.Errorf("start %q needs a problem with the method Sample(i int) []float64", StartSample)
	}
	return e.Method.Validate()
}

// Runs names the runs First to First+Count-1. The samples that a run sees depend on
// Seed and its number alone.
type Runs struct {
	Seed         uint64
	First, Count int
	// Budget, if positive, ends the unfinished runs as [OutOfSteps] once the steps
	// of all runs add up to it.
	Budget int
}

// Status is why a run ended.
type Status int

// The ways in which a run can end.
const (
	Reached    Status = iota + 1 // the loss fell below the target
	Diverged                     // the iterate left what float64 can hold
	OutOfSteps                   // the step limit or the budget ran out
	Cancelled                    // the context ended
)

func (s Status) String() string {
	return [...]string{"running", "reached", "diverged", "out of steps", "cancelled"}[s]
}

// Outcome is how one run ended.
type Outcome struct {
	Status Status
	Steps  int       // K, if the target was reached
	End    []float64 // the last iterate
}

// Run performs the runs on the calling goroutine. They share the lanes of the vector
// kernel, so with a small batch size 16 runs cost about as much as one.
func (e Experiment) Run(ctx context.Context, c Config, runs Runs) []Outcome {
	return e.RunTargets(ctx, c, runs, []float64{e.Epsilon})[0]
}

// RunTargets is Run for several targets in one pass. Its result has the runs'
// outcomes for each of epsilons.
func (e Experiment) RunTargets(ctx context.Context, c Config, runs Runs, epsilons []float64) [][]Outcome {
	if len(epsilons) == 0 {
		return nil
	}
	return e.run(ctx, c, runs, epsilons, nil)
}

// Walk performs one run, and calls visit with each iterate x_k, which it must not keep.
func (e Experiment) Walk(ctx context.Context, c Config, seed uint64, run int, visit func(k int, x []float64)) Outcome {
	return e.run(ctx, c, Runs{Seed: seed, First: run, Count: 1}, []float64{e.Epsilon}, visit)[0][0]
}

func (e Experiment) run(ctx context.Context, c Config, runs Runs, epsilons []float64, visit func(int, []float64)) [][]Outcome {
	group := newCohort(e, runs, epsilons, visit)
	defer group.oracle.release()
	// These bounds keep a cohort's points and batches within a few megabytes.
	most := max(1, min(256, 1<<18/c.BatchSize, 1<<18/group.size))
	for first := 0; first < runs.Count; first += most {
		group.enlist(first, min(most, runs.Count-first))
		descend(ctx, group, c)
	}
	return group.outcomes
}

// resized returns s with length n and undefined contents.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
