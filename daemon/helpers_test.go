package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

// scalars is a CSV file of 1 x 1 matrices whose logarithms have variance 1.
const scalars = "2.718281828459045\n20.085536923187668\n"

var check = testenv.Check

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// public is a loopback listener that claims to be open to the network.
type public struct{ net.Listener }

func (public) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero} }

// A fixture is a daemon under test. Set dsn, public and options before start.
type fixture struct {
	dsn     string
	public  bool
	options Options

	t    testing.TB
	url  string
	log  logBuffer
	stop func() error
}

// launch starts the daemon, and returns a channel that is closed when it ends.
func (f *fixture) launch(tb testing.TB) <-chan struct{} {
	tb.Helper()
	if f.dsn == "" {
		f.dsn = filepath.Join(tb.TempDir(), "test.db")
	}
	s, err := Open(tb.Context(), f.dsn)
	check(tb, err)
	listener, err := Listen("127.0.0.1:0")
	check(tb, err)
	f.t, f.url, f.options.Log = tb, "http://"+listener.Addr().String(), zerolog.New(&f.log)
	if f.public {
		listener = public{listener}
	}
	ctx, cancel := context.WithCancel(tb.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer s.Close()
		err = Serve(ctx, listener, s, f.options)
	}()
	f.stop = func() error { cancel(); <-ended; return err }
	tb.Cleanup(func() { <-ended })
	return ended
}

func (f *fixture) start(tb testing.TB) *fixture {
	tb.Helper()
	f.launch(tb)
	f.waitReady(true)
	return f
}

func (f *fixture) waitReady(ready bool) {
	f.t.Helper()
	testenv.WaitFor(f.t, "/readyz to change", func() bool {
		status, _ := f.do("GET /readyz", "")
		return ready == (status == http.StatusOK)
	})
}

// do sends a request such as "GET /path", with headers in pairs.
func (f *fixture) do(request, body string, headers ...string) (status int, response string) {
	f.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(f.t.Context(), method, f.url+path, strings.NewReader(body))
	check(f.t, err)
	r.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	reply, err := http.DefaultClient.Do(r)
	check(f.t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	check(f.t, err)
	return reply.StatusCode, string(text)
}

// call sends a request that must succeed, and decodes the response.
func call[T any](f *fixture, request, body string) (result T) {
	f.t.Helper()
	status, response := f.do(request, body)
	if status >= http.StatusMultipleChoices {
		f.t.Fatalf("%s: %d %s", request, status, response)
	}
	check(f.t, json.Unmarshal([]byte(response), &result))
	return result
}

// submit creates a study of very quick trials.
func (f *fixture) submit(name string, trials int) Summary {
	f.t.Helper()
	hash := call[storedDataset](f, "POST /api/v1/datasets?name=scalars.csv", scalars).Hash
	return call[Summary](f, "POST /api/v1/studies",
		`{"study": "`+name+`", "data": "`+hash+`", "gap": 0.5, "batch": "1:4", "max_steps": 20, "trials": `+strconv.Itoa(trials)+`}`)
}

func (f *fixture) answer(name string) tuner.Answer {
	f.t.Helper()
	return call[tuner.Answer](f, "GET /api/v1/studies/"+name+"/best", "")
}

func (f *fixture) waitDone(name string) (answer tuner.Answer) {
	f.t.Helper()
	testenv.WaitFor(f.t, name+" to end", func() bool {
		answer = f.answer(name)
		return answer.State != store.Queued && answer.State != store.Running
	})
	if answer.State != store.Done {
		f.t.Fatalf("answer = %+v", answer)
	}
	return answer
}

func (f *fixture) waitProgress(name string) {
	f.t.Helper()
	before := f.answer(name).Trials
	testenv.WaitFor(f.t, name+" to move on", func() bool { return f.answer(name).Trials > before })
}

// metric returns the sum of the series that begin with prefix, and their number.
func (f *fixture) metric(prefix string) (sum float64, series int) {
	f.t.Helper()
	_, text := f.do("GET /metrics", "")
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			check(f.t, err)
			sum, series = sum+value, series+1
		}
	}
	return sum, series
}

func (f *fixture) waitMetric(prefix string, want float64) {
	f.t.Helper()
	testenv.WaitFor(f.t, prefix, func() bool {
		sum, _ := f.metric(prefix)
		return sum == want
	})
}
