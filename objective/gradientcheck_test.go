package objective

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/testenv"
)

// given is a problem of one sample, from its two functions.
type given struct {
	manifold geometry.Manifold
	loss     func(x []float64) float64
	gradient func(dst, x []float64)
}

func (p given) Manifold() geometry.Manifold        { return p.manifold }
func (given) Len() int                             { return 1 }
func (p given) Loss(x []float64) float64           { return p.loss(x) }
func (p given) Gradient(dst, x []float64, _ []int) { p.gradient(dst, x) }

type startedAt struct {
	given
	start []float64
}

func (p startedAt) Start() []float64 { return p.start }

func TestOnlyTheRightGradientIsAccepted(t *testing.T) {
	spd, ball, c := geometry.SPD{Dim: 2}, geometry.Poincare{Dim: 3}, []float64{1, -2, 3}
	corner := func(x []float64) float64 { return spd.Matrix(x).At(0, 1) + spd.Matrix(x).At(1, 1) }
	linear := func(x []float64) float64 { return floats.Dot(c, x) }
	for name, p := range map[string]given{
		"SPD":                     {spd, corner, func(dst, x []float64) { spd.FromEuclidean(dst, x, mat.NewDense(2, 2, []float64{0, 1, 0, 1})) }},
		"ball":                    {ball, linear, func(dst, x []float64) { ball.FromEuclidean(dst, x, c) }},
		"float32":                 {geometry.Euclidean{Dim: 3}, func(x []float64) float64 { return float64(float32(linear(x))) }, func(dst, _ []float64) { copy(dst, c) }},
		"wrong: right at I":       {spd, corner, func(dst, _ []float64) { copy(dst, []float64{0, math.Sqrt2 / 2, 1}) }},
		"wrong: ball coordinates": {ball, linear, func(dst, x []float64) { floats.ScaleTo(dst, math.Pow(1-floats.Dot(x, x), 2)/4, c) }},
		"wrong: zero":             {ball, linear, func(dst, _ []float64) { clear(dst) }},
	} {
		if err := (Experiment{Problem: p}).Validate(); (err != nil) != strings.HasPrefix(name, "wrong") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRunsBeginAtAProblemsOwnStart(t *testing.T) {
	p := startedAt{given{geometry.Poincare{Dim: 1}, func([]float64) float64 { return 1 }, func(dst, _ []float64) { clear(dst) }}, []float64{0.5}}
	var first []float64
	testenv.Check(t, Experiment{Problem: p}.Walk(t.Context(), Config{}, 0, 0, 0, func(_ int, x []float64) bool { first = slices.Clone(x); return false }))
	if !slices.Equal(first, p.start) {
		t.Errorf("the run began at %v", first)
	}
	for _, p.start = range [][]float64{{2}, {0.1, 0.1}} {
		if (Experiment{Problem: p}).Validate() == nil {
			t.Errorf("%v was taken for a point", p.start)
		}
	}
}

func TestALoopRefusesStepsThatStartAgain(t *testing.T) {
	loop := Loop{Epsilon: 1, Train: func(_ context.Context, _ Config, _ uint64, report func(int, float64) bool) error {
		_ = report(50, 2) || report(49, 2) || report(1, 0)
		return nil
	}}
	if _, err := loop.Run(t.Context(), Config{BatchSize: 2}, Runs{Count: 1}); err == nil || !strings.Contains(err.Error(), "from 49 to 1") {
		t.Errorf("got %v", err)
	}
}

func TestALoopCountsAGrowingBatch(t *testing.T) {
	loop := Loop{Epsilon: 1, Train: func(_ context.Context, _ Config, _ uint64, report func(int, float64) bool) error {
		report(7, 0)
		return nil
	}}
	outcomes, err := loop.Run(t.Context(), Config{BatchSize: 2, Growth: 2, Stage: 3}, Runs{Count: 1})
	if o := outcomes[0]; err != nil || o.Status != Reached || o.Cost != 3*2+3*4+8 {
		t.Errorf("%+v, %v", o, err)
	}
}
