package tuner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// MaxTrials is the largest budget that a Spec may have.
const MaxTrials = 1_000_000

const maxBatch = 1 << 20

// PresetPaper is the protocol of the program that Sakai and Iiduka published.
const PresetPaper = "paper"

// Spec describes a study: its data, target, search space, budget and seed.
// Flags, the YAML config and the API all fill it under the same names.
// The zero Spec is valid: every field has a default.
type Spec struct {
	Name            string `json:"study,omitempty" yaml:"study,omitempty"`
	Data            string `json:"data,omitempty"  yaml:"data,omitempty"`
	dataset.Options `yaml:",inline"`

	// The target is a loss below Epsilon, or below (1 + Gap) times the least loss.
	Epsilon float64 `json:"epsilon,omitempty" yaml:"epsilon,omitempty"`
	Gap     float64 `json:"gap,omitempty"     yaml:"gap,omitempty"`

	Batch    Range    `json:"batch,omitzero"     yaml:"batch,omitempty"`
	Schedule []string `json:"schedule,omitempty" yaml:"schedule,omitempty"`
	Alpha    Range    `json:"alpha,omitzero"     yaml:"alpha,omitempty"`
	Gamma    Range    `json:"gamma,omitzero"     yaml:"gamma,omitempty"`
	Period   Range    `json:"period,omitzero"    yaml:"period,omitempty"`
	Decays   Range    `json:"decays,omitzero"    yaml:"decays,omitempty"`
	Power    Range    `json:"power,omitzero"     yaml:"power,omitempty"`

	objective.Method `yaml:",inline"`

	Preset string `json:"preset,omitempty" yaml:"preset,omitempty"`
	Trials int    `json:"trials,omitempty" yaml:"trials,omitempty"`
	Seed   uint64 `json:"seed,omitempty"   yaml:"seed,omitempty"`
	// Sampler is "frontier" (the default), or goptuna's own "tpe" or "random".
	Sampler string `json:"sampler,omitempty" yaml:"sampler,omitempty"`
}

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
	if s.Epsilon == 0 && s.Gap == 0 {
		s.Epsilon = 0.25
	}
	return s
}

// Schedules returns the schedules to search: the paper's three unless the spec names others.
func (s Spec) Schedules() []string {
	if len(s.Schedule) == 0 {
		return []string{objective.Constant, objective.Diminishing1, objective.Diminishing2}
	}
	return s.Schedule
}

// Experiment validates the spec and resolves its target on a problem.
func (s Spec) Experiment(p objective.Problem) (objective.Experiment, error) {
	if err := s.Validate(); err != nil {
		return objective.Experiment{}, err
	}
	s = s.WithPreset()
	epsilon, err := objective.Target(p, s.Epsilon, s.Gap)
	e := objective.Experiment{Problem: p, Method: s.WithDefaults(), Epsilon: epsilon}
	return e, cmp.Or(err, e.Validate())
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
	case s.Trials < 0 || s.Trials > MaxTrials:
		return invalid.Errorf("trials is %d: give 1 to %d", s.Trials, MaxTrials)
	}
	return cmp.Or(s.Options.Validate(), s.Method.Validate(), objective.ValidateTarget(s.Epsilon, s.Gap), s.validateSchedules(), s.validateRanges())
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

func (s Spec) validateRanges() error {
	if s.Batch.High > maxBatch {
		return invalid.Errorf("batch %s: the largest batch size is %d", s.Batch, maxBatch)
	}
	for a, r := range s.ranges() {
		if r.IsZero() {
			continue
		}
		if err := axis(a).validate(r, s.Schedules()); err != nil {
			return err
		}
	}
	return nil
}

func (s Spec) ranges() [axes]Range {
	return [axes]Range{batch: s.Batch, alpha: s.Alpha, gamma: s.Gamma, period: s.Period, decays: s.Decays, power: s.Power}
}
