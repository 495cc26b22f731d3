package tuner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// MaxTrials is the largest budget that a Spec may have.
const MaxTrials = 1_000_000

// PresetPaper is the protocol of the program that Sakai and Iiduka published.
const PresetPaper = "paper"

// Spec describes a study: its data, target, search space, budget and seed.
// Flags, the YAML config and the API all fill it under the same names.
// The zero Spec is valid: every field has a default.
type Spec struct {
	Name            string `json:"study,omitempty" yaml:"study,omitempty"`
	Data            string `json:"data,omitempty"  yaml:"data,omitempty"`
	dataset.Options `yaml:",inline"`
	Program         `yaml:",inline"`

	// The target is a loss below Epsilon, (1 + Gap) f* or f* + Excess, for the least loss f*.
	Epsilon float64 `json:"epsilon,omitempty" yaml:"epsilon,omitempty"`
	Gap     float64 `json:"gap,omitempty"     yaml:"gap,omitempty"`
	Excess  float64 `json:"excess,omitempty"  yaml:"excess,omitempty"`

	objective.Rule `yaml:",inline"`

	Schedule  []string `json:"schedule,omitempty"  yaml:"schedule,omitempty"`
	Optimizer string   `json:"optimizer,omitempty" yaml:"optimizer,omitempty"`

	// There is a range for each of [objective.Params].
	Batch    Range `json:"batch,omitzero" yaml:"batch,omitempty"`
	Alpha    Range `json:"alpha,omitzero" yaml:"alpha,omitempty"`
	Gamma    Range `json:"gamma,omitzero" yaml:"gamma,omitempty"`
	Period   Range `json:"period,omitzero" yaml:"period,omitempty"`
	Decays   Range `json:"decays,omitzero" yaml:"decays,omitempty"`
	Power    Range `json:"power,omitzero" yaml:"power,omitempty"`
	Horizon  Range `json:"horizon,omitzero" yaml:"horizon,omitempty"`
	Momentum Range `json:"momentum,omitzero" yaml:"momentum,omitempty"`
	Beta1    Range `json:"beta1,omitzero" yaml:"beta1,omitempty"`
	Beta2    Range `json:"beta2,omitzero" yaml:"beta2,omitempty"`
	Inner    Range `json:"inner,omitzero" yaml:"inner,omitempty"`
	Warmup   Range `json:"warmup,omitzero" yaml:"warmup,omitempty"`
	Growth   Range `json:"growth,omitzero" yaml:"growth,omitempty"`
	Stage    Range `json:"stage,omitzero" yaml:"stage,omitempty"`

	objective.Method `yaml:",inline"`

	Preset string `json:"preset,omitempty" yaml:"preset,omitempty"`
	Trials int    `json:"trials,omitempty" yaml:"trials,omitempty"`
	Seed   uint64 `json:"seed,omitempty"   yaml:"seed,omitempty"`
	// MaxRuns is Trials for a frugal search, in which a trial is one run.
	MaxRuns int `json:"max_runs,omitempty" yaml:"max_runs,omitempty"`
	// Time ends the study, with the best answer so far, once so much has been spent on it.
	Time Duration `json:"time,omitempty" yaml:"time,omitempty"`
	// Sampler is "frontier" (the default), or goptuna's own "tpe" or "random".
	Sampler string `json:"sampler,omitempty" yaml:"sampler,omitempty"`
	// Within ends the study early if it cannot come within so many times the least cost in its comparison. See [RunOrder].
	Within float64 `json:"within,omitempty" yaml:"within,omitempty"`
}

func (s Spec) optimizer() string { return cmp.Or(s.Optimizer, objective.RSGD) }

// WithPreset returns the spec with its preset's values in the fields that are unset.
func (s Spec) WithPreset() Spec {
	if s.Preset != PresetPaper {
		return s
	}
	s.Sampling = cmp.Or(s.Sampling, objective.SamplingSequential)
	s.Gradient = cmp.Or(s.Gradient, objective.GradientSum)
	s.Retraction = cmp.Or(s.Retraction, objective.RetractionSecondOrder)
	s.Start = cmp.Or(s.Start, objective.StartIdentity)
	s.Alpha = cmp.Or(s.Alpha, Fixed(5e-4))
	s.Batch = cmp.Or(s.Batch, Range{16, 512})
	if len(s.Schedule) == 0 {
		s.Schedule = PaperSchedules()
	}
	if s.Target() == (objective.Target{}) {
		s.Epsilon = 0.25
	}
	return s
}

// PaperSchedules returns the three schedules of the paper.
func PaperSchedules() []string {
	return []string{objective.Constant, objective.Diminishing1, objective.Diminishing2}
}

// Schedules returns the schedules to search: the paper's and inverse, unless the spec names others.
func (s Spec) Schedules() []string {
	if s = s.WithPreset(); len(s.Schedule) == 0 {
		return append(PaperSchedules(), objective.Inverse)
	}
	return s.Schedule
}

// Target returns the three fields that can set it.
func (s Spec) Target() objective.Target {
	return objective.Target{Epsilon: s.Epsilon, Gap: s.Gap, Excess: s.Excess}
}

// Key returns the name of a parameter's range in a spec, and of its flag.
func Key(p objective.Param) string { return strings.TrimSuffix(p.Name, "_size") }

// Range returns the field that holds a parameter's range.
func (s *Spec) Range(p objective.Param) *Range {
	return fields.Of(s, Key(p)).Addr().Interface().(*Range)
}

