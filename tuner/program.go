package tuner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// Program describes a study of a user's own program. It is only a record: this package
// runs no command.
type Program struct {
	// Command has a placeholder such as {alpha} for each parameter that is searched.
	Command []string `json:"command,omitempty" yaml:"command,omitempty"`
	// Script is a hash of the command's code, so that an edited program is another study.
	Script string `json:"script,omitempty"`
	// Timeout ends a run that reports no loss for so long.
	Timeout Duration `json:"timeout,omitempty" yaml:"timeout,omitempty"`
}

// IsProgram reports whether there is a command.
func (p Program) IsProgram() bool { return len(p.Command) > 0 }

func (p Program) takes(name string) bool {
	return slices.ContainsFunc(p.Command, func(word string) bool { return strings.Contains(word, "{"+name+"}") })
}

// Fill returns the command of one run. Braces that hold no known name stay as they are.
func (s Spec) Fill(c objective.Config, seed uint64) []string {
	pairs := []string{"{schedule}", c.Schedule, "{seed}", strconv.FormatUint(seed, 10), "{max_steps}", strconv.Itoa(s.Method.WithDefaults().MaxSteps)}
	for _, p := range objective.Params() {
		pairs = append(pairs, "{"+p.Name+"}", text.Exact(c.Get(p)))
	}
	words, replacer := slices.Clone(s.Command), strings.NewReplacer(pairs...)
	for i, word := range words {
		words[i] = replacer.Replace(word)
	}
	return words
}

// withFrugalDefaults returns the spec of a frugal search, in which a trial is one run. A
// command with {schedule} gets each usual schedule whose searched parameters it takes.
func (s Spec) withFrugalDefaults() Spec {
	s.Stop, s.Trials, s.MaxRuns = cmp.Or(s.Stop, objective.StopFirstHit), cmp.Or(s.MaxRuns, s.Trials), 0
	if len(s.Schedule) == 0 {
		s.Schedule = slices.DeleteFunc(s.Schedules(), func(name string) bool {
			lacked := func(p objective.Param) bool { return p.Search != nil && !s.takes(p.Name) }
			return name != objective.Constant && (!s.takes(scheduleParam) || slices.ContainsFunc(objective.Config{Schedule: name}.Params()[2:], lacked))
		})
	}
	return s
}

// validateProgram checks the keys that go with a command.
func (s Spec) validateProgram() error {
	switch {
	case !s.IsProgram() && s.Script != "":
		return invalid.Errorf("`script` is set by critbatch: leave it out")
	case !s.IsProgram() && s.Timeout != 0:
		return invalid.Errorf("`timeout` goes with a command of your own: to bound a study, give `time`")
	case !s.IsProgram() && s.MaxRuns != 0:
		return invalid.Errorf("`max_runs` goes with a command of your own: to bound a study, give `trials` or `time`")
	case !s.IsProgram():
		return nil
	case s.Epsilon == 0:
		return invalid.Errorf("a command needs `epsilon`: the loss that a run must get below")
	}
	if s = s.withFrugalDefaults(); len(s.Schedule) > 1 && !s.takes(scheduleParam) {
		return invalid.Errorf("several schedules are searched, but the command has no {schedule}")
	}
	if err := cmp.Or(s.validateSchedules(), s.validateFrugal()); err != nil {
		return err
	}
	space, known := newSpace(s, s.frugalHints(objective.Hints{})), map[string]bool{}
	for _, schedule := range space.schedules {
		for _, a := range space.axes[schedule] {
			if known[a.Name] = true; !a.isFixed() && !s.takes(a.Name) {
				return invalid.Errorf("the command has no {%s}: put that where the program takes the value, or give `%s` a single one", a.Name, Key(a.Param))
			}
		}
	}
	for _, p := range objective.Params() {
		if s.takes(p.Name) && !known[p.Name] {
			return invalid.Errorf("the command has {%s}, which nothing in this study has: choose what has it (%s)", p.Name, p.Usage)
		}
	}
	return nil
}

// validateFrugal checks a spec that has its frugal defaults.
func (s Spec) validateFrugal() error {
	for key := range strings.FieldsSeq("data manifold var layout drop_invalid shrink gap excess confidence sampling gradient retraction start preset sampler within") {
		if !fields.Of(&s, key).IsZero() {
			return invalid.Errorf("`%s` does not apply to a program of your own: leave it out", key)
		}
	}
	switch {
	case s.Stop != objective.StopFirstHit:
		return invalid.Errorf("a program of your own measures its loss as it goes, so its rule is `stop=first-hit`")
	case s.Batch.IsZero() || s.Alpha.IsZero():
		return invalid.Errorf("a program of your own needs the ranges to search, such as `batch=8:1024` and `alpha=0.001:1`")
	case s.Trials < 0 || s.Trials > MaxRuns:
		return invalid.Errorf("`max_runs` is %d: give 1 to %d", s.Trials, MaxRuns)
	}
	return s.validateRanges()
}
