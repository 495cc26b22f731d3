package daemon

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
	"github.com/critbatch/critbatch/tuner/export"
)

func TestLifeOfAStudy(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	if created := f.submit("life", 12); created.Budget != 12 || math.Abs(created.Epsilon-1.5) > 1e-12 || created.Data != "scalars.csv" {
		t.Errorf("created %+v", created)
	}
	f.waitDone("life")
	call[Summary](f, "PATCH /api/v1/studies/life", `{"trials": 25}`)
	answer := f.waitDone("life")
	if answer.Trials != 25 || answer.Best == nil {
		t.Fatalf("after extending: %+v", answer)
	}
	if details := call[studyDetails](f, "GET /api/v1/studies/life", ""); details.Spec.Batch.String() != "1:4" || details.Spec.Trials != 25 {
		t.Errorf("details = %+v", details)
	}

	seen := 0
	for from, more := 0, true; more; {
		page := call[trialPage](f, fmt.Sprint("GET /api/v1/studies/life/trials?limit=5&from=", from), "")
		for _, trial := range page.Trials {
			if trial.Number != seen || trial.BatchSize == 0 {
				t.Errorf("trial %d = %+v", seen, trial)
			}
			seen++
		}
		from, more = page.Next, page.Next > 0
	}
	if seen != 25 {
		t.Errorf("paged through %d trials", seen)
	}
	for _, page := range []string{"/", "/studies/life"} {
		if status, html := f.do("GET "+page, ""); status != http.StatusOK || !strings.Contains(html, "scalars.csv") {
			t.Errorf("GET %s: %d %.200s", page, status, html)
		}
	}
	f.waitMetric(`critbatch_trials_total`, 25)
	f.waitMetric(`critbatch_best_sfo{study="life"}`, answer.Best.SFO)
	f.waitMetric(`critbatch_workers_busy`, 0)

	// A restart rebuilds the gauges from the store.
	check(t, f.stop())
	f.start(t).waitMetric(`critbatch_best_sfo{study="life"}`, answer.Best.SFO)
	testenv.WaitFor(t, "the latest trials", func() bool { _, series := f.metric("critbatch_trial_number"); return series > 0 })

	if status, _ := f.do("DELETE /api/v1/studies/life", ""); status != http.StatusNoContent {
		t.Errorf("DELETE: %d", status)
	}
	f.waitMetric(`critbatch_best_sfo`, 0)
}

func TestSmallStudyOvertakesLargeOne(t *testing.T) {
	t.Parallel()
	f := (&fixture{options: Options{Workers: 1}}).start(t)
	f.submit("large", tuner.MaxTrials)
	f.waitProgress("large")
	f.submit("small", 20)
	f.waitDone("small")

	cancelled := call[Summary](f, "POST /api/v1/studies/large/cancel", "")
	f.waitMetric(`critbatch_workers_busy`, 0)
	if now := f.answer("large"); now.State != store.Cancelled || now.Trials != cancelled.Trials {
		t.Errorf("cancelled at %+v, and now %+v", cancelled, now)
	}
	f.submit("large", tuner.MaxTrials)
	f.waitProgress("large")
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	f.submit("taken", 1)
	file := filepath.Join(t.TempDir(), "scalars.csv")
	check(t, os.WriteFile(file, []byte(scalars), 0o600))
	const create = "POST /api/v1/studies"
	for _, c := range []struct {
		request, body string
		status        int
		message       string
	}{
		{create, `{"study": "taken"}`, 409, "never mixed"},
		{create, `{"epsilon": 1e-9}`, 422, "f* = "},
		{create, `{"batch": "64:8"}`, 422, "batch"},
		{create, `{"alpha": "fast"}`, 422, "LO:HI"},
		{create, `{"trails": 5}`, 422, "trails"},
		{create, `{"trials": 1000001}`, 422, "1000000"},
		{create, `{"study": "../x"}`, 422, "study name"},
		{create, `{"data": ` + strconv.Quote(file) + `}`, 404, "upload the data"},
		{create, `{"data": "abc", "shrink": 0.1}`, 422, "with the upload"},
		{create, `{"study": "` + strings.Repeat("a", maxJSONBody) + `"}`, 413, "limit"},
		{create, `{`, 400, "JSON"},
		{create, `{"data": ""}`, 422, "is empty"},
		{create, `{"data": null}`, 422, "is empty"},
		{"GET /api/v1/study", "", 404, "no route"},
		{"GET /api/v2/studies", "", 404, "no route"},
		{"GET /api/v1/openapi-3.0.json", "", 404, "no route"},
		{"PUT /api/v1/studies/taken", "", 405, "no route PUT"},
		{"POST /api/v1/datasets", "1,2,2,1\n1,3,3,1\n", 422, "upload"},
		{"POST /api/v1/datasets", "", 422, "empty"},
		{"POST /api/v1/datasets?shrnk=1", scalars, 422, "shrnk"},
		{"PATCH /api/v1/studies/taken", `{"trials": 0}`, 422, "trials"},
		{"GET /api/v1/studies/taken/trials?limit=1001", "", 422, "limit"},
		{"GET /api/v1/studies/absent/best", "", 404, "absent"},
		{"POST /api/v1/studies/absent/cancel", "", 404, "absent"},
		{"DELETE /api/v1/studies/absent", "", 404, "absent"},
		{"GET /api/v1/studies/absent/report", "", 404, "absent"},
		{"GET /api/v1/studies/taken/export?format=xlsx", "", 422, strings.Join(export.Formats(), ", ")},
		{"GET /studies/absent", "", 404, "absent"},
	} {
		status, response := f.do(c.request, c.body)
		if strings.Contains(c.request, "/api/") {
			var problem struct{ Detail string }
			check(t, json.Unmarshal([]byte(response), &problem))
			response = problem.Detail
		}
		if status != c.status || !strings.Contains(response, c.message) {
			t.Errorf("%s %.60s: %d %.300s\nwant %d and %q", c.request, c.body, status, response, c.status, c.message)
		}
	}
	if list := call[studyPage](f, "GET /api/v1/studies", ""); len(list.Studies) != 1 {
		t.Errorf("refused requests left %+v", list)
	}
}

