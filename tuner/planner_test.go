package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/objective"
)

// fake is an evaluator with no data, whose every run takes steps(c) steps. Its hints are
// those of a problem with a noise ratio of 100, whatever steps says.
type fake struct {
	steps func(objective.Config) float64
	err   error
}

func (fake) Hints() objective.Hints {
	return objective.Hints{
		Method: objective.Method{}.WithDefaults(), Samples: 1000, Epsilon: 1, Freedom: 1000, Centroid: true,
		Bias: objective.Mode{Curvature: 2, Excess: 1000}, Noise: []objective.Mode{{Curvature: 2, Excess: 100}},
	}
}

func (f fake) Run(_ context.Context, c objective.Config, runs objective.Runs) ([]objective.Outcome, error) {
	o := objective.Outcome{Status: objective.Reached, Steps: max(int(min(math.Ceil(f.steps(c)), 1e6)), runs.MinSteps)}
	if limit := cmp.Or(runs.MaxSteps, 100_000); o.Steps > limit {
		o = objective.Outcome{Status: objective.Abandoned, Steps: limit}
	}
	o.Cost = int64(o.Steps * c.BatchSize)
	o.Calls = o.Cost
	return slices.Repeat([]objective.Outcome{o}, runs.Count), f.err
}

// valley has K = a + c/b, with its knee at 32, and takes longer away from a step size that
// grows with b up to alpha.
func valley(alpha float64) fake {
	return fake{steps: func(c objective.Config) float64 {
		b := float64(c.BatchSize)
		return (100 + 3200/b) * (1 + math.Pow(math.Log(c.Alpha/(alpha*b/(b+32))), 2))
	}}
}

// A driver runs a planner's trials one by one, without goptuna.
type driver struct {
	*Search
	tb rapid.TB
}

func drive(tb rapid.TB, f objective.Evaluator, spec Spec) driver {
	if err := spec.Validate(); err != nil {
		tb.Fatal(err)
	}
	s := newSearch(f, spec)
	s.replan(0)
	return driver{s, tb}
}

func (d driver) next() objective.Config {
	planned := *d.planner.proposals[d.planner.observed]
	r, err := newRace(d.meter, planned).run(context.Background(), func(runs int, value float64) (bool, error) {
		return planned.summary.prunes(cellOf(planned.config), runs, value), nil
	})
	if err != nil {
		d.tb.Fatal(err)
	}
	o := observation{result: r, number: d.planner.observed, state: Pruned}
	if r.Reason == "" {
		o.state, o.value = Complete, d.meter.Value(r.Point)
	}
	d.planner.observe(o)
	return planned.config
}

func (d driver) finish() summary {
	for range d.Trials() {
		d.next()
	}
	return d.planner.summary
}

func TestLocalSearchFindsWhatTheModelMisses(t *testing.T) {
	for _, alpha := range []float64{0.02, 0.3, 1.4} {
		found := drive(t, valley(alpha), Spec{Schedule: []string{objective.Constant}, Batch: Range{1, 64}, Trials: 400}).finish()
		for _, b := range found.space.grid {
			r := found.incumbents[cell{objective.Constant, b}]
			if least := 100*float64(b) + 3200; r == nil || r.SFO > 1.2*least {
				t.Errorf("alpha %g, batch size %d: %+v, but %g is possible", alpha, b, r, least)
			}
		}
		// A near tie goes to the fewer steps.
		if best := found.best(); best.BatchSize < 2 || best.SFO > 1.15*3300 {
			t.Errorf("alpha %g: the best is %+v", alpha, best.Point)
		}
	}
}

func TestBatchSizeAndStepsTradeInWholeNumbers(t *testing.T) {
	perfect := fake{steps: func(c objective.Config) float64 { return 150 / float64(c.BatchSize) }}
	if best := drive(t, perfect, Spec{}).finish().best(); best.Steps != 1 || best.BatchSize > 155 {
		t.Errorf("the best is %+v, not one step of 150", best.Point)
	}
}

func TestAnEvaluatorsErrorFailsTheTrial(t *testing.T) {
	broken := valley(0.1)
	broken.err = errors.New("broken")
	d := drive(t, broken, Spec{})
	if _, err := newRace(d.meter, *d.planner.proposals[0]).run(t.Context(), nil); !errors.Is(err, broken.err) {
		t.Errorf("got %v", err)
	}
}

func TestALongPlanRepeatsNothingAndStaysSmall(t *testing.T) {
	d := drive(t, valley(0.1), Spec{})
	tried := map[objective.Config]bool{}
	for range 5000 {
		c := d.next()
		if tried[c] {
			t.Fatalf("trial %d repeats %v", d.planner.observed-1, c)
		}
		tried[c] = true
	}
	if p := d.planner; len(p.proposals) > lag+1 || len(p.summary.incumbents) > len(d.space.cells())+offGridIncumbents {
		t.Errorf("the planner holds %d proposals and %d incumbents", len(p.proposals), len(p.summary.incumbents))
	}
}

func TestThePlanKeepsToTheSpec(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, ends ...float64) Range {
			low, high := rapid.SampledFrom(ends).Draw(t, name), rapid.SampledFrom(ends).Draw(t, name)
			if rapid.Bool().Draw(t, "default") {
				return Range{}
			}
			return Range{min(low, high), max(low, high)}
		}
		spec := Spec{
			Schedule: []string{rapid.SampledFrom(objective.Schedules()).Draw(t, "schedule")}, Trials: 20, Seed: rapid.Uint64().Draw(t, "seed"),
			Optimizer: rapid.SampledFrom(objective.Optimizers()).Draw(t, "optimizer"),
			Batch:     draw("batch", 1, 3, 40, 60), Alpha: draw("alpha", 1e-300, 0.123456, 0.123457, 1e300),
			Warmup: draw("warmup", 1, 5), Growth: draw("growth", 1.0001, 2),
		}
		if spec.Schedule[0] == objective.Diminishing2 {
			spec.Gamma, spec.Period, spec.Decays = draw("gamma", 1e-9, 0.5, 0.99999), draw("period", 1, 2, 1e9), draw("decays", 1, 3, 1000)
		}
		d := drive(t, valley(0.1), spec)
		var tried []objective.Config
		for range d.Trials() {
			c := d.next()
			if err := c.Validate(); err != nil || slices.Contains(tried, c) {
				t.Fatalf("%v is invalid or a repeat: %v", c, err)
			}
			tried = append(tried, c)
			for _, p := range objective.Params() {
				if r, v := *spec.Range(p), c.Get(p); !r.IsZero() && (v < r.Low || v > r.High) {
					t.Fatalf("%s of %v is outside %s", p.Name, c, r)
				}
			}
		}
	})
}

// BenchmarkPlan times the planning of one trial, early and late in a study.
func BenchmarkPlan(b *testing.B) {
	for _, before := range []int{100, 100_000} {
		b.Run(fmt.Sprint("after ", before), func(b *testing.B) {
			d := drive(b, valley(0.1), Spec{})
			for range before {
				d.next()
			}
			for b.Loop() {
				d.next()
			}
		})
	}
}
