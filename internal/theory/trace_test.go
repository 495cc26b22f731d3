package theory_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

func centroid(t *testing.T, m geometry.Symmetric, points []float64) *objective.Centroid {
	t.Helper()
	p, err := objective.NewCentroid(t.Context(), m, points, objective.SolveOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// onBothManifolds runs a test on a cloud of points some way from the origin.
func onBothManifolds(t *testing.T, test func(*testing.T, *objective.Centroid)) {
	for name, m := range map[string]geometry.Symmetric{"spd": geometry.SPD{Dim: 3}, "poincare": geometry.Poincare{Dim: 3}} {
		t.Run(name, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 2))
			scatter := func(around []float64, spread float64) []float64 {
				x := make([]float64, m.Size())
				for i := range x {
					x[i] = spread * random.NormFloat64()
				}
				m.Exp(x, around, x)
				return x
			}
			origin := make([]float64, m.Size())
			m.Origin(origin)
			centre := scatter(origin, 1)
			var points []float64
			for range 32 {
				points = append(points, scatter(centre, 0.4)...)
			}
			test(t, centroid(t, m, points))
		})
	}
}

func trace(t *testing.T, p *objective.Centroid, o theory.TraceOptions) theory.Trace {
	t.Helper()
	o.Config = o.Config.WithDefaults(p.Len())
	trace, err := theory.NewTrace(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return trace
}

func TestBoundsHoldOnRealRuns(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, p *objective.Centroid) {
		checked := map[string]int{}
		for _, schedule := range append(slices.Clone(paperSchedules), objective.Inverse) {
			for _, b := range []int{1, 16} {
				for _, alpha := range []float64{0.02, 0.2} {
					for _, steps := range []int{3, 100} {
						config := objective.Config{BatchSize: b, Schedule: schedule, Alpha: alpha}
						for _, bound := range trace(t, p, theory.TraceOptions{Config: config, Runs: 16, Steps: steps}).Report().Bounds {
							if bound.Unmet != "" {
								continue
							}
							checked[bound.Theorem]++
							if !(0 < bound.Measured && bound.Measured <= bound.Limit) {
								t.Errorf("%v, %d steps: %+v", config, steps, bound)
							}
						}
					}
				}
			}
		}
		if want := map[string]int{"3.4": 8, "3.8": 8, "3.9": 24}; !reflect.DeepEqual(checked, want) {
			t.Errorf("checked %v, want %v", checked, want)
		}
	})
}

// Theorem 3.5 bounds the mean squared gradient by (C1 + C2 Σα²/b) / (K α_{K-1}). So
// the mean, divided by that rate with C1 = C2 = 1, must not grow with K.
func TestRateOfTheorem35(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, p *objective.Centroid) {
		scaledMeans := func(run, rate objective.Config) (early, late float64) {
			var gradients, squaredAlphas float64
			// From a start near x*, the term in C1 cannot hide a wrong rate.
			o := theory.TraceOptions{Method: objective.Method{Start: objective.StartSample}, Config: run, Runs: 8, Steps: 2000}
			for k, step := range trace(t, p, o).Steps {
				alpha := rate.StepSize(k)
				gradients, squaredAlphas = gradients+step.SquaredGradient, squaredAlphas+alpha*alpha
				scaled := gradients * alpha / (1 + squaredAlphas/float64(rate.BatchSize))
				if k < 100 {
					early = max(early, scaled)
				} else {
					late = max(late, scaled)
				}
			}
			return early, late
		}
		for _, config := range []objective.Config{
			{BatchSize: 1, Schedule: objective.Inverse, Alpha: 0.3, Power: 0.6},
			{BatchSize: 8, Schedule: objective.Inverse, Alpha: 0.3, Power: 0.9},
			{BatchSize: 1, Schedule: objective.Diminishing1, Alpha: 0.3},
		} {
			if early, late := scaledMeans(config, config); late > early {
				t.Errorf("%v: the scaled mean is %g in the first 100 steps and %g after", config, early, late)
			}
		}
		stalled := objective.Config{BatchSize: 1, Schedule: objective.Constant, Alpha: 0.3}
		rate := objective.Config{BatchSize: 1, Schedule: objective.Diminishing1, Alpha: 0.3}
		if early, late := scaledMeans(stalled, rate); late <= early {
			t.Errorf("a constant step size, which stalls, passes too: %g, then %g", early, late)
		}
	})
}

