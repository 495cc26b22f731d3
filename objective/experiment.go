package objective

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
)

// Experiment is the [Evaluator] of a [Problem], in this process.
type Experiment struct {
	Problem Problem
	Method  Method
	Epsilon float64 // the target is a loss below this; see [Target.Loss]
}

// Validate checks that the method suits the problem, and that the problem's gradient is that of its loss.
func (e Experiment) Validate() error {
	if e.Problem.Len() < 1 {
		return invalid.Errorf("the problem has no samples")
	}
	if _, ok := e.Problem.(sampled); !ok && e.Method.Start == StartSample {
		return invalid.Errorf("`start=sample` needs a problem with the method Sample(i int) []float64")
	}
	if err := cmp.Or(e.Method.Validate(), checkStart(e.Problem), checkOracle(e.Problem)); err != nil {
		return err
	}
	return checkGradient(e.Problem)
}

// Run implements [Evaluator]. The runs share the lanes of the vector kernel, so with a
// small batch size 16 runs cost about as much as one.
func (e Experiment) Run(ctx context.Context, c Config, runs Runs) ([]Outcome, error) {
	if runs.Quorum == 0 {
		outcomes, err := e.RunTargets(ctx, c, runs, []float64{e.Epsilon})
		return outcomes[0], err
	}
	outcomes := make([]Outcome, runs.Count)
	if err := c.Validate(); err != nil {
		return outcomes, err
	}
	return outcomes, e.runToQuorum(ctx, c, runs, outcomes)
}

// RunTargets is Run without a quorum, for one or more targets in one pass. Its result
// has the runs' outcomes for each of epsilons.
func (e Experiment) RunTargets(ctx context.Context, c Config, runs Runs, epsilons []float64) ([][]Outcome, error) {
	outcomes, targets := make([][]Outcome, len(epsilons)), make([]target, len(epsilons))
	for i, epsilon := range epsilons {
		outcomes[i] = make([]Outcome, runs.Count)
		targets[i] = target{epsilon, outcomes[i]}
	}
	if err := c.Validate(); err != nil {
		return outcomes, err
	}
	slices.SortFunc(targets, func(a, b target) int { return cmp.Compare(b.epsilon, a.epsilon) })

	allowance := new(math.Inf(1))
	if runs.MaxCost > 0 { // Each cohort gets what those before it have left.
		*allowance, runs.Workers = runs.MaxCost*float64(runs.Count), 1
	}
	size := e.cohortSize(c, runs)
	return outcomes, parallel.For(ctx, (runs.Count+size-1)/size, max(runs.Workers, 1), func(i int) error {
		first, count := i*size, min(size, runs.Count-i*size)
		g := newCohort(ctx, newOracle(ctx, e.Problem), e, c, runs, first, count)
		defer g.oracle.release()
		spent, err := e.runToFirstHits(g, runs, targets, *allowance)
		if runs.MaxCost > 0 {
			*allowance -= spent
		}
		for _, t := range targets {
			if err != nil { // The quick runs alone would flatter the mean.
				clear(t.outcomes[first:][:count])
			}
		}
		return err
	})
}

// Walk performs one run of so many steps, and calls visit with its result after each, from
// step 0 on, until that returns false. visit must not keep x.
func (e Experiment) Walk(ctx context.Context, c Config, seed uint64, run, steps int, visit func(k int, x []float64) bool) error {
	g := newCohort(ctx, newOracle(ctx, e.Problem), e, c, Runs{Seed: seed, First: run}, 0, 1)
	defer g.oracle.release()
	for visit(g.steps, g.results()) && g.steps < c.StepLimit(steps) {
		if err := g.advance(g.steps + 1); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// cohortSize leaves enough cohorts for several cores, each with enough runs to fill the
// lanes, and keeps a cohort's points within a few megabytes.
func (e Experiment) cohortSize(c Config, runs Runs) int {
	const lanes = 16
	size := min(max(runs.Count/8, min(16*lanes/min(c.BatchSize, e.Problem.Len()), lanes), 1), 16*lanes)
	if runs.MaxCost > 0 && runs.Quorum == 0 {
		size = 16 * lanes // They run in turn, and in a large one the quick runs leave room for the slow.
	}
	if size = max(min(size, 1<<18/e.Problem.Manifold().Size()), 1); size > lanes {
		size -= size % lanes
	}
	return size
}

func (e Experiment) stepLimit(c Config, runs Runs) int {
	return c.StepLimit(cmp.Or(runs.MaxSteps, e.Method.WithDefaults().MaxSteps))
}

// end describes run r of a cohort, which ends now.
func (g *cohort) end(r int, status Status, runs Runs) Outcome {
	o := g.outcome(status)
	if g.live[r].index < runs.Losses && status != Diverged {
		const tolerance = 1e-4
		o.Loss = g.oracle.lossToShow(nth(g.results(), g.size, r), tolerance)
		o.HasLoss = finite(o.Loss)
	}
	return o
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }
