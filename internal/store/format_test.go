package store_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// TestFormat1 opens a store that the first release wrote, as every later one
// must. Never make it again: a new format gets a fixture of its own.
//
// Its data are the 1 x 1 matrices e and e^3, for which f* = 1. One study is done,
// and format1.json is its `best --json`. The other's process was killed.
func TestFormat1(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS("testdata")))
	s, ctx := open(t, filepath.Join(dir, "format1.db")), t.Context()

	var want, got map[string]any
	text, err := os.ReadFile(filepath.Join(dir, "format1.json"))
	check(t, err)
	check(t, json.Unmarshal(text, &want))
	name := want["study"].(string)
	answer, err := s.Answer(ctx, name)
	check(t, err)
	text, err = json.Marshal(answer)
	check(t, err)
	check(t, json.Unmarshal(text, &got))
	if !contains(got, want) || math.Abs(answer.MinLoss-1) > 1e-12 {
		t.Errorf("the stored answer now reads %s", text)
	}
	for _, frozen := range allTrials(t, s, name) {
		trial := tuner.TrialOf(frozen)
		if trial.BatchSize != frozen.Params["batch_size"] || trial.OracleCalls == 0 ||
			trial.State == tuner.Complete && math.Abs(trial.SFO-frozen.Value) > 1e-6 {
			t.Errorf("%+v now reads %+v", frozen, trial)
		}
	}

	// The command that made a study still finds it, and can extend it.
	set, err := dataset.Read(ctx, strings.NewReader("2.718281828459045\n20.085536923187668\n"), "pair.csv", dataset.Options{})
	check(t, err)
	r := runner.New(s, runner.Options{})
	plan, err := r.Plan(ctx, tuner.Spec{Gap: 0.5, Batch: tuner.Range{Low: 1, High: 4}, Trials: answer.Trials + 3}, set)
	check(t, err)
	extended, err := r.Submit(ctx, plan)
	check(t, err)
	if extended.Name != name {
		t.Errorf("the same command now names its study %s, not %s", extended.Name, name)
	}

	for _, study := range []store.Study{extended, find(t, s, "killed")} {
		check(t, r.Complete(ctx, study))
		if after := find(t, s, study.Name); !study.Active() || after.State != store.Done || after.Finished != study.Budget {
			t.Errorf("resuming %+v gave %+v", study, after)
		}
		for _, frozen := range allTrials(t, s, study.Name) {
			if trial := tuner.TrialOf(frozen); trial.State != tuner.Complete && trial.State != tuner.Pruned {
				t.Errorf("%s has the trial %+v", study.Name, trial)
			}
		}
	}
}

// contains reports whether the JSON value got is want, but for keys added since.
func contains(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key := range want {
			if !contains(got[key], want[key]) {
				return false
			}
		}
		return true
	case []any:
		got, _ := got.([]any)
		return slices.EqualFunc(got, want, contains)
	}
	return got == want
}
