package tuner

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Resolve returns the spec of the study that s asks for, as a store keeps it. Data must be
// a content hash. A spec without a name gets one from its data and its settings. If that
// study exists, it keeps its own settings wherever s is silent.
//
// stored returns the spec of a study as it was saved, or nil if there is none.
func (s Spec) Resolve(dataName string, stored func(name string) (*Spec, error)) (Spec, error) {
	if s.Options = (dataset.Options{}); s.IsProgram() {
		s = s.withFrugalDefaults()
	}
	if s.Name == "" {
		// The same command gave another name under format 1's defaults.
		s.Name = s.withFormat1Defaults().deriveName(dataName)
		if old, err := stored(s.Name); err != nil {
			return s, err
		} else if old == nil || old.Stop != "" {
			s.Name = s.deriveName(dataName)
		}
	}
	saved, err := stored(s.Name)
	if saved != nil {
		s = s.inherit(saved.Upgraded())
	}
	s.Stop, s.Schedule = s.Rule.WithDefaults().Stop, s.Schedules()
	return s, err
}

// Upgraded returns a saved spec with the defaults of its own release spelled out.
// Only those of format 1 have no stop rule.
func (s Spec) Upgraded() Spec {
	if s.Stop == "" {
		s = s.withFormat1Defaults()
		s.Start = cmp.Or(s.Start, objective.StartIdentity)
	}
	return s
}

func (s Spec) withFormat1Defaults() Spec {
	if s.Stop = cmp.Or(s.Stop, objective.StopFirstHit); len(s.Schedule) == 0 {
		s.Schedule = PaperSchedules()
	}
	return s
}

// inherit fills in the settings on which s is silent.
func (s Spec) inherit(saved Spec) Spec {
	saved.Data, saved.Trials, saved.Time, saved.Program = "", 0, 0, Program{}
	if s.Target() != (objective.Target{}) {
		saved.Epsilon, saved.Gap, saved.Excess = 0, 0, 0
	}
	if s.Stop == objective.StopFirstHit {
		saved.Confidence = 0
	}
	given := s.WithPreset()
	for key, field := range fields.All(&s) {
		if fields.Of(&given, key).IsZero() {
			field.Set(fields.Of(&saved, key))
		}
	}
	return s
}

// Differences names the settings in which two specs would run different trials.
// Their Data must be hashes. A default is the same as its value spelled out.
func (s Spec) Differences(other Spec) (keys []string) {
	as, bs := s.identity(), other.identity()
	union := maps.Clone(as)
	maps.Copy(union, bs)
	for _, key := range slices.Sorted(maps.Keys(union)) {
		if string(as[key]) != string(bs[key]) {
			keys = append(keys, key)
		}
	}
	return keys
}

// identity returns the settings that decide a study's trials, by JSON key. It is frozen,
// since stored names are its hashes: the keys of format 1 are spelled out, and a later key
// is left out at the value that changes nothing.
func (s Spec) identity() (settings map[string]json.RawMessage) {
	s = s.WithPreset()
	s.Name, s.Options, s.Preset, s.Trials = "", dataset.Options{}, "", 0
	s.MaxRuns, s.Time, s.Timeout = 0, 0, 0
	s.Method, s.Schedule, s.Sampler = s.Method.WithDefaults(), s.Schedules(), cmp.Or(s.Sampler, Samplers()[0])
	if s.Target() == (objective.Target{}) {
		s.Gap = objective.DefaultGap
	}
	s.Rule = s.Rule.WithDefaults()
	omit(&s.Stop, objective.StopFirstHit)
	omit(&s.Confidence, objective.DefaultConfidence)
	omit(&s.Optimizer, objective.RSGD)
	text, _ := json.Marshal(s) // A valid spec always marshals.
	_ = json.Unmarshal(text, &settings)
	return settings
}

func omit[T comparable](setting *T, value T) {
	if *setting == value {
		*setting = *new(T)
	}
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// deriveName returns a name such as kylberg-3fa91c07.
func (s Spec) deriveName(dataName string) string {
	stem := notInName.ReplaceAllString(strings.TrimSuffix(dataName, path.Ext(dataName)), "-")
	settings, _ := json.Marshal(s.identity()) // Keys come out sorted.
	return fmt.Sprintf("%.40s-%.4x", cmp.Or(strings.Trim(stem, "-_"), "study"), sha256.Sum256(settings))
}
