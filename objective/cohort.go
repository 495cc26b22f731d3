package objective

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/parallel"
)

// cohort is the bookkeeping for runs that advance in lockstep.
type cohort struct {
	problem Problem
	method  Method
	runs    Runs
	visit   func(k int, x []float64) // may be nil
	oracle  oracle
	size    int // of a point

	targets  []target    // loosest first
	outcomes [][]Outcome // by target, in the caller's order, and run
	spent    int         // steps, of all runs

	live     []member
	xs       []float64 // the live members' iterates
	goals    []float64 // and their next targets
	position int       // in the epoch

	// Scratch space, kept so that a step allocates nothing.
	picks    []int
	vs       []float64
	verdicts []verdict
}

type target struct {
	epsilon  float64
	outcomes []Outcome
}

// member is one run that has not ended.
type member struct {
	index   int // in the outcomes
	samples stream
	next    int // the first target that it has no outcome for
}

func newCohort(e Experiment, runs Runs, epsilons []float64, visit func(int, []float64)) *cohort {
	c := &cohort{
		problem: e.Problem, method: e.Method.WithDefaults(), runs: runs, visit: visit,
		oracle: newOracle(e.Problem), size: e.Problem.Manifold().Size(),
	}
	for _, epsilon := range epsilons {
		outcomes := make([]Outcome, runs.Count)
		c.outcomes, c.targets = append(c.outcomes, outcomes), append(c.targets, target{epsilon, outcomes})
	}
	slices.SortFunc(c.targets, func(a, b target) int { return cmp.Compare(b.epsilon, a.epsilon) })
	return c
}

// enlist puts count runs at their starting points.
func (c *cohort) enlist(first, count int) {
	c.live, c.xs, c.position = resized(c.live, count), resized(c.xs, count*c.size), 0
	c.goals = slices.Repeat([]float64{c.targets[0].epsilon}, count)
	origin := make([]float64, c.size)
	c.problem.Manifold().Origin(origin)
	for r := range c.live {
		c.live[r] = member{index: first + r, samples: newStream(c.runs.Seed, c.runs.First+first+r)}
		start := origin
		if data, ok := c.problem.(sampled); ok && c.method.Start == StartSample {
			start = data.Sample(c.live[r].samples.below(c.problem.Len()))
		}
		copy(c.x(r), start)
	}
}

func (c *cohort) x(r int) []float64 { return nth(c.xs, c.size, r) }

// goOn retires the runs that end at step k, and reports whether any remain.
func (c *cohort) goOn(ctx context.Context, k int) bool {
	if c.visit != nil {
		c.visit(k, c.x(0))
	}
	c.stopTest(k)
	var forced Status
	switch {
	case parallel.Yield(ctx) != nil:
		forced = Cancelled
	case k >= c.method.MaxSteps, c.runs.Budget > 0 && c.spent >= c.runs.Budget:
		forced = OutOfSteps
	}
	for r := range slices.Backward(c.live) {
		if forced != 0 {
			c.record(r, len(c.targets), forced, k)
		}
		if last := len(c.live) - 1; c.live[r].next == len(c.targets) {
			c.live[r], c.goals[r] = c.live[last], c.goals[last]
			copy(c.x(r), c.x(last))
			c.live, c.goals, c.xs = c.live[:last], c.goals[:last], c.xs[:last*c.size]
		}
	}
	c.spent += len(c.live)
	return len(c.live) > 0
}

// stopTest gives each run the outcomes that it has earned at step k.
func (c *cohort) stopTest(k int) {
	c.verdicts = resized(c.verdicts, len(c.live))
	c.oracle.judge(c.verdicts, c.xs, c.goals)
	for r := range c.live {
		for c.verdicts[r] == below && c.passTarget(r, k) { // one step can pass several
			c.oracle.judge(c.verdicts[r:r+1], c.x(r), c.goals[r:r+1])
		}
		if c.verdicts[r] == diverged {
			c.record(r, len(c.targets), Diverged, k)
		}
	}
}

// passTarget records that run r has reached its goal, and reports whether it has another.
func (c *cohort) passTarget(r, k int) bool {
	next := c.live[r].next + 1
	c.record(r, next, Reached, k)
	if next == len(c.targets) {
		return false
	}
	c.goals[r] = c.targets[next].epsilon
	return true
}

// record gives run r an outcome for each of its open targets before end.
func (c *cohort) record(r, end int, status Status, k int) {
	for m := &c.live[r]; m.next < end; m.next++ {
		c.targets[m.next].outcomes[m.index] = Outcome{status, k, slices.Clone(c.x(r))}
	}
}

// drawBatches returns the next batch of each run, one after another.
func (c *cohort) drawBatches(size int) []int {
	n := c.problem.Len()
	if c.method.Sampling != SamplingIID {
		size = min(size, n-c.position)
	}
	c.picks = resized(c.picks, len(c.live)*size)
	for r := range c.live {
		c.live[r].samples.draw(nth(c.picks, size, r), c.method.Sampling, c.position, n)
	}
	c.position = (c.position + size) % n
	return c.picks
}

// gradients returns each run's gradient on its batch, valid until the next call.
func (c *cohort) gradients(batches []int) []float64 {
	c.vs = resized(c.vs, len(c.xs))
	c.oracle.gradients(c.vs, c.xs, batches)
	if c.method.Gradient == GradientSum {
		floats.Scale(float64(len(batches)/len(c.live)), c.vs)
	}
	return c.vs
}

// move takes each run along its vector in vs.
func (c *cohort) move(vs []float64) {
	if c.method.Retraction == RetractionSecondOrder {
		c.oracle.Retracts(c.xs, c.xs, vs)
	} else {
		c.oracle.Exps(c.xs, c.xs, vs)
	}
}
