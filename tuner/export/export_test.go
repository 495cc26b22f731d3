package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
	"github.com/critbatch/critbatch/tuner/export"
)

var check = testenv.Check

// newStudy has complete and pruned trials, then one that failed and one that runs.
func newStudy(t *testing.T) (*goptuna.Study, []goptuna.FrozenTrial) {
	problem, err := objective.NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, []float64{3, 4, 6, 9, 10}, objective.SolveOptions{})
	check(t, err)
	search, err := tuner.New(problem, tuner.Spec{Gap: 0.1, Schedule: objective.Schedules()})
	check(t, err)
	study, err := goptuna.CreateStudy("line", goptuna.StudyOptionLogger(nil), goptuna.StudyOptionIgnoreError(true),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner()))
	check(t, err)
	check(t, study.Optimize(search.Objective, 80))
	check(t, study.Optimize(func(trial goptuna.Trial) (float64, error) {
		return 0, errors.Join(io.EOF, trial.SetSystemAttr("fail_reason", "=1+1"))
	}, 1))
	_, err = study.Storage.CreateNewTrial(study.ID)
	check(t, err)
	trials, err := study.GetTrials()
	check(t, err)
	return study, trials
}

func write(t *testing.T, format string, trials []goptuna.FrozenTrial) []byte {
	var out bytes.Buffer
	check(t, export.Write(&out, format, "line", func(yield func(goptuna.FrozenTrial, error) bool) {
		for _, trial := range trials {
			if !yield(trial, nil) {
				return
			}
		}
	}))
	return out.Bytes()
}

func TestCSV(t *testing.T) {
	_, trials := newStudy(t)
	rows, err := csv.NewReader(bytes.NewReader(write(t, "csv", trials))).ReadAll()
	check(t, err)
	cell := func(trial int, column string) string { return rows[1+trial][slices.Index(rows[0], column)] }
	for i, trial := range trials {
		for _, name := range []string{"batch_size", "alpha", "gamma", "period", "decays", "power"} {
			want, has := trial.InternalParams[name]
			if got, err := strconv.ParseFloat(cell(i, name), 64); got != want || has != (err == nil) {
				t.Errorf("trial %d: %s is %q, want %g", i, name, cell(i, name), want)
			}
		}
	}
	if state, reason := cell(80, "state"), cell(80, "reason"); state != "failed" || reason != "'=1+1" {
		t.Errorf("the failed trial is %s, for reason %q", state, reason)
	}
}

func TestJSON(t *testing.T) {
	_, trials := newStudy(t)
	for _, count := range []int{0, len(trials)} {
		var got []tuner.Trial
		check(t, json.Unmarshal(write(t, "json", trials[:count]), &got))
		if !slices.EqualFunc(got, trials[:count], func(got tuner.Trial, frozen goptuna.FrozenTrial) bool {
			want := tuner.TrialOf(frozen)
			return got.Point == want.Point && got.State == want.State && got.Start.Equal(want.Start)
		}) {
			t.Errorf("%d trials came back as %+v", count, got)
		}
	}
}

func TestErrorsComeThrough(t *testing.T) {
	broken := func(yield func(goptuna.FrozenTrial, error) bool) { yield(goptuna.FrozenTrial{}, io.ErrUnexpectedEOF) }
	for _, format := range export.Formats() {
		if err := export.Write(io.Discard, format, "", broken); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%s: got %v", format, err)
		}
	}
	if err := export.Write(io.Discard, "xml", "", broken); !invalid.Is(err) {
		t.Errorf("got %v", err)
	}
}

// Copying a study makes Optuna validate every trial.
const load = `
import json, sys, optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
study = optuna.load_study(study_name="line", storage=JournalStorage(JournalFileBackend(sys.argv[1])))
optuna.create_study().add_trials(study.trials)
print(json.dumps({"value": study.best_value, "params": study.best_params, "states": [t.state.name for t in study.trials]}))
`

func TestOptunaLoadsTheJournal(t *testing.T) {
	python := testenv.Program(t, "python3")
	if exec.CommandContext(t.Context(), python, "-c", "import optuna").Run() != nil {
		testenv.Missing(t, "needs Optuna in %s", python)
	}
	study, trials := newStudy(t)
	path := filepath.Join(t.TempDir(), "journal.log")
	check(t, os.WriteFile(path, write(t, "optuna", trials), 0o600))

	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), python, "-c", load, path)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	var got struct {
		Value  float64
		Params map[string]any
		States []string
	}
	check(t, json.Unmarshal(out, &got))

	best, err := study.Storage.GetBestTrial(study.ID)
	check(t, err)
	want := map[string]any{}
	for name, v := range best.InternalParams {
		want[name] = v
	}
	want["schedule"] = best.Params["schedule"]
	if got.Value != best.Value || !reflect.DeepEqual(got.Params, want) {
		t.Errorf("Optuna's best is %g at %v, want %g at %v", got.Value, got.Params, best.Value, want)
	}
	if len(got.States) != len(trials) || !slices.Contains(got.States, "PRUNED") || !slices.Equal(got.States[80:], []string{"FAIL", "RUNNING"}) {
		t.Errorf("states %v", got.States)
	}
}
