package dataset_test

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// reference holds what an independent NumPy program finds in the real data sets.
type reference struct {
	Centroids map[string]struct {
		N, Dim         int
		MinLoss        float64 `json:"min_loss"`
		LossAtIdentity float64 `json:"loss_at_identity"`
		Centroid       [][]float64
	}
	SequentialRuns []struct {
		objective.Config
		Data      string
		Steps     int
		FinalLoss float64 `json:"final_loss"`
	} `json:"sequential_runs"`
	KylbergCosts []struct {
		objective.Config
		SFO           float64
		StandardError float64 `json:"standard_error"`
	} `json:"kylberg_mean_sfo"`
}

func readReference(t *testing.T) (want reference) {
	must(0, json.Unmarshal(must(os.ReadFile(testenv.Shared(t, "reference/values.json"))), &want))
	if len(want.Centroids) == 0 || len(want.SequentialRuns) == 0 || len(want.KylbergCosts) == 0 {
		t.Fatal("no reference values")
	}
	return want
}

func TestMeanCostsOnThePapersData(t *testing.T) {
	problem := solve(must(dataset.Load(t.Context(), testenv.Shared(t, "data/kylberg.npy"), defaults, nil)))
	experiment := objective.Experiment{Problem: problem, Epsilon: 1.01 * problem.MinLoss()}
	for _, want := range readReference(t).KylbergCosts {
		meter := stats.NewMeter(experiment, objective.Rule{Stop: objective.StopFirstHit}, 0)
		got := must(meter.Measure(t.Context(), want.WithDefaults(problem.Len()), stats.Effort{Runs: 1024}))
		if got.Reached != 1 || math.Abs(got.SFO-want.SFO) > 3*math.Hypot(stats.StandardError(got), want.StandardError) {
			t.Errorf("%+v: measured %+v", want, got)
		}
	}
}

func TestRealData(t *testing.T) {
	want := readReference(t)
	problems := map[string]*objective.Centroid{}
	for name, c := range want.Centroids {
		set, err := dataset.Load(t.Context(), testenv.Shared(t, "data/"+name), dataset.Options{DropInvalid: name == "dti.npy"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		problem, identity := solve(set), make([]float64, set.Manifold().Size())
		problems[name] = problem
		set.Manifold().Origin(identity)
		if set.Len() != c.N || set.Dim != c.Dim ||
			math.Abs(problem.MinLoss()-c.MinLoss) > 1e-9 || math.Abs(problem.Loss(identity)-c.LossAtIdentity) > 1e-9 {
			t.Errorf("%s: %s, f* = %.15g, f(I) = %.15g; want %+v", name, set, problem.MinLoss(), problem.Loss(identity), c)
		}
		if got := set.Entries(problem.Optimum()); c.Centroid != nil && !closeTo(slices.Concat(got...), slices.Concat(c.Centroid...), 1e-9) {
			t.Errorf("%s: centroid %v, want %v", name, got, c.Centroid)
		}
	}
	for _, run := range want.SequentialRuns {
		problem := problems[run.Data]
		experiment := objective.Experiment{
			Problem: problem,
			Method:  objective.Method{Sampling: objective.SamplingSequential},
			Epsilon: 1.01 * problem.MinLoss(),
		}
		got := must(experiment.Run(t.Context(), run.Config, objective.Runs{Count: 1, Losses: 1}))[0]
		if got.Status != objective.Reached || got.Steps != run.Steps || math.Abs(got.Loss-run.FinalLoss) > 1e-9 {
			t.Errorf("%+v: status %v after %d steps, loss %.15g", run, got.Status, got.Steps, got.Loss)
		}
	}
}

func TestRealTensorsAreRefused(t *testing.T) {
	_, err := dataset.Load(t.Context(), testenv.Shared(t, "data/dti.npy"), defaults, nil)
	checkRefusal(t, err, "dti.npy", "matrix 70", "not positive definite", "28 of 1000", "--drop-invalid")
}
