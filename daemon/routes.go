package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

const probeTimeout = 2 * time.Second

func (d *daemon) routes(version string) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", d.metrics.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", d.ready)
	mux.Handle("GET /{$}", d.page(d.index))
	mux.Handle("GET /studies/{name}", d.page(d.report))
	d.addAPI(mux, version)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, route := mux.Handler(r); route == "" && strings.HasPrefix(r.URL.Path+"/", "/api/") {
			w = &unrouted{ResponseWriter: w, request: r}
		}
		mux.ServeHTTP(w, r)
	})
}

// unrouted puts the API's form of error in place of a ServeMux's plain text.
type unrouted struct {
	http.ResponseWriter
	request *http.Request
}

func (u *unrouted) WriteHeader(status int) {
	writeProblem(u.ResponseWriter, status, fmt.Sprintf("the API has no route %.20s %.200s: %s/openapi.json lists them", u.request.Method, u.request.URL.Path, apiRoot))
}

func (*unrouted) Write(text []byte) (int, error) { return len(text), nil }

func (d *daemon) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if !d.configured.Load() || !d.health.ok(ctx) {
		writeProblem(w, http.StatusServiceUnavailable, "the daemon is starting, or its database is failing: see its log")
		return
	}
	fmt.Fprintln(w, "ready")
}

// page serves what render writes, or nothing of it if render fails.
func (d *daemon) page(render func(io.Writer, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var html bytes.Buffer
		if err := render(&html, r); err != nil {
			failure := d.explain(r.Context(), err)
			http.Error(w, failure.Error(), failure.GetStatus())
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", report.ContentSecurityPolicy)
		_, _ = html.WriteTo(w) // The client may have gone.
	}
}

func (d *daemon) index(w io.Writer, r *http.Request) error {
	briefs, err := d.store.Briefs(r.Context(), math.MaxInt, store.MaxStudies)
	if err != nil {
		return err
	}
	answers := make([]tuner.Answer, len(briefs))
	for i, brief := range briefs {
		answers[i] = brief.Answer
	}
	return report.WriteIndex(w, answers)
}

func (d *daemon) report(w io.Writer, r *http.Request) error {
	page, err := report.Load(r.Context(), d.store, r.PathValue("name"))
	if err != nil {
		return err
	}
	page.Live = true
	return report.Write(w, page)
}

// isBadInput reports whether err would come again until the request or the data is changed.
func isBadInput(err error) bool { return invalid.Is(err) || errors.Is(err, objective.ErrNotConverged) }

// explain turns an error into a response. What is not the client's fault goes
// to the log, not to the client.
func (d *daemon) explain(ctx context.Context, err error) huma.StatusError {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, store.ErrConflict):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, store.ErrFull):
		return huma.Error429TooManyRequests(err.Error())
	case errors.As(err, new(*http.MaxBytesError)):
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes. %s", maxUpload, submitDirectly))
	case errors.Is(err, dataset.ErrTooLarge):
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("%v. %s", err, submitDirectly))
	case isBadInput(err):
		return huma.Error422UnprocessableEntity(err.Error())
	case ctx.Err() != nil:
		return huma.Error503ServiceUnavailable("the request ran out of time, or the daemon is stopping")
	}
	d.health.failed(err)
	return huma.Error503ServiceUnavailable("the daemon's database is failing: see its log, and try again")
}
