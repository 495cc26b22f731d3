package geometry_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

func TestPoincareBesideTheBoundary(t *testing.T) {
	const norm = 1 - 1e-6
	ball, radius := geometry.Poincare{Dim: 3}, 2*math.Atanh(norm)
	x := []float64{norm, 0, 0}
	for _, angle := range []float64{1e-9, 1e-6, 1e-3, 1, math.Pi} {
		y := []float64{norm * math.Cos(angle), norm * math.Sin(angle), 0}
		// The hyperbolic law of sines, in half of an isosceles triangle.
		want := 2 * math.Asinh(math.Sinh(radius)*math.Sin(angle/2))
		if got := ball.Distance(x, y); math.Abs(got-want) > 1e-9*want {
			t.Errorf("angle %g: distance %.15g, want %.15g", angle, got, want)
		}
		v, middle := make([]float64, 3), make([]float64, 3)
		ball.Log(v, x, y)
		floats.Scale(0.5, v)
		ball.Exp(middle, x, v)
		if a, b := ball.Distance(x, middle), ball.Distance(middle, y); math.Abs(a-want/2)+math.Abs(b-want/2) > 1e-8 {
			t.Errorf("angle %g: the midpoint is %.12g and %.12g from the ends, want %.12g", angle, a, b, want/2)
		}
	}
}

func TestAPointOutsideTheBallIsAtNoFiniteDistance(t *testing.T) {
	batch := geometry.NewBatch(geometry.Poincare{Dim: 2})
	for _, first := range []float64{1, 1 + 1e-15, -2, math.NaN(), math.Inf(1)} {
		got, x, y := make([]float64, 4), []float64{0.5, 0}, []float64{first, 0}
		batch.SquaredChords(got, x, y)
		batch.SquaredDistances(got[1:], x, y)
		batch.MeanLogs(got[2:], y, x, []int{0})
		for _, value := range got[:3] {
			if math.Abs(value) <= math.MaxFloat64 {
				t.Errorf("from (%g, 0): chord, distance and Log are %v", first, got)
			}
		}
	}
}

func TestPoincareContains(t *testing.T) {
	for first, want := range map[float64]bool{0: true, 1 - 1e-15: true, 1: false, -2: false, math.NaN(): false} {
		if got := (geometry.Poincare{Dim: 2}).Contains([]float64{first, 0}); got != want {
			t.Errorf("Contains(%g, 0) = %v", first, got)
		}
	}
}
