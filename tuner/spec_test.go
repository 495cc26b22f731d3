package tuner

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func TestValidateNamesTheCause(t *testing.T) {
	for want, spec := range map[string]Spec{
		"study name":                  {Name: "../up"},
		"unknown preset":              {Preset: "fast"},
		"unknown sampler":             {Sampler: "cmaes"},
		"trials is -1":                {Trials: -1},
		"give 1 to 1000000":           {Trials: MaxTrials + 1},
		"only one":                    {Epsilon: 1, Gap: 1},
		"epsilon is NaN":              {Epsilon: math.NaN()},
		"gap is -1":                   {Gap: -1},
		"unknown schedule":            {Schedule: []string{"linear"}},
		"given twice":                 {Schedule: []string{"inverse", "inverse"}},
		"inverted: write 16:512":      {Batch: Range{512, 16}},
		"a whole number":              {Period: Fixed(1.5)},
		"largest batch size":          {Batch: Range{1, 1e9}},
		"alpha 0:1: give positive":    {Alpha: Range{0, 1}},
		"above 0 and below 1":         {Gamma: Range{0.5, 1}},
		"above 0.5 and at most 1":     {Schedule: []string{"inverse"}, Power: Range{0.5, 1}},
		"power is not a parameter":    {Power: Fixed(1), Schedule: PaperSchedules()},
		"momentum is not a parameter": {Momentum: Fixed(0.5)},
		"unknown optimizer":           {Optimizer: "lion"},
		"unknown stop rule":           {Rule: objective.Rule{Stop: "never"}},
		`unknown sampling "sobol"`:    {Method: objective.Method{Sampling: "sobol"}},
		"torus":                       {Options: dataset.Options{Manifold: "torus"}},
	} {
		if err := spec.Validate(); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestThePresetYieldsToWhatIsGiven(t *testing.T) {
	got := Spec{Preset: PresetPaper, Gap: 0.1, Batch: Fixed(7), Method: objective.Method{Gradient: "mean"}}.WithPreset()
	want := Spec{
		Preset: PresetPaper, Gap: 0.1, Batch: Fixed(7), Alpha: Fixed(5e-4), Schedule: PaperSchedules(),
		Method: objective.Method{Sampling: "sequential", Gradient: "mean", Retraction: "second-order", Start: "identity"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestJSONAndYAMLUseTheSameFlatKeys(t *testing.T) {
	const text = `{"study":"a","drop_invalid":true,"batch":"16:512","schedule":["constant"],"alpha":5e-4,"gamma":null,"max_steps":9}`
	want := Spec{
		Name: "a", Options: dataset.Options{DropInvalid: true}, Batch: Range{16, 512},
		Schedule: []string{"constant"}, Alpha: Fixed(5e-4), Method: objective.Method{MaxSteps: 9},
	}
	for name, codec := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
	}{"JSON": {json.Marshal, json.Unmarshal}, "YAML": {yaml.Marshal, yaml.Unmarshal}} {
		written, err := codec.marshal(want)
		check(t, err)
		for _, data := range []string{text, string(written)} {
			var got Spec
			if err := codec.unmarshal([]byte(data), &got); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s %s: got %+v, %v", name, data, got, err)
			}
		}
	}
}

func TestRangeRefuses(t *testing.T) {
	for _, text := range []string{"0", "-1", "a", "1:", ":2", "1:2:3", "NaN", "1:inf", "1,5"} {
		if err := new(Range).Set(text); !invalid.Is(err) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzRange(f *testing.F) {
	for _, text := range []string{"", "16:512", "1048576", " 5e-4 : 0.1", "1e300", "3:1"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var r, again Range
		if r.Set(text) != nil {
			return
		}
		if err := again.Set(r.String()); err != nil || again != r {
			t.Errorf("%q prints as %q, which reads as %v, %v", text, r, again, err)
		}
	})
}
