package theory_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats/scalar"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

var paperSchedules = []string{objective.Constant, objective.Diminishing1, objective.Diminishing2}

func square(x float64) float64 { return x * x }

// minimiser finds the minimum of a function that falls and then rises, by ternary search.
func minimiser(f func(float64) float64, low, high float64) float64 {
	for range 200 {
		if left, right := (2*low+high)/3, (low+2*high)/3; f(left) < f(right) {
			high = right
		} else {
			low = left
		}
	}
	return low
}

// The paper's K(b), in its own constants, is minimised numerically.
func TestCriticalBatchSizeIsTheNumericalMinimum(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) float64 { return rapid.Float64Range(0.1, 10).Draw(t, name) }
		c1, c2, sigma2, g2, alpha := draw("C1"), draw("C2"), draw("sigma2"), draw("G2"), draw("alpha")/10
		epsilon := g2*alpha*c1 + draw("margin")
		margin := epsilon - g2*alpha*c1
		decayed := alpha * math.Pow(0.5, 10)
		constant := func(b float64) float64 { return c2 * b / max(epsilon*b-(sigma2+g2*b)*alpha*c1, 0) }

		for curve, steps := range map[theory.Curve]func(float64) float64{
			{Schedule: objective.Constant, KInf: c2 / margin, B0: sigma2 * alpha * c1 / margin}: constant,
			{Schedule: objective.Diminishing2, KInf: c2 / margin / decayed, B0: sigma2 * alpha * c1 / margin}: func(b float64) float64 {
				return constant(b) / decayed
			},
			{Schedule: objective.Diminishing1, KInf: square((2*c1*g2 + c2) / epsilon), B0: 2 * c1 * sigma2 / (2*c1*g2 + c2)}: func(b float64) float64 {
				return square((2*c1*sigma2 + (2*c1*g2+c2)*b) / (epsilon * b))
			},
		} {
			want := minimiser(func(b float64) float64 { return b * steps(b) }, 0, 1e5)
			if got := curve.CriticalBatchSize(); !scalar.EqualWithinRel(got, want, 1e-5) {
				t.Errorf("%+v: b* = %g, but K b is least at %g", curve, got, want)
			}
			if got := curve.Steps(3 * want); !scalar.EqualWithinRel(got, steps(3*want), 1e-9) {
				t.Errorf("%+v: K = %g, but the paper's is %g", curve, got, steps(3*want))
			}
		}
	})
}

// pointsOn samples steps at batch sizes from 8 to 1024.
func pointsOn(steps func(b float64) float64) []objective.Point {
	var points []objective.Point
	for b := 8; b <= 1024; b += b / 4 {
		if k := steps(float64(b)); !math.IsInf(k, 0) {
			points = append(points, objective.Point{Config: objective.Config{BatchSize: b}, Reached: 1, Steps: k, SFO: k * float64(b)})
		}
	}
	return points
}

func TestFitRecoversTheCurve(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := theory.Curve{
			Schedule: rapid.SampledFrom(paperSchedules).Draw(t, "schedule"),
			KInf:     rapid.Float64Range(1, 1e4).Draw(t, "KInf"),
			B0:       rapid.Float64Range(10, 200).Draw(t, "B0"),
		}
		fit := theory.FitSteps(want.Schedule, pointsOn(want.Steps))
		if !scalar.EqualWithinRel(fit.Predicted, want.CriticalBatchSize(), 1e-6) || !scalar.EqualWithinRel(fit.KInf, want.KInf, 1e-6) || fit.Error > 1e-6 {
			t.Errorf("got %+v, want %+v", fit, want)
		}
	})
}

func TestFitErrorIsTheRelativeScatter(t *testing.T) {
	curve, sign := theory.Curve{Schedule: objective.Diminishing1, KInf: 10, B0: 50}, 1.0
	fit := theory.FitSteps(curve.Schedule, pointsOn(func(b float64) float64 {
		sign = -sign
		return curve.Steps(b) * math.Exp(0.05*sign)
	}))
	if math.Abs(fit.Error-0.05) > 0.002 || math.Abs(fit.Predicted-50) > 2 {
		t.Errorf("got %+v, want an error of 0.05 and b* near 50", fit)
	}
}

func TestFitPredictsNothingWithoutGrounds(t *testing.T) {
	flat := pointsOn(func(float64) float64 { return 4000 })
	for _, c := range []struct {
		schedule  string
		points    []objective.Point
		objection string
	}{
		{objective.Constant, pointsOn(func(b float64) float64 { return 4000 / b }), "does not fit"},
		{objective.Constant, flat, "has no minimum"},
		{objective.Diminishing1, pointsOn(func(b float64) float64 { return 1e6 / (b * b) }), "has no minimum"},
		{objective.Constant, flat[:4], "needs 5 batch sizes"},
		{objective.Constant, nil, "needs 5 batch sizes"},
		{objective.Constant, pointsOn(func(float64) float64 { return 0 }), "needs 5 batch sizes"},
		{objective.Inverse, flat, "no curve"},
	} {
		if fit := theory.FitSteps(c.schedule, c.points); fit.Predicted != 0 || !strings.Contains(fit.Objection, c.objection) {
			t.Errorf("got %+v, want the objection %q", fit, c.objection)
		}
	}
}
