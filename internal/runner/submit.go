package runner

import (
	"context"
	"errors"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// maxSolvedAtOnce is the most numbers in a data set that a submission solves for itself,
// which takes milliseconds. A larger one would keep the caller waiting.
const maxSolvedAtOnce = 1 << 18

// A Request asks for a study on a stored data set, or of a [Program].
type Request struct {
	Spec tuner.Spec
	Data store.Data
	// Problem is the data's, if the caller has solved it.
	Problem objective.Solved
	// Program is zero unless the request is from [Program.Request].
	Program Program
	// FromConfig is as in [store.Submission].
	FromConfig bool
}

// Submit creates, resumes or extends a study, as [store.Store.Submit] does. What can only
// be known from the centroid, such as that a target is out of reach, is refused here if
// the problem is solved or small. Otherwise it fails the study when that starts.
func Submit(ctx context.Context, s *store.Store, r Request) (store.Study, error) {
	spec, stored, err := resolve(ctx, s, r.Spec, r.Data)
	if err != nil {
		return store.Study{}, err
	}
	if r.FromConfig && stored != nil && stored.Trials >= spec.Trials && stored.Time == spec.Time {
		return s.Study(ctx, spec.Name)
	}
	if r.Problem == nil && !spec.IsProgram() && r.Data.Numbers <= maxSolvedAtOnce {
		set, err := s.Dataset(ctx, r.Data.Hash)
		if err != nil {
			return store.Study{}, err
		}
		if r.Problem, err = solveCentroid(ctx, set, 1); err != nil {
			return store.Study{}, err
		}
	}
	answer := tuner.Answer{Budget: spec.Trials, Frontier: []objective.Point{}}
	if r.Problem != nil || spec.IsProgram() {
		if _, answer, err = newSearch(r.Problem, spec); err != nil {
			return store.Study{}, err
		}
	}
	return s.Submit(ctx, store.Submission{Spec: spec, Data: r.Data, Answer: answer, FromConfig: r.FromConfig})
}

// Check returns the error with which a request would be refused, as far as it is solved,
// and stores nothing. The store may be nil, for one that does not exist yet.
func Check(ctx context.Context, s *store.Store, r Request) error {
	spec, _, err := resolve(ctx, s, r.Spec, r.Data)
	if err == nil && (r.Problem != nil || spec.IsProgram()) {
		_, _, err = newSearch(r.Problem, spec)
	}
	return err
}

// resolve returns the spec to store, and that of the study if it exists.
func resolve(ctx context.Context, s *store.Store, spec tuner.Spec, data store.Data) (_ tuner.Spec, stored *tuner.Spec, err error) {
	if err := spec.Validate(); err != nil {
		return spec, nil, err
	}
	spec.Data = data.Hash
	if s == nil {
		spec, err = spec.Resolve(data.Name, func(string) (*tuner.Spec, error) { return nil, nil })
		return spec, nil, err
	}
	if spec, err = s.Resolve(ctx, spec, data.Name); err != nil {
		return spec, nil, err
	}
	existing, err := s.Spec(ctx, spec.Name)
	if errors.Is(err, store.ErrNotFound) {
		return spec, nil, nil
	} else if err != nil {
		return spec, nil, err
	}
	return spec, &existing, store.CheckSame(existing, spec)
}

// newSearch returns a study's search, and its answer before any trial.
func newSearch(problem objective.Solved, spec tuner.Spec, earlier ...tuner.Answer) (*tuner.Search, tuner.Answer, error) {
	var search *tuner.Search
	var err error
	if spec.IsProgram() {
		search, err = Program{Spec: spec}.search(spec)
	} else {
		search, err = tuner.New(problem, spec)
	}
	if err != nil {
		return nil, tuner.Answer{}, err
	}
	search.LimitBy(earlier)
	return search, search.Initial(), nil
}
