package tuner

import (
	"math"
	"testing"
	"time"

	"github.com/critbatch/critbatch/objective"
)

// slow has the gradients of large matrices, and noise along few directions, which takes many runs to measure.
type slow struct{ fake }

func (s slow) Hints() objective.Hints {
	h := s.fake.Hints()
	h.Freedom, h.GradientSeconds = 3, 1e-4
	return h
}

// taking returns a slow evaluator whose every configuration needs so many gradients.
func taking(gradients float64) slow {
	return slow{fake{steps: func(c objective.Config) float64 { return gradients / float64(c.BatchSize) }}}
}

func TestFewSlowRunsTestTheModelsK(t *testing.T) {
	at := cell{objective.Inverse, 1}
	modelled := math.Ceil(drive(t, taking(1), Spec{}).planner.model.guess(at).Steps)
	// A K just below the model's may be luck, and one far below takes more runs to show.
	for takes, want := range map[float64]float64{120: 120, modelled - 10: modelled, 280: 280} {
		found := drive(t, taking(takes), Spec{Schedule: []string{at.schedule}}).finish().incumbents[at]
		runs := 16
		if want < modelled {
			runs = 64
		}
		if found.Runs != runs || found.Steps != want {
			t.Errorf("%d runs that take %g steps gave %g, where the model has %g", found.Runs, takes, found.Steps, modelled)
		}
	}
}

func TestTheBestHasItsRunsHoweverSlow(t *testing.T) {
	if best := drive(t, taking(180), Spec{}).finish().best(); best.Runs < 256 || best.SFO > 200 {
		t.Errorf("the best is %+v", best.Point)
	}
}

func TestSlowRunsAreNotSpentOnCellsThatTheModelHasRight(t *testing.T) {
	d, tries := drive(t, taking(220), Spec{}), 0
	for range d.Trials() {
		if d.next().BatchSize == 1 {
			tries++
		}
	}
	if tries != len(d.space.schedules) {
		t.Errorf("%d trials at batch size 1", tries)
	}
}

func TestTheTimeLeftFallsWhileNoTrialEnds(t *testing.T) {
	s := newSearch(taking(220), Spec{})
	s.began = time.Now().Add(-time.Minute)
	s.latest = time.Now()
	atFirst := s.secondsLeft(s.Trials())
	s.began, s.latest = s.began.Add(-10*time.Second), s.latest.Add(-10*time.Second)
	if later := s.secondsLeft(s.Trials()); math.Abs(atFirst-10-later) > 2 {
		t.Errorf("%g seconds are left, and ten seconds later %g", atFirst, later)
	}
}
