package objective

import (
	"context"
	"slices"

	"github.com/critbatch/critbatch/internal/parallel"
)

// runToQuorum advances all runs together, until enough of them are below the target at one step.
func (e Experiment) runToQuorum(ctx context.Context, c Config, runs Runs, outcomes []Outcome) error {
	// Each worker keeps to its own cohorts, which share an oracle's scratch space.
	size := e.cohortSize(c, runs)
	cohorts := make([]*cohort, (runs.Count+size-1)/size)
	oracles := make([]oracle, min(max(runs.Workers, 1), len(cohorts)))
	for w := range oracles {
		oracles[w] = newOracle(ctx, e.Problem)
		defer oracles[w].release()
	}
	for i := range cohorts {
		cohorts[i] = newCohort(ctx, oracles[i%len(oracles)], e, c, runs, i*size, min(size, runs.Count-i*size))
	}
	lead, limit, spare := cohorts[0], e.stepLimit(c, runs), runs.Count-runs.Quorum
	verdicts, targets := make([]verdict, runs.Count), slices.Repeat([]float64{e.Epsilon}, runs.Count)
	var results []float64

	for k := min(runs.MinSteps, limit); ; k = min(lead.nextLook(), limit) {
		if err := advanceAll(ctx, cohorts, k, len(oracles)); err != nil {
			return err
		}
		results = results[:0]
		for _, g := range cohorts {
			results = append(results, g.results()...)
		}
		lead.oracle.judge(verdicts, results, targets, spare)
		met := countOf(verdicts, below) >= runs.Quorum
		if !met && k < limit && countOf(verdicts, diverged) <= spare && (runs.MaxCost == 0 || float64(lead.cost) < runs.MaxCost) {
			continue
		}
		for _, g := range cohorts {
			for r, m := range g.live {
				if found := verdicts[m.index]; met || found == diverged {
					outcomes[m.index] = g.end(r, statuses[found], runs)
				} else {
					outcomes[m.index] = g.outcome(Abandoned)
				}
			}
		}
		if ctx.Err() != nil { // An interrupted pass over the data gives no verdict.
			clear(outcomes)
		}
		return ctx.Err()
	}
}

// nextLook returns the next step at which a quorum is looked for. Without replacement the
// loss dips sharply at the end of an epoch, so none of those is skipped.
func (g *cohort) nextLook() int {
	skip := g.steps / 50
	if g.method.Sampling != SamplingIID {
		skip = min(skip, (g.samples-g.position-1)/g.config.BatchAt(g.steps))
	}
	return g.steps + 1 + skip
}

var statuses = [...]Status{below: Reached, above: OutOfSteps, diverged: Diverged}

func advanceAll(ctx context.Context, cohorts []*cohort, k, workers int) error {
	advance := func(worker int) (err error) {
		for i := worker; i < len(cohorts) && err == nil; i += workers {
			err = cohorts[i].advance(k)
		}
		return err
	}
	if workers == 1 {
		return advance(0)
	}
	return parallel.For(ctx, workers, workers, advance)
}

func countOf(verdicts []verdict, kind verdict) (n int) {
	for _, v := range verdicts {
		if v == kind {
			n++
		}
	}
	return n
}
