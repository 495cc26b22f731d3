package sweep

import (
	"context"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

// A job is one schedule at one batch size.
type job struct {
	config objective.Config
	rank   int // among its schedule's batch sizes
	runs   int

	// These have an entry for each target. There are no points until all are measured.
	yardsticks []yardstick
	points     []objective.Point
}

// measure makes the job's runs in rounds of doubling size, so that a hopeless
// target is found out early. The runs then go on for the looser ones.
func (p Plan) measure(ctx context.Context, j *job) {
	tallies := make([]tally, len(p.Epsilons))
	open, b := p.tightestFirst(), j.config.BatchSize

	for made := 0; made < j.runs && len(open) > 0; {
		count := min(roundSize(b, made), j.runs-made)
		runs := objective.Runs{Seed: p.Seed, First: made, Count: count, Budget: p.budget(j.yardsticks[open[0]], b, count)}
		epsilons := make([]float64, len(open))
		for i, target := range open {
			epsilons[i] = p.Epsilons[target]
		}
		round := p.experiment().RunTargets(ctx, j.config, runs, epsilons)
		if ctx.Err() != nil {
			return
		}
		for i, target := range open {
			tallies[target].add(p.Problem, round[i])
		}
		made += count
		open = slices.DeleteFunc(open, func(target int) bool {
			return p.enough(j.yardsticks[target], tallies[target].point(j.config), j.runs)
		})
	}
	for _, t := range tallies {
		j.points = append(j.points, t.point(j.config).WithDoubt(p.Method))
	}
}

// A tally gathers a job's outcomes for one target.
type tally struct {
	outcomes  []objective.Outcome // without their iterates, which can be large
	finalLoss float64             // of one run alone: a pass can cost more than all the runs
}

func (t *tally) add(p objective.Problem, outcomes []objective.Outcome) {
	for _, o := range outcomes {
		if o.Status == objective.Reached && t.finalLoss == 0 {
			t.finalLoss = objective.FinalLoss(p, []objective.Outcome{o})
		}
		o.End = nil
		t.outcomes = append(t.outcomes, o)
	}
}

func (t *tally) point(c objective.Config) objective.Point {
	p := objective.Summarise(c, t.outcomes)
	p.FinalLoss = t.finalLoss
	return p
}
