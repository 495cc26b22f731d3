package runner

import (
	"context"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// A Plan is a study that has been checked against its data.
type Plan struct {
	submission store.Submission
	problem    objective.Solved
}

// NewPlan checks a spec against a data set's centroid problem. It refuses, among
// other things, a target that cannot be reached.
func NewPlan(spec tuner.Spec, set *dataset.Set, problem objective.Solved) (Plan, error) {
	experiment, err := spec.Experiment(problem)
	if err != nil {
		return Plan{}, err
	}
	search, err := tuner.New(problem, spec)
	if err != nil {
		return Plan{}, err
	}
	answer := tuner.Answer{Budget: search.Trials(), MinLoss: problem.MinLoss(), Epsilon: experiment.Epsilon, Frontier: []objective.Point{}}
	return Plan{store.Submission{Spec: spec, Set: set, Answer: answer}, problem}, nil
}

// Plan is [NewPlan] on the runner's share of the cores, for a problem not yet solved.
func (r *Runner) Plan(ctx context.Context, spec tuner.Spec, set *dataset.Set) (Plan, error) {
	if err := spec.Validate(); err != nil {
		return Plan{}, err
	}
	problem, err := r.solve(ctx, new(share), set.Hash(), func(context.Context) (*dataset.Set, error) { return set, nil })
	if err != nil {
		return Plan{}, err
	}
	return NewPlan(spec, set, problem)
}

// Submit creates, resumes or extends a study, as [store.Store.Submit] does.
func (r *Runner) Submit(ctx context.Context, plan Plan) (store.Study, error) {
	study, err := r.store.Submit(ctx, plan.submission)
	if err == nil {
		r.solved.Store(&solved{plan.submission.Set.Hash(), plan.problem})
		r.Wake()
	}
	return study, err
}

// Ensure submits a study that is asked for at every start: it leaves a stopped
// study stopped, and never lowers a budget.
func (r *Runner) Ensure(ctx context.Context, spec tuner.Spec, set *dataset.Set) error {
	if stored, err := r.store.Spec(ctx, spec.Name); err == nil && stored.Name == spec.Name && stored.Trials >= spec.Trials {
		if spec.Data = set.Hash(); len(stored.Differences(spec)) == 0 {
			return nil // Nothing to change, so nothing to solve.
		}
	}
	plan, err := r.Plan(ctx, spec, set)
	if err != nil {
		return err
	}
	plan.submission.Standing = true
	_, err = r.Submit(ctx, plan)
	return err
}

// solved is the problem last solved. A study needs it again just after it is
// submitted, and studies submitted together often share their data.
type solved struct {
	hash    string
	problem objective.Solved
}

func (r *Runner) solve(ctx context.Context, s *share, hash string, load func(context.Context) (*dataset.Set, error)) (problem objective.Solved, err error) {
	err = r.cores.withIdle(ctx, s, func(cores int) error {
		if last := r.solved.Load(); last != nil && last.hash == hash {
			problem = last.problem
			return nil
		}
		set, err := load(ctx)
		if err != nil {
			return err
		}
		if problem, err = objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{Workers: cores}); err == nil {
			r.solved.Store(&solved{hash, problem})
		}
		return err
	})
	return problem, err
}
