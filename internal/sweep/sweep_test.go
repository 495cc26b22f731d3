package sweep_test

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func centroid(tb testing.TB, m geometry.Symmetric, points []float64) *objective.Centroid {
	tb.Helper()
	p, err := objective.NewCentroid(tb.Context(), m, points, objective.SolveOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func schedules(alpha float64, names ...string) []objective.Config {
	var configs []objective.Config
	for _, name := range names {
		configs = append(configs, objective.Config{Schedule: name, Alpha: alpha})
	}
	return configs
}

func run(tb testing.TB, plan sweep.Plan) sweep.Result {
	tb.Helper()
	result, err := plan.Run(tb.Context())
	if err != nil {
		tb.Fatal(err)
	}
	return result
}

func batchSizes(points []sweep.Point) []int {
	var sizes []int
	for _, p := range points {
		sizes = append(sizes, p.BatchSize)
	}
	return sizes
}

// onBothManifolds hands a test a small plan on each built-in data set.
func onBothManifolds(t *testing.T, test func(*testing.T, sweep.Plan)) {
	for _, manifold := range []string{dataset.SPD, dataset.Poincare} {
		t.Run(manifold, func(t *testing.T) {
			set, err := dataset.Load(t.Context(), "", dataset.Options{Manifold: manifold}, nil)
			if err != nil {
				t.Fatal(err)
			}
			p := centroid(t, set.Manifold(), set.Points)
			test(t, sweep.Plan{
				Problem: p, Epsilons: []float64{1.1 * p.MinLoss(), 1.03 * p.MinLoss()},
				Schedules: schedules(0, objective.Constant, objective.Diminishing1), Sizes: 6, Runs: 40, Seed: 7,
			})
		})
	}
}

var firstHit = objective.Rule{Stop: objective.StopFirstHit}

// line has the points 2 and 4, so that f(x) = (x-3)² + 1 and runs start at a loss of 10.
func line(t *testing.T, alpha, epsilon float64) sweep.Plan {
	t.Helper()
	return sweep.Plan{
		Problem:  centroid(t, geometry.Euclidean{Dim: 1}, []float64{2, 4}),
		Epsilons: []float64{epsilon}, Schedules: schedules(alpha, objective.Constant), Rule: firstHit,
	}
}

func TestResultIsTheSameForAnyWorkers(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, plan sweep.Plan) {
		plan.Workers = 1
		one := run(t, plan)
		plan.Workers = 5
		if five := run(t, plan); len(one.Critical) != 4 || !reflect.DeepEqual(one, five) {
			t.Errorf("one worker gave %+v\nfive gave %+v", one, five)
		}
	})
}

func TestPointsAreThoseOfSingleMeasurements(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, plan sweep.Plan) {
		plan.Smallest, plan.Largest, plan.Rule = 8, 10, firstHit
		points := run(t, plan).Points
		if len(points) != 2*2*3 {
			t.Fatalf("%d points", len(points))
		}
		for _, got := range points {
			plan.Epsilons, plan.Schedules, plan.Smallest = []float64{got.Epsilon}, []objective.Config{got.Config}, got.BatchSize
			want, err := plan.Single(t.Context(), 0)
			if err != nil {
				t.Fatal(err)
			}
			if got.Config != want.Config || got.Runs != 40 || got.SFOCI != want.SFOCI || got.FinalLoss >= got.Epsilon || got.FinalLoss < plan.Problem.MinLoss() {
				t.Errorf("got %+v, want %+v", got, want)
			}
		}
	})
}

// At α = 1/2 a step lands on the batch's mean, which is x* if the batch is
// balanced. So K is geometric, with the mean 2^b / C(b, b/2).
func TestStepsMatchAClosedForm(t *testing.T) {
	plan := line(t, 0.5, 1.001)
	plan.Smallest, plan.Largest, plan.Runs = 1, 6, 2000
	result := run(t, plan)
	for i, want := range []float64{0, 2, 0, 16.0 / 6, 0, 64.0 / 20} {
		if p := result.Points[i]; math.Abs(p.Steps-want) > 0.07*want || (want == 0) != (p.Reached == 0) {
			t.Errorf("got %+v, want %g steps", p, want)
		}
	}
	if c := result.Critical[0]; c.BatchSize != 2 || len(c.Tied) > 0 || c.AtEdge {
		t.Errorf("critical point %+v, want batch size 2 alone", c)
	}
	if hopeless := result.Points[0]; hopeless.Runs != 16 {
		t.Errorf("a hopeless batch size got %d runs", hopeless.Runs)
	}
}

func TestHopelessTargetCostsTheOthersNoRuns(t *testing.T) {
	plan := line(t, 0.5, 1.001)
	plan.Epsilons = append(plan.Epsilons, 1.2) // a batch of 3 can reach 1 + 1/9
	plan.Smallest, plan.Largest, plan.Runs = 3, 4, 100
	points := run(t, plan).Points
	if tight, loose := points[0], points[2]; tight.Runs != 16 || tight.Reached != 0 || loose.Runs != 100 || loose.Reached != 1 {
		t.Errorf("tight target %+v\nloose target %+v", tight, loose)
	}
}

