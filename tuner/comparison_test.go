package tuner

import (
	"strings"
	"testing"

	"github.com/critbatch/critbatch/objective"
)

func TestAnEarlierStudyLimitsTheCost(t *testing.T) {
	earlier := func(name string, cost float64) Answer {
		return Answer{Study: name, Best: &objective.Point{Reached: 1, Steps: 1, SFO: cost}}
	}
	inverse := []string{objective.Inverse}
	for name, c := range map[string]struct {
		spec      Spec
		why       string // empty if the study finds an answer
		mostCalls int64
	}{
		"noise rules it out": {Spec{Gap: 1e-8, Schedule: inverse}, "needs about", 0},
		"a round misses": {
			Spec{Gap: 1e-8, Schedule: inverse, Batch: Range{1, 2}, Method: objective.Method{Sampling: objective.SamplingShuffle}, Alpha: Range{0.01, 0.1}},
			"No trial reached", 8 * 16 * 1100, // a round of 3 and the trials planned beside it, of 16 runs each
		},
		"within reach": {Spec{Gap: 0.2, Schedule: inverse}, "", 1e9},
	} {
		c.spec.Within, c.spec.Trials = 100, 12
		h := start(t, cloud(t), c.spec)
		h.search.LimitBy([]Answer{earlier("slow", 50), {Study: "missed"}, earlier("quick", 10)})
		a := h.finish().answer()
		if a.Limit != (Limit{"quick", 100, 1000}) || a.EndedEarly() != (c.why != "") || a.OracleCalls > c.mostCalls || !strings.Contains(strings.Join(a.Notes, " "), c.why) {
			t.Errorf("%s: limit %v, best %v, %d gradients, notes %q", name, a.Limit, a.Best, a.OracleCalls, a.Notes)
		}
	}
}
