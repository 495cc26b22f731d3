package objective

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
)

func numbers(t *testing.T, values ...float64) *Centroid {
	t.Helper()
	c, err := NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, values, SolveOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func path(t *testing.T, e Experiment, c Config) (xs []float64) {
	t.Helper()
	e.Walk(t.Context(), c, 1, 0, func(_ int, x []float64) { xs = append(xs, x[0]) })
	return xs
}

func TestStepSizes(t *testing.T) {
	for schedule, want := range map[string][]float64{
		Constant:     {8, 8, 8, 8},
		Diminishing1: {8, 4, 2, 1},
		Diminishing2: {8, 8, 1, 1.0 / 128},
		Inverse:      {8, 2, 0.5, 0.125},
	} {
		c := Config{BatchSize: 3, Schedule: schedule, Alpha: 8}.WithDefaults(13) // an epoch is 5 steps
		for i, k := range []int{0, 3, 15, 63} {
			if got := c.StepSize(k); got != want[i] {
				t.Errorf("%v: step %d has size %g, want %g", c, k, got, want[i])
			}
		}
	}
}

func TestIteratesOnALine(t *testing.T) {
	p := numbers(t, 2, 4, 12)
	for name, test := range map[string]struct {
		gradient string
		config   Config
		want     []float64
	}{
		"running mean":      {GradientMean, Config{BatchSize: 1, Schedule: Inverse, Alpha: 0.5, Power: 1}, []float64{0, 2, 3, 6}},
		"short last batch":  {GradientMean, Config{BatchSize: 2, Schedule: Constant, Alpha: 0.5}, []float64{0, 3, 12, 3}},
		"batch beyond data": {GradientMean, Config{BatchSize: 9, Schedule: Constant, Alpha: 0.25}, []float64{0, 3, 4.5, 5.25}},
		"summed gradient":   {GradientSum, Config{BatchSize: 2, Schedule: Constant, Alpha: 0.25}, []float64{0, 3, 7.5, 3}},
	} {
		e := Experiment{Problem: p, Method: Method{Sampling: SamplingSequential, Gradient: test.gradient, MaxSteps: 3}}
		if got := path(t, e, test.config); !floats.EqualApprox(got, test.want, 1e-14) {
			t.Errorf("%s: %v, want %v", name, got, test.want)
		}
	}
}

// With the step 1/2 and one sample a batch, the iterates are the samples.
func TestShuffleVisitsEachSampleOnceAnEpoch(t *testing.T) {
	values := []float64{1, 2, 3, 4}
	const epochs = 2400
	e := Experiment{Problem: numbers(t, values...), Method: Method{Sampling: SamplingShuffle, MaxSteps: 4 * epochs}}
	orders := map[[4]float64]int{}
	for epoch := range slices.Chunk(path(t, e, Config{BatchSize: 1, Schedule: Constant, Alpha: 0.5})[1:], 4) {
		if orders[[4]float64(epoch)]++; !slices.Equal(slices.Sorted(slices.Values(epoch)), values) {
			t.Fatalf("an epoch drew %v", epoch)
		}
	}
	for order, count := range orders {
		if len(orders) != 24 || count < 60 || count > 140 {
			t.Fatalf("%d orders, and %v came %d times, not about 100", len(orders), order, count)
		}
	}
}

// Each step lands on a sample, and one sample in four is below the target: K is geometric.
func TestMeasureCoversAKnownMean(t *testing.T) {
	p := numbers(t, 4, 7, 10, 19)
	e, c := Experiment{Problem: p, Epsilon: p.MinLoss() + 1}, Config{BatchSize: 1, Schedule: Constant, Alpha: 0.5}
	covered := 0
	for seed := range uint64(200) {
		point, err := e.Measure(t.Context(), c, Runs{Seed: seed, Count: 300}, 1)
		if err != nil || point.Runs != 300 || point.Reached != 1 || point.FinalLoss != p.MinLoss() {
			t.Fatalf("%+v, %v", point, err)
		}
		if point.SFOCI[0] <= 4 && 4 <= point.SFOCI[1] {
			covered++
		}
	}
	if covered < 180 || covered > 198 {
		t.Errorf("the 95%% interval covered the mean %d times in 200", covered)
	}
}

func TestResultsDoNotDependOnWorkersOrCompany(t *testing.T) {
	p := cloud(t, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: 3}, 100, 2)
	e, c := Experiment{Problem: p, Epsilon: 1.05 * p.MinLoss()}, Config{BatchSize: 3, Schedule: Diminishing1, Alpha: 0.3}
	one, _ := e.Measure(t.Context(), c, Runs{Count: 300}, 1)
	if many, _ := e.Measure(t.Context(), c, Runs{Count: 300}, 5); one != many || one.Reached != 1 {
		t.Errorf("one worker: %+v; five: %+v", one, many)
	}
	for r, together := range e.Run(t.Context(), c, Runs{Count: 300}) {
		if alone := e.Run(t.Context(), c, Runs{First: r, Count: 1})[0]; alone.Steps != together.Steps {
			t.Fatalf("run %d takes %d steps alone and %d in company", r, alone.Steps, together.Steps)
		}
	}
}

