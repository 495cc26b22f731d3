package objective

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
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
	testenv.Check(t, e.Walk(t.Context(), c, 1, 0, e.Method.MaxSteps, func(_ int, x []float64) bool {
		xs = append(xs, x[0])
		return true
	}))
	return xs
}

func run(t rapid.TB, e Experiment, c Config, runs Runs) []Outcome {
	t.Helper()
	outcomes, err := e.Run(context.Background(), c, runs)
	if err != nil {
		t.Fatal(err)
	}
	return outcomes
}

func TestStepSizes(t *testing.T) {
	for schedule, want := range map[string][]float64{
		Constant:     {8, 8, 8, 8},
		Diminishing1: {8, 4, 2, 1},
		Diminishing2: {8, 8, 1, 1.0 / 128},
		Inverse:      {8, 2, 0.5, 0.125},
		Cosine:       {8, 4 + 4*math.Cos(3*math.Pi/128), 4 + 4*math.Cos(15*math.Pi/128), 4 + 4*math.Cos(63*math.Pi/128)},
		Polynomial:   {8, 125.0 / 16, 113.0 / 16, 65.0 / 16},
	} {
		c := Config{BatchSize: 3, Schedule: schedule, Alpha: 8, Horizon: 128}.WithDefaults(13) // an epoch is 5 steps
		for i, k := range []int{0, 3, 15, 63} {
			if got := c.StepSize(k); math.Abs(got-want[i]) > 1e-14 {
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
		"warm-up":           {GradientMean, Config{BatchSize: 3, Schedule: Constant, Alpha: 0.5, Warmup: 3}, []float64{0, 2, 14.0 / 3, 6}},
		"growing batch":     {GradientMean, Config{BatchSize: 1, Schedule: Constant, Alpha: 0.5, Growth: 1.6, Stage: 1}, []float64{0, 2, 8, 6}},
		"end of schedule":   {GradientMean, Config{BatchSize: 3, Schedule: Cosine, Alpha: 0.25, Horizon: 2}, []float64{0, 3, 3.75}},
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

func TestCostIsCounted(t *testing.T) {
	e := Experiment{Problem: numbers(t, 1, 2, 3, 4, 5), Method: Method{Sampling: SamplingSequential}}
	for name, test := range map[string]struct {
		config      Config
		cost, calls int64
	}{
		"short last batch":  {Config{BatchSize: 2}, 8, 7},
		"batch beyond data": {Config{BatchSize: 100}, 400, 20},
		"growing batch":     {Config{BatchSize: 1, Growth: 2, Stage: 2}, 6, 5},
		"svrg":              {Config{BatchSize: 1, Optimizer: SVRG, Inner: 3}, 18, 18},
	} {
		test.config.Schedule, test.config.Alpha = Constant, 0.1
		if o := run(t, e, test.config, Runs{Count: 1, MinSteps: 4, MaxSteps: 4})[0]; o.Cost != test.cost || o.Calls != test.calls {
			t.Errorf("%s: %+v, want the cost %d in %d calls", name, o, test.cost, test.calls)
		}
	}
}

func TestResultsDoNotDependOnWorkersOrCompany(t *testing.T) {
	p := cloud(t, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: 3}, 100, 2)
	e := Experiment{Problem: p, Epsilon: 1.05 * p.MinLoss(), Method: Method{MaxSteps: 100}}
	for _, optimizer := range Optimizers() {
		c := Config{BatchSize: 3, Schedule: Diminishing1, Alpha: 0.3, Optimizer: optimizer, Momentum: 0.5, Beta1: 0.5, Inner: 4}.WithDefaults(p.Len())
		for _, quorum := range []int{0, 60} {
			if !slices.Equal(run(t, e, c, Runs{Count: 100, Quorum: quorum}), run(t, e, c, Runs{Count: 100, Quorum: quorum, Workers: 5})) {
				t.Errorf("%s: the outcomes depend on the workers", optimizer)
			}
		}
		// Runs end at different steps, so each optimiser's state must move with its run.
		for r, together := range run(t, e, c, Runs{Count: 100}) {
			if alone := run(t, e, c, Runs{First: r, Count: 1})[0]; alone != together {
				t.Fatalf("%s: run %d gives %+v alone and %+v in company", optimizer, r, alone, together)
			}
		}
	}
}

func TestAHugeBatchIsAveragedInSlices(t *testing.T) {
	values := make([]float64, 3*samplesInASlice(1)+5)
	floats.Span(values, 0, 10)
	e := Experiment{Problem: numbers(t, values...), Method: Method{Sampling: SamplingShuffle, MaxSteps: 1}}
	if got := path(t, e, Config{BatchSize: len(values), Schedule: Constant, Alpha: 0.5})[1]; math.Abs(got-5) > 1e-9 {
		t.Errorf("one step on all the data ends at %g", got)
	}
}

// cancelling ends its context in its first gradient.
type cancelling struct {
	Problem
	cancel  func()
	samples *int
}

func (p cancelling) Gradient(dst, x []float64, batch []int) {
	p.cancel()
	*p.samples += len(batch)
	p.Problem.Gradient(dst, x, batch)
}

func TestAStepCanBeInterrupted(t *testing.T) {
	for _, quorum := range []int{0, 1} {
		ctx, cancel := context.WithCancel(t.Context())
		p := cancelling{numbers(t, 1, 5), cancel, new(int)}
		outcomes, err := Experiment{Problem: p, Epsilon: 4.1}.Run(ctx, Config{BatchSize: MaxBatchSize, Schedule: Constant, Alpha: 0.5}, Runs{Count: 2, Quorum: quorum})
		if !errors.Is(err, context.Canceled) || *p.samples > samplesInASlice(1) || outcomes[0].Status != Abandoned {
			t.Errorf("%v after %d samples, with %+v", err, *p.samples, outcomes)
		}
	}
}

func TestWaysThatARunEnds(t *testing.T) {
	for _, m := range []geometry.Symmetric{geometry.SPD{Dim: 1}, geometry.SPD{Dim: 4}, geometry.Poincare{Dim: 3}} {
		p := cloud(t, rand.New(rand.NewPCG(1, 2)), m, 50, 1)
		check := func(alpha float64, runs Runs, status Status, steps int) {
			t.Helper()
			e := Experiment{Problem: p, Method: Method{MaxSteps: 200}, Epsilon: 1.2 * p.MinLoss()}
			runs.Count = 10
			for _, o := range run(t, e, Config{BatchSize: 8, Schedule: Constant, Alpha: alpha}, runs) {
				if o.Status != status || steps >= 0 && o.Steps != steps {
					t.Errorf("%T, alpha %g, %+v: %v at step %d, want %v", m, alpha, runs, o.Status, o.Steps, status)
				}
			}
		}
		check(0.2, Runs{}, Reached, -1)
		check(0.05, Runs{Quorum: 10}, Reached, -1)
		check(0.02, Runs{MinSteps: 300, MaxSteps: 300}, Reached, 300)
		check(50, Runs{}, Diverged, -1)
		check(50, Runs{Quorum: 1}, Diverged, -1)
		check(1e-9, Runs{}, OutOfSteps, 200)
		check(1e-9, Runs{MaxCost: 56}, OutOfSteps, 7)
		check(1e-9, Runs{Quorum: 9, MaxCost: 56}, Abandoned, 7)
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	for _, m := range []geometry.Symmetric{geometry.SPD{Dim: 5}, geometry.Poincare{Dim: 3}} {
		e := Experiment{Problem: cloud(t, rand.New(rand.NewPCG(1, 2)), m, 50, 1)}
		for _, optimizer := range Optimizers() {
			c := Config{BatchSize: 3, Schedule: Constant, Alpha: 0.05, Optimizer: optimizer}.WithDefaults(50)
			runs := newCohort(t.Context(), newOracle(t.Context(), e.Problem), e, c, Runs{}, 0, 5)
			if n := testing.AllocsPerRun(3, func() { _ = runs.advance(runs.steps + 100) }); n > 0 {
				t.Errorf("%T, %s: %g allocations in 100 steps", m, optimizer, n)
			}
		}
	}
}

type embedded struct{ *Centroid }

type doubled struct{ *Centroid }

func (p doubled) Gradient(dst, x []float64, batch []int) {
	p.Centroid.Gradient(dst, x, batch)
	floats.Scale(2, dst)
}

func TestEmbeddingACentroidKeepsItsStopTestOrIsRefused(t *testing.T) {
	p := numbers(t, 1, 5)
	if _, fast := newOracle(t.Context(), embedded{p}).(*centroidOracle); !fast || !(Experiment{Problem: embedded{p}, Epsilon: 5}).Hints().Centroid {
		t.Error("a struct that embeds a centroid has lost what that can do")
	}
	if err := (Experiment{Problem: doubled{p}}).Validate(); !invalid.Is(err) {
		t.Errorf("a struct with a gradient of its own: %v", err)
	}
}

func TestTarget(t *testing.T) {
	p, flat := numbers(t, 1, 5), numbers(t, 3, 3)
	for _, test := range []struct {
		problem                    Problem
		epsilon, gap, excess, want float64
		refusal                    string
	}{
		{problem: p, want: 4.04},
		{problem: p, gap: 1, want: 8},
		{problem: p, epsilon: 5, want: 5},
		{problem: flat, epsilon: 1e-9, want: 1e-9},
		{problem: flat, excess: 0.5, want: 0.5},
		{problem: struct{ Problem }{p}, epsilon: -3, want: -3},
		{problem: numbers(t, 3, math.Nextafter(3, 4)), refusal: "only by rounding"},
		{problem: p, epsilon: 4, refusal: "f* = 4"},
		{problem: p, epsilon: 5, gap: 1, refusal: "give only one"},
		{problem: p, gap: -1, refusal: "gap is -1"},
		{problem: p, epsilon: math.NaN(), refusal: "epsilon is NaN"},
		{problem: flat, refusal: "or `epsilon`"},
		{problem: struct{ Problem }{p}, gap: 1, refusal: "MinLoss"},
	} {
		got, err := Target{test.epsilon, test.gap, test.excess}.Loss(test.problem)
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
		"batch_size": with(func(c *Config) { c.BatchSize = 0 }),
		"schedule":   with(func(c *Config) { c.Schedule = "linear" }),
		"horizon":    with(func(c *Config) { c.Schedule = Cosine }),
		"optimizer":  with(func(c *Config) { c.Optimizer = "lion" }),
		"confidence": Rule{Confidence: 1}.Validate(),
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
		for _, optimizer := range []string{RSGD, Momentum} {
			b.Run(fmt.Sprintf("d=%d/%s", d, optimizer), func(b *testing.B) {
				e, steps := Experiment{Problem: p, Epsilon: 1.01 * p.MinLoss()}, 0
				c := Config{BatchSize: 1, Schedule: Diminishing1, Alpha: 0.2, Optimizer: optimizer, Momentum: 0.1}.WithDefaults(p.Len())
				for seed := uint64(0); b.Loop(); seed++ {
					for _, o := range run(b, e, c, Runs{Seed: seed, Count: 128, MaxCost: 1e9}) {
						steps += o.Steps
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(steps), "ns/op")
				b.ReportMetric(float64(b.Elapsed())/float64(steps)/gradient, "gradients/step")
			})
		}
	}
}