// With the points 2 and 4 on a line, f(x) = (x-3)² + 1, and a full batch takes x-3 to (1-2α)(x-3).
func TestTraceMatchesAClosedForm(t *testing.T) {
	p := centroid(t, geometry.Euclidean{Dim: 1}, []float64{2, 4})
	got := trace(t, p, theory.TraceOptions{
		Method: objective.Method{Sampling: objective.SamplingSequential},
		Config: objective.Config{BatchSize: 2, Schedule: objective.Constant, Alpha: 0.25}, Runs: 2, Steps: 2,
	})
	var csv strings.Builder
	if err := got.WriteCSV(&csv); err != nil {
		t.Fatal(err)
	}
	if want := theory.TraceHeader + "\n0,0.25,10,36,18\n1,0.25,3.25,9,4.5\n2,0.25,1.5625,2.25,1.125\n"; csv.String() != want {
		t.Errorf("got\n%swant\n%s", &csv, want)
	}
	if want := (theory.Constants{Sigma2: 4, G: 6, D: 3, Zeta: 1, L: 2}); got.Constants != want {
		t.Errorf("got %+v, want %+v", got.Constants, want)
	}
}

// One point at distance 2 has σ² = 0, G = 4 and D = 2; at α = 1/4 each step halves the distance.
func TestLimitsMatchAClosedForm(t *testing.T) {
	p := centroid(t, geometry.Poincare{Dim: 2}, []float64{math.Tanh(1), 0})
	zeta := 2 / math.Tanh(2)
	smoothness, lastAlpha := 2*zeta, 0.25/math.Sqrt2
	for schedule, want := range map[string][]float64{
		objective.Constant:     {2 * 4 / (0.25 * 2) / (2 - smoothness*0.25), zeta/2*16*0.25 + 4/(2*0.25*2), 0},
		objective.Diminishing1: {0, 0, zeta/2*16*(0.25+lastAlpha)/2 + 4/(2*lastAlpha*2)},
	} {
		config := objective.Config{BatchSize: 1, Schedule: schedule, Alpha: 0.25}
		b := trace(t, p, theory.TraceOptions{Config: config, Runs: 1, Steps: 2}).Report().Bounds
		if got := []float64{b[0].Limit, b[1].Limit, b[2].Limit}; !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s: limits %v, want %v", schedule, got, want)
		}
		if got, want := []float64{b[0].Measured, b[1].Measured}, []float64{(16 + 4) / 2, (8 + 2) / 2}; !floats.EqualApprox(got, want, 1e-9) {
			t.Errorf("%s: measured %v, want %v", schedule, got, want)
		}
	}
}

// Started at x*, where f is a parabola, the noise alone makes Theorem 3.4 an equality as K grows.
func TestNoiseTermsAreTight(t *testing.T) {
	p := centroid(t, geometry.Euclidean{Dim: 1}, []float64{-1, 1})
	config := objective.Config{BatchSize: 4, Schedule: objective.Constant, Alpha: 0.1}
	report := trace(t, p, theory.TraceOptions{Config: config, Runs: 8, Steps: 2000}).Report()
	if b := report.Bounds[0]; !scalar.EqualWithinRel(b.Measured, b.Limit, 0.08) {
		t.Errorf("%+v", b)
	}
	want := (4.0/4+report.G*report.G)*0.1/2 + report.D*report.D/(2*0.1*2000)
	if b := report.Bounds[1]; !scalar.EqualWithinRel(b.Limit, want, 1e-9) {
		t.Errorf("%+v, want the bound %g", b, want)
	}
}

func TestUnmetAssumptionsGiveNoBound(t *testing.T) {
	p := centroid(t, geometry.Euclidean{Dim: 1}, []float64{2, 4})
	for want, o := range map[string]theory.TraceOptions{
		"needs iid":                 {Method: objective.Method{Gradient: objective.GradientSum}, Config: objective.Config{Alpha: 0.1}},
		"needs alpha below 2/L = 1": {Config: objective.Config{Alpha: 1.01}},
	} {
		o.Config.BatchSize, o.Config.Schedule, o.Runs, o.Steps = 1, objective.Constant, 1, 5
		if b := trace(t, p, o).Report().Bounds[0]; b.Limit != 0 || !strings.HasPrefix(b.Unmet, want) {
			t.Errorf("got %+v, want %q", b, want)
		}
	}
}

func TestTraceIsTheSameForAnyWorkers(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, p *objective.Centroid) {
		o := theory.TraceOptions{Config: objective.Config{BatchSize: 2, Schedule: objective.Constant, Alpha: 0.1}, Runs: 7, Steps: 20, Workers: 1}
		one := trace(t, p, o)
		o.Workers = 3
		if three := trace(t, p, o); !reflect.DeepEqual(one, three) {
			t.Errorf("one worker gave %v, three %v", one, three)
		}
	})
}

func TestDivergenceIsAnError(t *testing.T) {
	onBothManifolds(t, func(t *testing.T, p *objective.Centroid) {
		o := theory.TraceOptions{Config: objective.Config{BatchSize: 1, Schedule: objective.Constant, Alpha: 50}, Runs: 2, Steps: 100}
		if _, err := theory.NewTrace(t.Context(), p, o); !errors.Is(err, theory.ErrDiverged) {
			t.Errorf("got %v, want ErrDiverged", err)
		}
	})
}
