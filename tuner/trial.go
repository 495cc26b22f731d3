package tuner

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/objective"
)

// The states of a Trial.
const (
	Running  = "running"
	Complete = "complete"
	Pruned   = "pruned"
	Failed   = "failed"
)

// Why a trial was pruned.
const (
	outraced   = "outraced"
	diverged   = "diverged"
	outOfSteps = "out of steps" // at the spec's MaxSteps
	givenUp    = "given up"     // at the search's own, lower limit
)

// Trial is one configuration that the search tried. Its figures come from the
// seeds that did the choosing, and a pruned trial's from the last rung that it
// finished: an Answer holds the ones to quote.
type Trial struct {
	Number int    `json:"number"`
	State  string `json:"state"`
	objective.Point
	// LastStep is where runs that did not reach the target were ended.
	LastStep int `json:"last_step,omitempty"`
	// OracleCalls counts the sample gradients of all runs, finished or not.
	OracleCalls int64         `json:"oracle_calls"`
	Start       time.Time     `json:"start"`
	Duration    time.Duration `json:"duration_ns"`
	// Reason says why the trial was pruned or failed.
	Reason string `json:"reason,omitempty"`
}

// resultAttr is the user attribute that holds a trial's result as JSON.
const resultAttr = "critbatch"

// A result is all that the search keeps of a trial. It is a stored format:
// add keys, but change none.
type result struct {
	objective.Point
	OracleCalls int64  `json:"oracle_calls"`
	Reason      string `json:"reason,omitempty"`
	// LastStep is the furthest that the runs went, if they did not reach the target.
	LastStep int `json:"last_step,omitempty"`
	// Rungs holds the value after each number of runs, so that a later trial can be
	// compared with this one on the same seeds.
	Rungs map[int]float64 `json:"rungs,omitempty"`
	// These are a frugal search's. A fresh run measures a choice, and takes no part in making it.
	Fresh bool             `json:"fresh,omitempty"`
	Trace *objective.Trace `json:"trace,omitempty"`
}

func observationOf(t goptuna.FrozenTrial) observation {
	return observation{resultOf(t), t.Number, stateOf(t), t.Value}
}

// resultOf reads a finished trial. One that has no result keeps its parameters.
func resultOf(t goptuna.FrozenTrial) result {
	var r result
	if json.Unmarshal([]byte(t.UserAttrs[resultAttr]), &r) == nil {
		return r
	}
	return result{Point: objective.Point{Config: configOf(t)}}
}

func configOf(t goptuna.FrozenTrial) (c objective.Config) {
	c.Schedule, _ = t.Params[scheduleParam].(string)
	for _, p := range objective.Params() {
		c = c.With(p, t.InternalParams[p.Name])
	}
	return c
}

func stateOf(t goptuna.FrozenTrial) string {
	switch t.State {
	case goptuna.TrialStateComplete:
		return Complete
	case goptuna.TrialStatePruned:
		return Pruned
	case goptuna.TrialStateFail:
		return Failed
	default:
		return Running
	}
}

// TrialOf reads a trial from goptuna's record of it.
func TrialOf(t goptuna.FrozenTrial) Trial {
	trial := Trial{Number: t.Number, State: stateOf(t), Start: t.DatetimeStart}
	if trial.State == Running {
		return trial // in memory, its maps are still being written
	}
	r := resultOf(t)
	trial.Point, trial.LastStep, trial.OracleCalls = r.Point, r.LastStep, r.OracleCalls
	trial.Reason = cmp.Or(t.SystemAttrs["fail_reason"], r.Reason)
	trial.Duration = max(t.DatetimeComplete.Sub(t.DatetimeStart), 0)
	return trial
}
