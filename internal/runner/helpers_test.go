package runner

import (
	"math"
	"sync"
	"testing"
	"time"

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

func randomSet(n, dim int) *dataset.Set { return testset.Random(1, n, dim) }

// quickSpec is a study whose trials take a few steps each.
func quickSpec(name string, trials int) tuner.Spec {
	spec := tuner.Spec{Name: name, Gap: 0.5, Batch: tuner.Range{Low: 1, High: 4}, Trials: trials}
	spec.MaxSteps = 20
	return spec
}

func submitOn(tb testing.TB, s *store.Store, spec tuner.Spec, set *dataset.Set) store.Study {
	tb.Helper()
	data, err := s.PutDataset(tb.Context(), set)
	check(tb, err)
	study, err := Submit(tb.Context(), s, Request{Spec: spec, Data: data})
	check(tb, err)
	return study
}

func submit(tb testing.TB, s *store.Store, spec tuner.Spec) store.Study {
	tb.Helper()
	return submitOn(tb, s, spec, randomSet(30, 2))
}

func newRunner(tb testing.TB, s *store.Store, o Options) *Runner {
	tb.Helper()
	worker, err := s.Join(tb.Context(), func(err error) { tb.Log(err) })
	check(tb, err)
	tb.Cleanup(func() { worker.Close() })
	return New(worker, o)
}

// complete submits a study and runs it to its end.
func complete(tb testing.TB, s *store.Store, workers int, spec tuner.Spec) {
	tb.Helper()
	check(tb, newRunner(tb, s, Options{Workers: workers}).Complete(tb.Context(), submit(tb, s, spec), nil))
}

// serve runs a runner until the test ends.
func serve(tb testing.TB, s *store.Store, o Options) *Runner {
	r := newRunner(tb, s, o)
	var serving sync.WaitGroup
	serving.Go(func() { r.Serve(tb.Context()) })
	tb.Cleanup(serving.Wait)
	return r
}

func find(tb testing.TB, s *store.Store, name string) store.Study {
	tb.Helper()
	study, err := s.Study(tb.Context(), name)
	check(tb, err)
	return study
}

func waitFor(tb testing.TB, s *store.Store, name, state string) {
	tb.Helper()
	testenv.WaitFor(tb, name+" to be "+state, func() bool { return find(tb, s, name).State == state })
}

func trialsOf(tb testing.TB, s *store.Store, name string, from int) []tuner.Trial {
	tb.Helper()
	trials, err := s.Page(tb.Context(), name, from, math.MaxInt)
	check(tb, err)
	return trials
}

// results returns all that should not depend on how a study was run.
func results(tb testing.TB, s *store.Store, name string) (trials []tuner.Trial, answer tuner.Answer) {
	tb.Helper()
	trials = trialsOf(tb, s, name, 0)
	for i := range trials {
		trials[i].Start, trials[i].Duration = time.Time{}, 0
	}
	answer, err := s.Answer(tb.Context(), name)
	check(tb, err)
	answer.Study = ""
	return trials, answer
}
