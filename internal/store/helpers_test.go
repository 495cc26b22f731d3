package store_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/testset"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

var (
	check = testenv.Check
	open  = testset.OpenStore
)

// scalars returns n positive 1 x 1 matrices.
func scalars(seed uint64, n int) *dataset.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	set := &dataset.Set{Name: "scalars.csv", Kind: dataset.SPD, Dim: 1, Points: make([]float64, n)}
	for i := range set.Points {
		set.Points[i] = math.Exp(random.NormFloat64())
	}
	return set
}

// A request is a submission whose data is not yet stored.
type request struct {
	store.Submission
	Set *dataset.Set
}

func submission(name string, budget int) request {
	return request{store.Submission{Spec: tuner.Spec{Name: name, Trials: budget}, Answer: tuner.Answer{Budget: budget}}, scalars(1, 40)}
}

func (r request) send(ctx context.Context, s *store.Store) (_ store.Study, err error) {
	if r.Set != nil {
		if r.Data, err = s.PutDataset(ctx, r.Set); err != nil {
			return store.Study{}, err
		}
	}
	r.Spec.Data = r.Data.Hash
	if r.Spec, err = s.Resolve(ctx, r.Spec, r.Data.Name); err != nil {
		return store.Study{}, err
	}
	return s.Submit(ctx, r.Submission)
}

func submit(tb testing.TB, s *store.Store, r request) store.Study {
	tb.Helper()
	study, err := r.send(tb.Context(), s)
	check(tb, err)
	return study
}

func find(tb testing.TB, s *store.Store, name string) store.Study {
	tb.Helper()
	study, err := s.Study(tb.Context(), name)
	check(tb, err)
	return study
}

func join(tb testing.TB, s *store.Store, study store.Study) (*store.Worker, *store.Session) {
	tb.Helper()
	worker, err := s.Join(tb.Context(), func(err error) { tb.Errorf("store error: %v", err) })
	check(tb, err)
	tb.Cleanup(func() { worker.Close() })
	session, err := worker.Open(tb.Context(), study)
	check(tb, err)
	return worker, session
}

func claim(tb testing.TB, session *store.Session) goptuna.Trial {
	tb.Helper()
	trial, ok, err := session.Claim(tb.Context())
	if !ok {
		tb.Fatalf("no trial to claim: %v", err)
	}
	return trial
}

func finish(tb testing.TB, session *store.Session, trial goptuna.Trial, value float64, outcome error) {
	tb.Helper()
	_, err := session.Finish(tb.Context(), trial, value, outcome)
	check(tb, err)
}

func allTrials(tb testing.TB, s *store.Store, name string) (trials []goptuna.FrozenTrial) {
	tb.Helper()
	for trial, err := range s.Trials(tb.Context(), name) {
		check(tb, err)
		trials = append(trials, trial)
	}
	return trials
}
