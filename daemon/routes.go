package daemon

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

const probeTimeout = 2 * time.Second

func (d *daemon) routes(version string, p policy) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", d.metrics.Handler())
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", d.ready)
	d.addPages(mux, p)
	d.addAPI(mux, version)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, route := mux.Handler(r); route == "" {
			w = &unrouted{ResponseWriter: w, request: r}
		}
		mux.ServeHTTP(w, r)
	})
}

// unrouted puts a page, or the API's form of error, in place of a ServeMux's plain text.
type unrouted struct {
	http.ResponseWriter
	request *http.Request
}

func (u *unrouted) WriteHeader(status int) {
	reason := fmt.Sprintf("there is no page at %.200s", u.request.URL.Path)
	if isAPI(u.request) {
		reason = fmt.Sprintf("the API has no route %.20s %.200s: %s/openapi.json lists them", u.request.Method, u.request.URL.Path, apiRoot)
	}
	writeFailure(u.ResponseWriter, u.request, status, reason)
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
