package tuner

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// A full step lands on the batch's mean, whose excess loss is f*/b times a chi-squared variable over its freedom.
func TestABandHasTheQuantilesOfTheLoss(t *testing.T) {
	const batch = 32
	problem := cloud(t)
	meter := start(t, problem, Spec{}).search.meter
	full := objective.Point{Config: objective.Config{BatchSize: batch, Schedule: objective.Constant, Alpha: 0.5}, Steps: 50, SFO: 50 * batch}
	bandAfter := func(oracleCalls int64) *Band {
		b, err := validation{meter, summary{oracleCalls: oracleCalls}, 1}.band(t.Context(), meter.Evaluator.(objective.Experiment), full)
		check(t, err)
		return b
	}
	if b := bandAfter(100 * 100 * batch); b != nil {
		t.Errorf("a study that cost 100 such runs spent %d more on a band", b.Runs)
	}
	b, least := bandAfter(1e9), meter.Hints.MinLoss
	if want := []int{1, 2, 4, 8, 16, 32, 50, 64, 100}; !slices.Equal(b.Steps, want) {
		t.Errorf("steps %v, want %v", b.Steps, want)
	}
	for share, losses := range map[float64][]float64{0.1: b.Low, 0.5: b.Median, 0.9: b.High} {
		got, want := stat.Mean(losses, nil)-least, least/batch*distuv.ChiSquared{K: 3}.Quantile(share)/3
		if math.Abs(got/want-1) > 0.25 {
			t.Errorf("the %g quantile of the excess loss is %g, want %g", share, got, want)
		}
	}
}