func TestWaysThatARunEnds(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, m := range []geometry.Symmetric{geometry.SPD{Dim: 1}, geometry.SPD{Dim: 4}, geometry.Poincare{Dim: 3}} {
		p := cloud(t, rand.New(rand.NewPCG(1, 2)), m, 50, 1)
		check := func(ctx context.Context, alpha float64, budget int, status Status, steps int) {
			t.Helper()
			e := Experiment{Problem: p, Method: Method{MaxSteps: 200}, Epsilon: 1.2 * p.MinLoss()}
			for _, o := range e.Run(ctx, Config{BatchSize: 8, Schedule: Constant, Alpha: alpha}, Runs{Count: 10, Budget: budget}) {
				if o.Status != status || steps >= 0 && o.Steps != steps {
					t.Errorf("%T, alpha %g: %v at step %d, want %v", m, alpha, o.Status, o.Steps, status)
				}
			}
		}
		check(t.Context(), 0.2, 0, Reached, -1)
		check(t.Context(), 50, 0, Diverged, -1)
		check(t.Context(), 1e-9, 0, OutOfSteps, 200)
		check(t.Context(), 1e-9, 70, OutOfSteps, 7)
		check(cancelled, 0.2, 0, Cancelled, 0)
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	p := cloud(t, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: 5}, 50, 1)
	c := Config{BatchSize: 3, Schedule: Constant, Alpha: 0.5}
	runs := newCohort(Experiment{Problem: p, Method: Method{MaxSteps: 500}, Epsilon: p.MinLoss()}, Runs{Count: 5}, []float64{p.MinLoss()}, nil)
	if n := testing.AllocsPerRun(3, func() {
		runs.enlist(0, 5)
		descend(t.Context(), runs, c)
	}); n > 20 {
		t.Errorf("%g allocations in 500 steps", n)
	}
}

func TestTarget(t *testing.T) {
	p, flat := numbers(t, 1, 5), numbers(t, 3, 3)
	for _, test := range []struct {
		problem            Problem
		epsilon, gap, want float64
		refusal            string
	}{
		{problem: p, want: 4.04},
		{problem: p, gap: 1, want: 8},
		{problem: p, epsilon: 5, want: 5},
		{problem: flat, epsilon: 1e-9, want: 1e-9},
		{problem: p, epsilon: 4, refusal: "f* = 4"},
		{problem: p, epsilon: 5, gap: 1, refusal: "give only one"},
		{problem: p, gap: -1, refusal: "gap is -1"},
		{problem: p, epsilon: math.NaN(), refusal: "epsilon is NaN"},
		{problem: flat, refusal: "give --epsilon"},
		{problem: struct{ Problem }{p}, gap: 1, refusal: "MinLoss"},
	} {
		got, err := Target(test.problem, test.epsilon, test.gap)
		if got != test.want || invalid.Is(err) != (test.refusal != "") || !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("epsilon %g, gap %g: %g, %v", test.epsilon, test.gap, got, err)
		}
	}
}

func TestValidationNamesTheCause(t *testing.T) {
	good := Config{BatchSize: 1, Schedule: Diminishing2, Alpha: 1}.WithDefaults(5)
	with := func(change func(*Config)) error {
		c := good
		change(&c)
		return c.Validate()
	}
	if err := good.Validate(); err != nil {
		t.Fatal(err)
	}
	for cause, err := range map[string]error{
		"batch size": with(func(c *Config) { c.BatchSize = 0 }),
		"schedule":   with(func(c *Config) { c.Schedule = "cosine" }),
		"alpha":      with(func(c *Config) { c.Alpha = math.Inf(1) }),
		"gamma":      with(func(c *Config) { c.Gamma = 1 }),
		"period":     with(func(c *Config) { c.Period = -1 }),
		"power":      with(func(c *Config) { c.Schedule, c.Power = Inverse, 0.5 }),
		"sampling":   Method{Sampling: "sobol"}.Validate(),
		"max steps":  Method{MaxSteps: -1}.Validate(),
		"Sample(":    Experiment{Problem: struct{ Problem }{numbers(t, 1)}, Method: Method{Start: StartSample}}.Validate(),
	} {
		if !invalid.Is(err) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

// BenchmarkStep gives the cost of a step with one sample, stop test included, as a
// multiple of one sample's gradient in a large batch.
func BenchmarkStep(b *testing.B) {
	for _, d := range []int{2, 3, 5, 8, 16, 22} {
		p := cloud(b, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: d}, 256, 0.6)
		var gradient float64
		b.Run(fmt.Sprintf("d=%d/gradient", d), func(b *testing.B) {
			dst, batch := make([]float64, p.size), rand.Perm(p.Len())
			for b.Loop() {
				p.Gradient(dst, p.optimum, batch)
			}
			gradient = float64(b.Elapsed()) / float64(b.N*len(batch))
			b.ReportMetric(gradient, "ns/op")
		})
		b.Run(fmt.Sprintf("d=%d/step", d), func(b *testing.B) {
			e, steps := Experiment{Problem: p, Epsilon: 1.01 * p.MinLoss()}, 0
			for seed := uint64(0); b.Loop(); seed++ {
				for _, o := range e.Run(b.Context(), Config{BatchSize: 1, Schedule: Diminishing1, Alpha: 0.2}, Runs{Seed: seed, Count: 128}) {
					steps += o.Steps
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(steps), "ns/op")
			b.ReportMetric(float64(b.Elapsed())/float64(steps)/gradient, "gradients/step")
		})
	}
}