func TestMaxStepsReplacesTheSweepsOwnLimit(t *testing.T) {
	plan := line(t, 0.5, 1.001)
	plan.Smallest, plan.Largest, plan.Runs, plan.Method.MaxSteps = 1, 2, 100, 1
	result := run(t, plan)
	if p := result.Points[1]; result.Points[0].Runs != 100 || p.Runs != 100 || math.Abs(p.Reached-0.5) > 0.2 || len(result.Critical) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestScheduleThatNeverReachesTheTargetIsOnlySampled(t *testing.T) {
	plan := line(t, 3, 1.5)
	plan.Smallest, plan.Largest = 16, 128
	result := run(t, plan)
	if got := batchSizes(result.Points); !slices.Equal(got, []int{16, 32, 64, 128}) || result.Points[0].Diverged != 1 || len(result.Critical) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestAnExactTieGoesToTheSmallerBatch(t *testing.T) {
	plan := line(t, 0.25, 1) // Two steps with one sample each halve the distance of 3 twice.
	plan.Problem = centroid(t, geometry.Euclidean{Dim: 1}, []float64{3, 3, 3, 3})
	plan.Epsilons, plan.Smallest, plan.Largest = []float64{0.6}, 1, 2
	plan.Method = objective.Method{Sampling: objective.SamplingSequential, Gradient: objective.GradientSum}
	if c := run(t, plan).Critical[0]; c.BatchSize != 1 || c.SFO != 2 || !slices.Equal(c.Tied, []int{2}) {
		t.Errorf("%+v", c)
	}
}

// At α = 1/2 every step lands on its batch's mean, whose squared error is below 0.1 if
// the two points are drawn nearly equally often. At b = 8 that is so 71% of the time, and at 40, 96%.
func TestUnderABudgetTooSmallABatchHasNoK(t *testing.T) {
	plan := line(t, 0.5, 1.1)
	plan.Smallest, plan.Largest, plan.Sizes, plan.Rule = 8, 40, 2, objective.Rule{}
	result := run(t, plan)
	small, large := result.Points[0], result.Points[1]
	if math.Abs(small.Reached-0.71) > 0.15 || large.Steps != 1 || math.Abs(large.Reached-0.96) > 0.04 || result.Critical[0].BatchSize != 40 {
		t.Errorf("%+v", result)
	}
}

func TestOneBatchSizeIsNotCalledCritical(t *testing.T) {
	plan := line(t, 0.25, 1.5)
	plan.Smallest, plan.Largest = 4, 4
	if result := run(t, plan); len(result.Points) != 1 || len(result.Critical) > 0 {
		t.Errorf("%+v", result)
	}
}

func TestBatchSizes(t *testing.T) {
	for _, c := range []struct {
		smallest, largest, sizes int
		want                     []int
	}{
		{5, 5, 0, []int{5}},
		{3, 6, 0, []int{3, 4, 5, 6}},
		{3, 6, 100, []int{3, 4, 5, 6}},
		{16, 512, 6, []int{16, 32, 64, 128, 256, 512}},
		{0, 0, 6, []int{1, 2, 4, 8, 16, 32}}, // up to the power of two above 4 α f*/(ε-f*) = 20
	} {
		plan := line(t, 0.25, 1.05)
		plan.Smallest, plan.Largest, plan.Sizes, plan.Runs = c.smallest, c.largest, c.sizes, 1
		if got := batchSizes(run(t, plan).Points); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestInterruptedSweepKeepsPointsFromAllOver(t *testing.T) {
	plan := line(t, 0.25, 1.05)
	plan.Smallest, plan.Largest, plan.Workers = 1, 64, 1
	whole := run(t, plan)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	plan.Progress = func(done, _ int) {
		if done == 4 {
			cancel()
		}
	}
	result, err := plan.Run(ctx)
	want := []sweep.Point{whole.Points[0], whole.Points[16], whole.Points[32], whole.Points[48]}
	if !errors.Is(err, context.Canceled) || !result.Interrupted || !slices.Equal(result.Points, want) {
		t.Errorf("error %v, batch sizes %v", err, batchSizes(result.Points))
	}
}

func TestSingleStopsAfterAHopelessFirstRun(t *testing.T) {
	plan := line(t, 0.5, 1.001)
	plan.Smallest, plan.Largest, plan.Method.MaxSteps = 1, 1, 50
	for runs, want := range map[int]int{0: 1, 20: 20} {
		plan.Runs = runs
		if p, err := plan.Single(t.Context(), 0); err != nil || p.Runs != want || p.OutOfSteps != want {
			t.Errorf("Runs %d: got %+v, %v", runs, p, err)
		}
	}
}

func TestBadPlansAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*sweep.Plan){
		"0 targets":     func(p *sweep.Plan) { p.Epsilons = nil },
		"given twice":   func(p *sweep.Plan) { p.Epsilons = []float64{2, 3, 2} },
		"f* = 1":        func(p *sweep.Plan) { p.Epsilons = []float64{1} },
		"no schedule":   func(p *sweep.Plan) { p.Schedules = nil },
		"alpha must":    func(p *sweep.Plan) { p.Schedules[0].Alpha = -1 },
		"runs is":       func(p *sweep.Plan) { p.Runs = sweep.MaxRuns + 1 },
		"sizes is 1":    func(p *sweep.Plan) { p.Sizes = 1 },
		"rising range":  func(p *sweep.Plan) { p.Smallest, p.Largest = 9, 8 },
		"0 to 8":        func(p *sweep.Plan) { p.Largest = 8 },
		"`sizes=100`":   func(p *sweep.Plan) { p.Smallest, p.Largest = 1, sweep.MaxSizes+1 },
		"unknown start": func(p *sweep.Plan) { p.Method.Start = "nowhere" },
	} {
		plan := line(t, 0.25, 2)
		spoil(&plan)
		if _, err := plan.Run(t.Context()); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
