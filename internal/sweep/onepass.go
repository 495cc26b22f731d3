package sweep

import (
	"context"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// meters returns one for each target, for use on one goroutine. Ask the tightest first:
// its first hits then serve the looser targets too, and they need no runs of their own.
func (p Plan) meters(base stats.Meter) []stats.Meter {
	meters, passed := make([]stats.Meter, len(p.Epsilons)), map[passKey][][]objective.Outcome{}
	for i, epsilon := range p.Epsilons {
		meters[i] = base
		meters[i].Evaluator = onePass{p.experiment(epsilon), p.Epsilons, passed}
	}
	return meters
}

// onePass is an experiment that remembers where its runs passed the looser targets.
type onePass struct {
	objective.Experiment
	epsilons []float64
	passed   map[passKey][][]objective.Outcome // by target
}

type passKey struct {
	config               objective.Config
	first, count, losses int
}

func (e onePass) Run(ctx context.Context, c objective.Config, runs objective.Runs) ([]objective.Outcome, error) {
	if runs.MinSteps > 0 {
		return e.Experiment.Run(ctx, c, runs)
	}
	key, own := passKey{c, runs.First, runs.Count, runs.Losses}, slices.Index(e.epsilons, e.Epsilon)
	missed := func(o objective.Outcome) bool { return o.Status != objective.Reached }
	if earlier := e.passed[key]; earlier != nil && !slices.ContainsFunc(earlier[own], missed) {
		return earlier[own], nil
	}
	targets := slices.Clone(e.epsilons)
	for i := range targets {
		targets[i] = max(targets[i], e.Epsilon)
	}
	outcomes, err := e.RunTargets(ctx, c, runs, targets)
	e.passed[key] = outcomes
	return outcomes[own], err
}
