package runner

import (
	"context"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// A sharedProblem is a data set's problem, which the first of its studies solves for all.
type sharedProblem struct {
	// Holds the problem, or nil until it is solved. It is empty while a study solves it.
	slot chan objective.Solved
}

func newSharedProblem(solved objective.Solved) *sharedProblem {
	p := &sharedProblem{make(chan objective.Solved, 1)}
	p.slot <- solved
	return p
}

// get returns the problem. If solve fails or is cancelled, the next caller tries its own.
func (p *sharedProblem) get(ctx context.Context, solve func() (objective.Solved, error)) (problem objective.Solved, err error) {
	select {
	case problem = <-p.slot:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	defer func() { p.slot <- problem }()
	if problem == nil {
		problem, err = solve()
	}
	return problem, err
}

func solveCentroid(ctx context.Context, set *dataset.Set, workers int) (objective.Solved, error) {
	centroid, err := objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{Workers: workers})
	if err != nil {
		return nil, err // not a nil *Centroid, which would count as solved
	}
	return centroid, nil
}
