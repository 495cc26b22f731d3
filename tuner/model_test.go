package tuner

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// hinted is the fake evaluator with other hints.
type hinted struct {
	fake
	change func(*objective.Hints)
}

func (e hinted) Hints() objective.Hints {
	h := e.fake.Hints()
	e.change(&h)
	return h
}

func modelOf(change func(*objective.Hints)) *model {
	s := newSearch(hinted{change: change}, Spec{})
	return newModel(s.space, s.meter.Criterion)
}

// The running mean of n samples has the excess loss S chi²/(n freedom).
func TestTheModelCostsTheRunningMean(t *testing.T) {
	for _, freedom := range []float64{1, 3, 200} {
		m := modelOf(func(h *objective.Hints) { h.Freedom = freedom })
		want := 100 * distuv.ChiSquared{K: freedom}.Quantile(0.9) / freedom
		if got := m.predict(m.fullStep(cell{objective.Inverse, 4}), math.Inf(1)); math.Abs(got.SFO/want-1) > 0.05 {
			t.Errorf("%g degrees of freedom: %g gradients, want %g", freedom, got.SFO, want)
		}
	}
}

func TestTheModelKnowsWhenOneStepIsNotEnough(t *testing.T) {
	for residual, oneStep := range map[float64]bool{0.1: true, 5: false} {
		m := modelOf(func(h *objective.Hints) { h.Residual = objective.Mode{Curvature: 2.3, Excess: residual} })
		if g := m.guess(cell{objective.Diminishing2, 1024}); g.Steps <= 1 != oneStep {
			t.Errorf("a residual of %g gives %g steps", residual, g.Steps)
		}
	}
}

func TestGuessesSurviveMoreNoiseThanWasMeasured(t *testing.T) {
	guessing := modelOf(func(*objective.Hints) {})
	noisier := modelOf(func(h *objective.Hints) { h.Noise[0].Excess *= 1.15 })
	for _, at := range guessing.space.cells() {
		g := guessing.guess(at)
		if got := noisier.predict(g.Config, math.Inf(1)); got.Steps == 0 || got.Steps > 1.5*g.Steps+1 {
			t.Errorf("%v takes %g steps, and was to take %g", g.Config, got.Steps, g.Steps)
		}
	}
}

func TestWithoutReplacementTheRunningMeanComesFirst(t *testing.T) {
	m := modelOf(func(h *objective.Hints) { h.Sampling, h.Noise[0].Excess = objective.SamplingShuffle, 1e6 })
	if g := m.guess(cell{objective.Inverse, 2}); g.Alpha != 0.5 || g.Power != 1 || !m.space.onGrid(1000) {
		t.Errorf("the guess is %v, on the grid %v", g.Config, m.space.grid)
	}
}
