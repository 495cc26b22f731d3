package store_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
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
	pgtest.Each(t, func(t *testing.T, dsn string) {
		restoreFormat1(t, dsn)
		testFormat1(t, open(t, dsn))
	})
}

// restoreFormat1 puts the fixture at dsn. For PostgreSQL, it copies the rows.
func restoreFormat1(t *testing.T, dsn string) {
	content, err := os.ReadFile("testdata/format1.db")
	check(t, err)
	if !strings.HasPrefix(dsn, "postgres://") {
		check(t, os.WriteFile(dsn, content, 0o600))
		return
	}
	path := filepath.Join(t.TempDir(), "format1.db")
	check(t, os.WriteFile(path, content, 0o600))
	check(t, store.CreateFormat1(t.Context(), dsn))
	from, to := connect(t, path), connect(t, dsn)
	for _, table := range []string{
		"studies", "trials", "trial_params", "trial_user_attributes", "trial_system_attributes",
		"critbatch_datasets", "critbatch_dataset_parts", "critbatch_studies", "critbatch_details", "critbatch_claims",
	} {
		copyTable(t, from, to, table)
	}
}

func copyTable(t *testing.T, from, to *sql.DB, table string) {
	rows, err := from.Query(`SELECT * FROM ` + table)
	check(t, err)
	defer rows.Close()
	names, _ := rows.Columns()
	values, columns, marks := make([]any, len(names)), make([]any, len(names)), make([]string, len(names))
	for i := range names {
		columns[i], marks[i] = &values[i], fmt.Sprint("$", i+1)
	}
	for rows.Next() {
		check(t, rows.Scan(columns...))
		_, err := to.Exec(fmt.Sprintf(`INSERT INTO %s (%s) VALUES (%s)`, table, strings.Join(names, ","), strings.Join(marks, ",")), values...)
		check(t, err)
	}
	_, err = to.Exec(`SELECT setval(pg_get_serial_sequence($1, $2), 10000)`, table, names[0])
	check(t, errors.Join(err, rows.Err()))
}

func TestUpgradeWaitsForEarlierWorkersToStop(t *testing.T) {
	t.Parallel()
	pgtest.Each(t, func(t *testing.T, dsn string) {
		restoreFormat1(t, dsn)
		stop, err := store.AcquireLock(t.Context(), dsn)
		check(t, err)
		if _, err := store.OpenExisting(t.Context(), dsn); !invalid.Is(err) || !strings.Contains(err.Error(), "stop that one") {
			t.Errorf("beside a worker of format 1: %v", err)
		}
		check(t, stop())
		testenv.WaitFor(t, "the upgrade", func() bool {
			s, err := store.OpenExisting(t.Context(), dsn)
			return err == nil && s.Close() == nil
		})
	})
}

func testFormat1(t *testing.T, s *store.Store) {
	ctx := t.Context()
	var want, got map[string]any
	text, err := os.ReadFile("testdata/format1.json")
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
	brief, err := s.Brief(ctx, name)
	check(t, err)
	if brief.Epsilon != answer.Epsilon || brief.Best == nil || brief.Created.Unix() != allTrials(t, s, name)[0].DatetimeStart.Unix() {
		t.Errorf("its line in the list is %+v", brief)
	}
	if killed := find(t, s, "killed"); killed.State != store.Queued {
		t.Errorf("the study of a killed process is %s", killed.State)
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
	data := store.Describe(set)
	if stored, err := s.Data(ctx, data.Hash); stored.Shape != data.Shape {
		t.Errorf("the data set is stored as %+v, %v; want %+v", stored, err, data.Shape)
	}
	extended, err := runner.Submit(ctx, s, runner.Request{Spec: tuner.Spec{Gap: 0.5, Batch: tuner.Range{Low: 1, High: 4}, Trials: answer.Trials + 3}, Data: data})
	check(t, err)
	if extended.Name != name {
		t.Errorf("the same command now names its study %s, not %s", extended.Name, name)
	}

	worker, err := s.Join(ctx, func(err error) { t.Error(err) })
	check(t, err)
	defer worker.Close()
	for _, study := range []store.Study{extended, find(t, s, "killed")} {
		check(t, runner.New(worker, runner.Options{}).Complete(ctx, study, nil))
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
