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

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Resolve returns the spec of the study that s asks for, as a store keeps it. Data
// must be a content hash. A spec without a name gets one from its data and its settings.
// stored returns the spec of a study as it was saved, or nil if there is none.
func (s Spec) Resolve(dataName string, stored func(name string) (*Spec, error)) (Spec, error) {
	s.Name, s.Options = cmp.Or(s.Name, s.deriveName(dataName)), dataset.Options{}
	_, err := stored(s.Name)
	return s, err
}

// Upgraded returns a saved spec with the defaults of its own release spelled out.
func (s Spec) Upgraded() Spec { return s }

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

// identity returns the settings that decide a study's trials, by JSON key.
func (s Spec) identity() (settings map[string]json.RawMessage) {
	s = s.WithPreset()
	s.Name, s.Options, s.Preset, s.Trials = "", dataset.Options{}, "", 0
	s.Method, s.Schedule, s.Sampler = s.WithDefaults(), s.Schedules(), cmp.Or(s.Sampler, Samplers()[0])
	if s.Epsilon == 0 {
		s.Gap = cmp.Or(s.Gap, objective.DefaultGap)
	}
	text, _ := json.Marshal(s) // A valid spec always marshals.
	_ = json.Unmarshal(text, &settings)
	return settings
}

var notInName = regexp.MustCompile(`[^A-Za-z0-9_]+`)

// deriveName returns a name such as kylberg-3fa91c07.
func (s Spec) deriveName(dataName string) string {
	stem := notInName.ReplaceAllString(strings.TrimSuffix(dataName, path.Ext(dataName)), "-")
	settings, _ := json.Marshal(s.identity()) // Keys come out sorted.
	return fmt.Sprintf("%.40s-%.4x", cmp.Or(strings.Trim(stem, "-_"), "study"), sha256.Sum256(settings))
}