func TestLongUploadIsRefusedUnread(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	conn, err := net.Dial("tcp", strings.TrimPrefix(f.url, "http://"))
	check(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n", maxUpload+1)
	if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, "413") {
		t.Errorf("response = %q, %v", line, err)
	}
}

func TestOpenAPIDocument(t *testing.T) {
	t.Parallel()
	document := call[struct {
		Paths      map[string]map[string]any
		Components struct {
			Schemas map[string]struct{ Properties map[string]any }
		}
	}](new(fixture).start(t), "GET /api/v1/openapi.json", "")
	for key := range studyFields(new(compare.Plan), new(configured)) {
		if key != "workers" && document.Components.Schemas["Spec"].Properties[key] == nil {
			t.Errorf("the config has the key %s, and the API does not", key)
		}
	}
	manual, err := os.ReadFile("../docs/operations.md")
	check(t, err)
	for path, methods := range document.Paths {
		for method := range methods {
			if route := "`" + strings.ToUpper(method) + " " + strings.TrimPrefix(path, apiRoot) + "`"; !strings.Contains(string(manual), route) {
				t.Errorf("the manual lacks %s", route)
			}
		}
	}
}

func TestClient(t *testing.T) {
	t.Parallel()
	f, ctx := (&fixture{public: true, options: Options{Token: "sesame"}}).start(t), t.Context()
	set, err := dataset.Read(ctx, strings.NewReader(scalars), "mine.csv", dataset.Options{})
	check(t, err)
	spec := tuner.Spec{Data: "/home/me/mine.csv", Gap: 0.5, Alpha: tuner.Fixed(0.25), Trials: 3, Seed: math.MaxUint64}

	stranger, _ := NewClient(f.url, "")
	check(t, stranger.Ready(ctx))
	if _, err := stranger.Submit(ctx, spec, set); !invalid.Is(err) || !strings.Contains(err.Error(), "CRITBATCH_TOKEN") {
		t.Errorf("without the token: %v", err)
	}
	client, _ := NewClient(strings.TrimPrefix(f.url, "http://")+"/", "sesame")
	created, err := client.Submit(ctx, spec, set)
	check(t, err)
	if answer, err := client.Answer(ctx, ""); answer.Study != created.Study || answer.Data != "mine.csv" {
		t.Errorf("Answer = %+v, %v", answer, err)
	}
	_, err = client.Cancel(ctx, created.Study)
	check(t, err)
	check(t, client.Delete(ctx, created.Study))
	for _, name := range []string{"", created.Study, "../datasets"} {
		if _, err := client.Answer(ctx, name); !invalid.Is(err) {
			t.Errorf("Answer(%q): %v", name, err)
		}
	}
	if strings.Contains(f.log.String(), "sesame") {
		t.Errorf("the token is in the log: %s", &f.log)
	}
}
