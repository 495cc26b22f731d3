package main

import (
	"math"
	"testing"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// On identical points, only the step size 0.5 lands in one step.
func TestEveryGridHoldsTheFullStep(t *testing.T) {
	p, err := objective.NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, []float64{3, 3}, objective.SolveOptions{})
	testenv.Check(t, err)
	truth := truth{stats.NewMeter(objective.Experiment{Problem: p, Epsilon: 1e-9}, objective.Rule{}, 0), 64}
	for _, schedule := range (tuner.Spec{}).Schedules() {
		if best := truth.gridBest(t.Context(), grid(cell{schedule, 4}, tuner.Spec{}, 2), 8); best.Cost != 4 || math.Abs(best.Config.Alpha-0.5) > 1e-12 {
			t.Errorf("%s: %+v", schedule, best)
		}
	}
}
