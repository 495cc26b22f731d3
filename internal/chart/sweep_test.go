package chart

import (
	"slices"
	"testing"

	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

func TestSweepDrawsWhatHasAKAndOnlyAGoodFit(t *testing.T) {
	point := func(b int, steps, reached float64) objective.Point {
		sfo := steps * float64(b)
		return objective.Point{
			Config: objective.Config{BatchSize: b}, Runs: 16, Reached: reached, Steps: steps, SFO: sfo, SFOCI: [2]float64{sfo - 4, sfo + 4},
		}
	}
	curve := sweep.Curve{Points: []objective.Point{point(1, 50, 0.5), point(2, 10, 1), point(4, 6, 1)}}
	curve.Holding = curve.Points[1:]
	curve.Critical = &sweep.Critical{
		Point:  sweep.Point{Point: curve.Points[1]},
		Theory: theory.Fit{Curve: theory.Curve{KInf: 5, B0: 1}, BatchSizes: [2]float64{2, 4}},
	}
	costs := sweepChart([]sweep.Curve{curve}, Cost, "", "").Series
	measured, fit, ring := costs[0], costs[1], costs[2]
	if !slices.Equal(measured.Y, []float64{20, 24}) || !slices.Equal(measured.Low, []float64{16, 20}) || !slices.Equal(ring.Y, []float64{20}) {
		t.Errorf("measured %+v, ring %+v", measured, ring)
	}
	if len(fit.Y) > 0 {
		t.Error("a bad fit was drawn")
	}

	curve.Critical.Theory.Good = true
	if fit = sweepChart([]sweep.Curve{curve}, Steps, "", "").Series[1]; len(fit.Y) == 0 || fit.Y[0] != 10 {
		t.Errorf("the fitted curve is %v, want it to start at 5 * 2/(2-1)", fit.Y)
	}
}
