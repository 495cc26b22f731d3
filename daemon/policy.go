package daemon

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// openPaths never need the token: probes and Prometheus have none.
var openPaths = []string{"/healthz", "/readyz", "/metrics"}

// A policy decides who may do what.
type policy struct {
	loopback    bool
	token       string
	crossOrigin *http.CrossOriginProtection
}

func newPolicy(address net.Addr, token string) policy {
	tcp, ok := address.(*net.TCPAddr)
	return policy{loopback: ok && tcp.IP.IsLoopback(), token: token, crossOrigin: http.NewCrossOriginProtection()}
}

func (p policy) String() string {
	switch {
	case p.token != "":
		return "token"
	case p.loopback:
		return "this machine"
	}
	return "read-only"
}

func (p policy) readOnly() bool { return p.token == "" && !p.loopback }

func (p policy) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		status, reason := p.authorize(r)
		if status == http.StatusOK {
			next.ServeHTTP(w, r)
			return
		}
		if status == http.StatusUnauthorized {
			// Basic makes a browser ask for the token.
			w.Header()["Www-Authenticate"] = []string{`Bearer realm="critbatch"`, `Basic realm="critbatch"`}
		}
		writeFailure(w, r, status, reason)
	})
}

func (p policy) authorize(r *http.Request) (status int, reason string) {
	writes := r.Method != http.MethodGet && r.Method != http.MethodHead
	switch {
	case p.crossOrigin.Check(r) != nil:
		return http.StatusForbidden, "a web page from another origin may not change studies"
	case p.token != "":
		if !slices.Contains(openPaths, r.URL.Path) && !p.hasToken(r) {
			return http.StatusUnauthorized, "this daemon needs its token: set CRITBATCH_TOKEN, send it as a bearer token, or give it as the password in a browser"
		}
	case p.loopback:
		if !isLocalName(r.Host) {
			return http.StatusForbidden, "without a token, this daemon answers only to localhost or an IP address: use one, or start it with CRITBATCH_TOKEN set"
		}
	case writes:
		return http.StatusForbidden, "this daemon is read-only, because it listens beyond loopback without a token: start it with CRITBATCH_TOKEN set"
	}
	return http.StatusOK, ""
}

func (p policy) hasToken(r *http.Request) bool {
	_, given, isBasic := r.BasicAuth()
	if scheme, rest, _ := strings.Cut(r.Header.Get("Authorization"), " "); !isBasic && strings.EqualFold(scheme, "Bearer") {
		given = rest
	}
	// Digests hide the token's length as well.
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(p.token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// isLocalName reports whether a Host header is one that DNS rebinding cannot produce.
func isLocalName(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	_, err := netip.ParseAddr(name)
	return err == nil || strings.EqualFold(name, "localhost")
}
