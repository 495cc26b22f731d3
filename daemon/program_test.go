//go:build unix

package daemon

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
)

const programConfig = `
studies:
  - study: own
    command: [sh, -c, "echo >>runs; echo step=9 loss=0", "{batch_size}", "{alpha}"]
    epsilon: 1
    batch: 1:4
    alpha: 0.1:1
    max_runs: 8
    workers: 2
    time: 1h
`

func TestADaemonRunsOnlyTheCommandsOfItsConfig(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	config, err := parseConfig(filepath.Join(dir, "studies.yaml"), []byte(programConfig))
	check(t, err)
	f, planted := &fixture{dsn: filepath.Join(dir, "test.db"), options: Options{Config: config}}, filepath.Join(dir, "planted")

	// Somebody else's study is in the database first.
	other := config.studies[0].spec
	other.Name, other.Command = "other", []string{"touch", planted, "{batch_size}", "{alpha}"}
	local, err := Open(t.Context(), f.dsn)
	check(t, err)
	_, err = runner.Submit(t.Context(), local.store, runner.Request{Spec: other})
	check(t, err)
	check(t, local.Close())

	f.start(t).waitDone("own")
	call[Summary](f, "PATCH /api/v1/studies/own", `{"trials": 9}`)
	call[Summary](f, "PATCH /api/v1/studies/other", `{"trials": 9}`)
	a := f.waitDone("own")
	if runs, _ := os.ReadFile(filepath.Join(dir, "runs")); len(runs) != 9 || a.Best.Steps != 9 {
		t.Errorf("%d runs in the config's folder gave %+v", len(runs), a)
	}
	f.waitMetric(`critbatch_best_sfo{study="own"}`, a.Best.SFO)
	if state := f.answer("other").State; state != store.Queued || !isMissing(planted) {
		t.Errorf("the database's command is %s", state)
	}
	status, response := f.do("POST /api/v1/studies", `{"command": ["true", "{batch_size}", "{alpha}"], "epsilon": 1, "batch": "1:4", "alpha": "0.1:1"}`)
	if status < http.StatusBadRequest || !strings.Contains(response, "cannot be submitted") {
		t.Errorf("the API answered %d %s", status, response)
	}
}

func TestACommandInAConfigIsAListOfWords(t *testing.T) {
	for old, wrong := range map[string]string{`"{alpha}"`: `{alpha}`, "workers: 2": "data: x.npy", "time: 1h": "time: 60"} {
		if _, err := parseConfig("studies.yaml", []byte(strings.Replace(programConfig, old, wrong, 1))); err == nil {
			t.Errorf("%s was accepted", wrong)
		}
	}
}
