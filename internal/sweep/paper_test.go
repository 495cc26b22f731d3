package sweep_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"reflect"
	"testing"

	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func kylberg(tb testing.TB) *objective.Centroid {
	tb.Helper()
	set, err := dataset.Load(tb.Context(), testenv.Shared(tb, "data/kylberg.npy"), dataset.Options{}, nil)
	if err != nil {
		tb.Fatal(err)
	}
	return centroid(tb, set.Manifold(), set.Points)
}

// paperPlan is the protocol of the authors' program.
func paperPlan(tb testing.TB, names ...string) sweep.Plan {
	tb.Helper()
	return sweep.Plan{
		Problem: kylberg(tb), Epsilons: []float64{0.5, 0.25}, Schedules: schedules(5e-4, names...), Smallest: 16, Largest: 512,
		Method: objective.Method{
			Sampling: objective.SamplingSequential, Gradient: objective.GradientSum, Retraction: objective.RetractionSecondOrder,
		},
	}
}

func TestPaperIsReproduced(t *testing.T) {
	file, err := os.Open(testenv.Shared(t, "reference/kylberg-paper-steps.csv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	result := run(t, paperPlan(t, objective.Constant, objective.Diminishing1, objective.Diminishing2))

	rows = rows[1:]
	if len(rows) != 3*497 || len(result.Points) != 2*len(rows) {
		t.Fatalf("%d points for %d reference rows", len(result.Points), len(rows))
	}
	for i, want := range rows {
		half, quarter := result.Points[i], result.Points[len(rows)+i]
		got := []string{half.Schedule, fmt.Sprint(half.BatchSize), fmt.Sprint(half.Steps), fmt.Sprint(quarter.Steps)}
		if !reflect.DeepEqual(got, want) || half.Runs != 1 {
			t.Errorf("got %v in %d runs, want %v in one", got, half.Runs, want)
		}
	}

	var critical []int
	for _, c := range result.Critical {
		critical = append(critical, c.BatchSize)
		if c.Theory.Predicted != 0 {
			t.Errorf("Theorem 3.10 is not about summed gradients, and yet predicts %+v", c)
		}
	}
	if want := []int{247, 427, 247, 256, 512, 256}; !reflect.DeepEqual(critical, want) {
		t.Errorf("critical batch sizes %v, want %v", critical, want)
	}
}

func TestTheoremPredictsAlgorithm1(t *testing.T) {
	p := kylberg(t)
	c := run(t, sweep.Plan{
		Problem: p, Epsilons: []float64{1.01 * p.MinLoss()}, Schedules: schedules(0.25, objective.Constant),
		Smallest: 5, Largest: 80, Sizes: 13, Runs: 128, Rule: firstHit,
	}).Critical[0]
	if math.Abs(math.Log(c.Theory.Predicted/float64(c.BatchSize))) > math.Log(1.5) || c.AtEdge {
		t.Errorf("%+v", c)
	}
}

func BenchmarkPaperConstant(b *testing.B) {
	plan := paperPlan(b, objective.Constant)
	for b.Loop() {
		run(b, plan)
	}
}