// ranges returns [Answer.Ranges].
func (s Spec) ranges() (words []string) {
	defaults := Spec{Preset: s.Preset}.WithPreset()
	if s.Preset != "" {
		words = append(words, "preset="+s.Preset)
	}
	if !slices.Equal(s.Schedules(), defaults.Schedules()) {
		words = append(words, "schedule="+strings.Join(s.Schedule, ","))
	}
	for _, p := range objective.Params() {
		if r := *s.Range(p); !r.IsZero() && r != *defaults.Range(p) {
			words = append(words, Key(p)+"="+r.String())
		}
	}
	return words
}

// Config returns a schedule's configuration at the low end of each range that is given.
func (s Spec) Config(schedule string) objective.Config {
	c := objective.Config{Schedule: schedule, Optimizer: s.Optimizer}
	for _, p := range objective.Params() {
		c = c.With(p, s.Range(p).Low)
	}
	return c
}

// Experiment validates the spec and resolves its target on a problem. If the origin
// already meets the default target, runs start from a sample unless the spec says where.
func (s Spec) Experiment(p objective.Problem) (objective.Experiment, error) {
	if err := s.Validate(); err != nil {
		return objective.Experiment{}, err
	}
	s = s.WithPreset()
	epsilon, err := s.Target().Loss(p)
	e := objective.Experiment{Problem: p, Method: s.Method.WithDefaults(), Epsilon: epsilon}
	if err := cmp.Or(err, e.Validate()); err != nil || !e.StartsBelowTarget() {
		return e, err
	}
	if e.Method.Start == objective.StartSample {
		return e, invalid.Errorf("most samples already have a loss below the target %.6g, so runs from them need no step: give a tighter target", epsilon)
	}
	fromSample := e
	fromSample.Method.Start = objective.StartSample
	switch {
	case fromSample.Validate() != nil || fromSample.StartsBelowTarget():
		return e, invalid.Errorf("the start already has a loss below the target %.6g, so runs need no step: give a tighter target", epsilon)
	case s.Start != "" || s.Target() != objective.Target{}:
		return e, invalid.Errorf("the start already has a loss below the target %.6g, so runs need no step: give `start=sample`, or a tighter target", epsilon)
	}
	return fromSample, nil
}

// A study's name goes into URL paths, metric labels and file names as it is.
var studyName = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]{0,99})?$`)

// Validate reports the first thing wrong with the spec that can be known without its data.
func (s Spec) Validate() error {
	switch {
	case !studyName.MatchString(s.Name):
		return invalid.Errorf("study name %.120q: use at most 100 letters, digits, dots, dashes and underscores, starting with a letter or digit", s.Name)
	case s.Preset != "" && s.Preset != PresetPaper:
		return invalid.Errorf("unknown preset %q: the only one is %s", s.Preset, PresetPaper)
	case s.Sampler != "" && !slices.Contains(Samplers(), s.Sampler):
		return invalid.Errorf("unknown sampler %q: choose one of %s", s.Sampler, strings.Join(Samplers(), ", "))
	case s.Optimizer != "" && !slices.Contains(objective.Optimizers(), s.Optimizer):
		return invalid.Errorf("unknown optimizer %q: choose one of %s", s.Optimizer, strings.Join(objective.Optimizers(), ", "))
	case s.Trials < 0 || s.Trials > MaxTrials:
		return invalid.Errorf("trials is %d: give 1 to %d", s.Trials, MaxTrials)
	case s.Within != 0 && !(s.Within >= 1 && s.Within <= 1e12):
		return invalid.Errorf("`within` is %g: give a factor from 1 to 1e12", s.Within)
	}
	return cmp.Or(s.Options.Validate(), s.Method.Validate(), s.Rule.Validate(), s.Target().Validate(), s.validateSchedules(), s.validateRanges(), s.validateProgram())
}

func (s Spec) validateSchedules() error {
	for i, name := range s.Schedule {
		if !slices.Contains(objective.Schedules(), name) {
			return invalid.Errorf("unknown schedule %q: choose from %s", name, strings.Join(objective.Schedules(), ", "))
		}
		if slices.Contains(s.Schedule[:i], name) {
			return invalid.Errorf("schedule %s is given twice: name it once", name)
		}
	}
	return nil
}

// validateRanges checks each range against every chosen schedule that has its parameter.
func (s Spec) validateRanges() error {
	if s.Batch.High > objective.MaxSearchedBatch {
		return invalid.Errorf("batch %s: the largest batch size is %d", s.Batch, objective.MaxSearchedBatch)
	}
	for _, declared := range objective.Params() {
		r, key, used := *s.Range(declared), Key(declared), false
		switch {
		case r.IsZero():
			continue
		case !isPositive(r.Low) || !isPositive(r.High):
			return invalid.Errorf("%s %s: give positive, finite numbers", key, r)
		case r.Low > r.High:
			return invalid.Errorf("%s range %s is inverted: write %s", key, r, Range{r.High, r.Low})
		}
		for _, schedule := range s.Schedules() {
			for _, p := range s.Config(schedule).With(declared, 1).Params() {
				if p.Name != declared.Name {
					continue
				}
				if err := cmp.Or(p.Check(r.Low), p.Check(r.High)); err != nil {
					return err
				}
				used = true
			}
		}
		if !used {
			return invalid.Errorf("%s is not a parameter of %s with the schedules %s: drop it, or choose what has it (%s)",
				key, s.optimizer(), strings.Join(s.Schedules(), ", "), declared.Usage)
		}
	}
	return nil
}
