package daemon

import (
	"database/sql"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/tuner"
)

// survive breaks the database under a running study, and then restores it.
func (f *fixture) survive(fail, restore func()) {
	t := f.t
	f.submit("study", tuner.MaxTrials)
	f.waitProgress("study")

	fail()
	f.waitReady(false)
	f.waitMetric("critbatch_store_up", 0)
	if errors, _ := f.metric("critbatch_store_errors_total"); errors == 0 {
		t.Error("no store error was counted")
	}
	if status, _ := f.do("GET /healthz", ""); status != http.StatusOK {
		t.Errorf("/healthz: %d", status)
	}
	_, refusal := f.do("POST /api/v1/studies/study/cancel", "")
	if !strings.Contains(refusal, "database is failing") {
		t.Errorf("a write during the outage: %s", refusal)
	}

	restore()
	f.waitReady(true)
	f.waitMetric("critbatch_store_up", 1)
	f.waitProgress("study")
	budget := f.submit("study", 1).Budget // as many as have begun
	f.waitDone("study")
	for from := 0; from < budget; {
		for _, trial := range call[trialPage](f, "GET /api/v1/studies/study/trials?limit=1000&from="+strconv.Itoa(from), "").Trials {
			if trial.Number != from || trial.State == tuner.Failed || trial.State == tuner.Running {
				t.Fatalf("trial %d = %+v", from, trial)
			}
			from++
		}
	}
	_, metrics := f.do("GET /metrics", "")
	log := f.log.String()
	if !strings.Contains(log, "the database is failing") || !strings.Contains(log, "works again") || strings.Contains(log+metrics+refusal, pgtest.Password) {
		t.Errorf("the log must tell of the outage and its end, and hold no password:\n%s", log)
	}
}

func TestLockedFile(t *testing.T) {
	t.Parallel()
	f := (&fixture{options: Options{Workers: 1}}).start(t)
	db, err := sql.Open("sqlite", f.dsn+"?_txlock=immediate")
	check(t, err)
	defer db.Close()
	var lock *sql.Tx
	f.survive(func() {
		for lock, err = db.Begin(); err != nil && t.Context().Err() == nil; { // until a gap between trials
			lock, err = db.Begin()
		}
	}, func() { check(t, lock.Rollback()) })
}

func TestDownloadsTellOfAFailingDatabase(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	f.submit("study", 2)
	f.waitDone("study")
	db, err := sql.Open("sqlite", f.dsn+"?_pragma=busy_timeout(10000)")
	check(t, err)
	defer db.Close()
	_, err = db.Exec(`ALTER TABLE trial_params RENAME TO mislaid`)
	check(t, err)
	for _, file := range []string{"report", "export"} {
		if status, text := f.do("GET /api/v1/studies/study/"+file, ""); status != http.StatusServiceUnavailable || !strings.Contains(text, "database is failing") {
			t.Errorf("%s: %d %s", file, status, text)
		}
	}
}

func TestRestartedPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	(&fixture{dsn: server.URL}).start(t).survive(server.Crash, server.Recover)
}
