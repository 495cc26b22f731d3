package daemon

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/critbatch/critbatch/internal/browsertest"
	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

const (
	shownState = `document.querySelector("header .state")?.innerText`
	nextStep   = `document.querySelector("#next .command code")?.innerText`
)

// front returns an address that stays the same when the daemon restarts, and a function to call when it has.
func front(t *testing.T, f *fixture) (address string, follow func()) {
	var target atomic.Pointer[url.URL]
	follow = func() {
		u, err := url.Parse(f.url)
		check(t, err)
		target.Store(u)
	}
	follow()
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(target.Load()); r.Out.Host = r.In.Host },
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	})
	t.Cleanup(server.Close)
	return server.URL, follow
}

func TestPagesUpdateInPlace(t *testing.T) {
	t.Parallel()
	b, f := browsertest.Start(t), new(fixture).start(t)
	address, follow := front(t, f)

	b.Open(address, browsertest.Desktop)
	b.Want(`document.querySelector(".command code").innerText`, "critbatch submit --server "+address)
	f.submit("mine", 60)
	answer := f.waitDone("mine")
	b.Await(`document.querySelector("#answer .headline")?.innerText`, answer.Sentences()[0])

	b.Open(address+"/studies/mine", browsertest.Desktop)
	b.Do(chromedp.Click("#answer button"))
	b.Want(`[getSelection().toString().trim(), document.querySelector("#answer button").innerText]`, answer.Best.Command+",Copied")
	const (
		place = `[getSelection().toString(), document.activeElement == trials.parentNode, Math.round(t30.getBoundingClientRect().top - trials.parentNode.getBoundingClientRect().top), window.kept]`
		start = `window.kept = true, trials.parentNode.focus(), t30.scrollIntoView({block: "center"}), getSelection().selectAllChildren(t30)`
	)
	b.Eval(start)
	before := b.Eval(place)
	call[Summary](f, "PATCH /api/v1/studies/mine", `{"trials": 80}`)
	b.Await(`[trials.tBodies[0].rows.length, `+shownState+`]`, "80,done")
	b.Want(place, before)
	b.Want(`[...trials.tBodies[0].rows].every((row, i) => row.cells[0].innerText == 79 - i)`, true)

	check(t, f.stop())
	b.Await(`!away.hidden && away.innerText.startsWith("The daemon is not answering")`, true)
	b.Want(place, before)
	f.start(t)
	follow()
	b.Await(`away.hidden`, true)

	db, err := sql.Open("sqlite", "file:"+f.dsn+"?_pragma=busy_timeout(10000)")
	check(t, err)
	defer db.Close()
	rename := func(from, to string) {
		_, err := db.ExecContext(t.Context(), "ALTER TABLE critbatch_details RENAME COLUMN "+from+" TO "+to)
		check(t, err)
	}
	rename("label", "gone")
	b.Await(`!away.hidden && away.innerText.includes("database")`, true)
	rename("gone", "label")
	b.Await(`away.hidden`, true)

	f.do("DELETE /api/v1/studies/mine", "")
	b.Await(`document.querySelector("h1").innerText`, "Not Found")
	f.submit("mine", 5)
	b.Await(`[`+shownState+`, window.kept]`, "done,true")
}

func TestEachStateSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	b, f := browsertest.Start(t), new(fixture).start(t)
	const settings = " --gap 0.5 --batch 1:4 --max-steps 20"
	show := func(name, state string) {
		t.Helper()
		b.Open(f.url+"/studies/"+name, browsertest.Phone)
		b.Await(shownState, state)
		b.Want(browsertest.Overflows, false)
		b.Screenshot(name)
	}

	f.submit("long", tuner.MaxTrials)
	f.waitProgress("long")
	b.Open(f.url+"/studies/long", browsertest.Phone)
	b.Want(`[`+shownState+`, `+nextStep+`]`, "running,")
	call[Summary](f, "POST /api/v1/studies/long/cancel", "")
	b.Await(nextStep, "critbatch submit scalars.csv --study long"+settings+" --trials 1000000 --server "+f.url)
	b.Await(`document.querySelector(".headline").innerText`, f.answer("long").Sentences()[0])
	b.Want(`[`+shownState+`, `+browsertest.Overflows+`]`, "cancelled,false")
	call[Summary](f, "PATCH /api/v1/studies/long", `{"trials": 1}`)
	b.Await(`[`+shownState+`, `+nextStep+`]`, "done,")

	hash := call[storedDataset](f, "POST /api/v1/datasets?name=scalars.csv", scalars).Hash
	call[Summary](f, "POST /api/v1/studies", `{"study": "hopeless", "data": "`+hash+`", "alpha": 1e-9, "max_steps": 5, "trials": 4}`)
	show("hopeless", "found nothing")
	b.Want(`document.querySelector("#settings .command code").innerText`, "critbatch submit scalars.csv --alpha 1e-09 --max-steps 5 --trials 4 --server "+f.url)

	// No daemon takes up a program that is not in its config, and a target below f* fails as it starts.
	local, err := Open(t.Context(), f.dsn)
	check(t, err)
	defer local.Close()
	program := tuner.Spec{Name: "waiting", Epsilon: 1, Batch: tuner.Fixed(1), Alpha: tuner.Range{Low: 1, High: 2}}
	program.Command = []string{"train", "{alpha}"}
	_, err = runner.Submit(t.Context(), local.store, runner.Request{Spec: program})
	check(t, err)
	show("waiting", "queued")
	b.Want(nextStep+`.replace(/ --epsilon.* -- /, " ")`, "critbatch tune --study waiting train '{alpha}'")

	data, err := local.store.Data(t.Context(), hash)
	check(t, err)
	data.Numbers = 1 << 30 // so that it is not solved, and refused, at once
	_, err = runner.Submit(t.Context(), local.store, runner.Request{Spec: tuner.Spec{Name: "low", Epsilon: 0.5}, Data: data})
	check(t, err)
	show("low", store.Failed)
	b.Want(`document.querySelector("#next .error").innerText.includes("f*")`, true)
	b.Want(nextStep, "critbatch submit scalars.csv --study low --epsilon 0.5 --server "+f.url)

	b.Open(f.url, browsertest.Phone)
	b.Want(`[...studies.querySelectorAll(".state")].map(s => s.innerText)`, "failed,queued,found nothing,done")
	b.Want(browsertest.Overflows, false)
	b.Want(`studies.rows[0].cells[3].getBoundingClientRect().right < innerWidth`, true) // the batch size
	b.Screenshot("list")
	b.Open(b.Eval(`comparisons.querySelector("a").href`), browsertest.Phone)
	b.Want(`[...ranks.querySelectorAll("a")].map(a => a.innerText).sort()`, "hopeless,long,low")
	b.Want(browsertest.Overflows, false)
}

func TestTheListHasPages(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	for n := range report.ListLength + 2 {
		f.submit(fmt.Sprint("s", n), 1)
	}
	_, first := f.do("GET /", "")
	_, next, _ := strings.Cut(first, `href="/?before=`)
	next, _, _ = strings.Cut(next, `"`)
	_, second := f.do("GET /?before="+next, "")
	for n := range report.ListLength + 2 {
		row := fmt.Sprintf(`<tr id="study-s%d">`, n)
		if strings.Contains(first, row) != (n >= 2) || strings.Contains(second, row) != (n < 2) {
			t.Errorf("study s%d is on the wrong page", n)
		}
	}
	if strings.Contains(second, `rel="next"`) {
		t.Error("the last page has a next one")
	}
}

func TestAWrongAddressOrPasswordLeadsBack(t *testing.T) {
	t.Parallel()
	f := (&fixture{options: Options{Token: "sesame"}}).start(t)
	for _, c := range []struct {
		request, token string
		status         int
	}{{"GET /", "wrong", 401}, {"GET /nowhere", "sesame", 404}, {"GET /studies/", "sesame", 404}, {"GET /compare/absent", "sesame", 404}, {"POST /", "sesame", 405}} {
		status, html := f.do(c.request, "", "Authorization", "Bearer "+c.token)
		if status != c.status || !strings.HasPrefix(html, "<!doctype html>") || !strings.Contains(html, `<a href="/">`) || strings.Contains(html, "/ saved") {
			t.Errorf("%s: %d %.200s", c.request, status, html)
		}
	}
}
