package daemon

import (
	"fmt"
	"net/http"
)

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
