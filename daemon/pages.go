package daemon

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/report"
)

// A page is written only if the browser does not have it yet: the hash of its JSON is its ETag.
type page interface{ Write(io.Writer) error }

func (d *daemon) addPages(mux *http.ServeMux, p policy) {
	for route, load := range map[string]func(*http.Request, report.Daemon) (page, error){
		"GET /{$}": d.listPage, "GET /studies/{name}": d.reportPage, "GET /compare/{name}": d.comparisonPage,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, r *http.Request) {
			loaded, err := load(r, report.Daemon{URL: urlOf(r), ReadOnly: p.readOnly(), HasToken: p.token != ""})
			if err == nil {
				err = writePage(w, r, http.StatusOK, loaded)
			}
			if err != nil {
				failure := d.explain(r.Context(), err)
				writeFailure(w, r, failure.GetStatus(), failure.Error())
			}
		})
	}
}

// urlOf returns the daemon's address as the browser knows it, which may be a proxy's.
func urlOf(r *http.Request) string {
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

func (d *daemon) listPage(r *http.Request, from report.Daemon) (page, error) {
	before, _ := strconv.Atoi(r.FormValue("before")) // Anything else gives the first page.
	list, err := report.LoadList(r.Context(), d.store, max(before, 0))
	list.Daemon = from
	return list, err
}

func (d *daemon) reportPage(r *http.Request, from report.Daemon) (page, error) {
	p, err := report.Load(r.Context(), d.store, r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	alike, err := report.Alike(r.Context(), d.store, p.Answer)
	p.Daemon, p.Alike = from, len(alike)
	return p, err
}

func (d *daemon) comparisonPage(r *http.Request, from report.Daemon) (page, error) {
	brief, err := d.store.Brief(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	}
	alike, err := report.Alike(r.Context(), d.store, brief.Answer)
	return report.Comparison{Daemon: from, Answers: alike}, err
}

// writePage writes the whole page, or nothing if it returns an error.
func writePage(w http.ResponseWriter, r *http.Request, status int, p page) error {
	content, err := json.Marshal(p)
	if err != nil {
		return err
	}
	version := fmt.Sprintf(`"%.12x"`, sha256.Sum256(content))
	var html bytes.Buffer
	if status == http.StatusOK && r.Header.Get("If-None-Match") == version {
		status = http.StatusNotModified
	} else if err := p.Write(&html); err != nil {
		return err
	}
	w.Header().Set("ETag", version)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", report.ContentSecurityPolicy)
	w.WriteHeader(status)
	_, _ = html.WriteTo(w) // The client may have gone.
	return nil
}

// writeFailure answers with a page that leads back, or under /api with the API's form of error.
func writeFailure(w http.ResponseWriter, r *http.Request, status int, reason string) {
	if isAPI(r) {
		writeProblem(w, status, reason)
		return
	}
	f := report.Failure{Title: http.StatusText(status), Reason: strings.ToUpper(reason[:1]) + reason[1:] + "."}
	if status == http.StatusNotFound || status >= http.StatusInternalServerError { // These may be temporary.
		f.URL = urlOf(r)
	}
	_ = writePage(w, r, status, f) // It holds nothing that could fail.
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path+"/", "/api/") }
