// Package daemon runs studies as a service, with an HTTP API, Prometheus
// metrics and live reports. It also holds the API's client.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"runtime"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
)

// DefaultAddress is where a daemon listens unless told otherwise.
const DefaultAddress = "127.0.0.1:8642"

// Time-outs of the HTTP server.
const (
	readTimeout     = 10 * time.Second
	uploadTimeout   = 5 * time.Minute
	requestTimeout  = 10 * time.Minute // Creating a study solves for its centroid.
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 3 * time.Second
)

// Options configure a daemon. The zero value is silent and uses every core.
type Options struct {
	// Config lists the studies to create at the start.
	Config Config
	// Token, if set, is asked of every request but those for health and metrics.
	Token   string
	Workers int
	Version string
	Log     zerolog.Logger
}

type daemon struct {
	Local
	log     zerolog.Logger
	metrics *metrics.Metrics
	watcher *watcher
}

// Listen is [net.Listen] with errors that say what to do.
func Listen(address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, invalid.Errorf("cannot listen on %q: give HOST:PORT, such as %s", address, DefaultAddress)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, invalid.Errorf("cannot listen on %s (%w): stop whatever uses the port, or choose another address with --listen", address, err)
	}
	return listener, nil
}

// Serve runs the studies of a store and answers requests on the listener. When
// ctx ends, it hands back unfinished trials and returns nil. It may raise GOMAXPROCS.
func Serve(ctx context.Context, listener net.Listener, s *store.Store, o Options) error {
	o.Version = cmp.Or(o.Version, "unknown")
	d := &daemon{log: o.Log, metrics: metrics.New(o.Version)}
	d.watcher = &watcher{store: s, metrics: d.metrics, log: o.Log}
	d.Local = Local{Store: s, Runner: runner.New(s, runner.Options{Workers: o.Workers, Log: o.Log, Observer: d.watcher})}
	d.watcher.ready = d.Runner.Ready
	d.metrics.SetWorkers(d.Runner.Workers())

	// With a Go processor to spare, a request need not wait for a trial to be pre-empted.
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(d.Runner.Workers(), runtime.NumCPU())+2))

	policy := newPolicy(listener.Addr(), o.Token)
	group, running := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler:        policy.protect(d.routes(o.Version)),
		ReadTimeout:    readTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       log.New(o.Log, "", 0),
		BaseContext:    func(net.Listener) context.Context { return running },
	}
	o.Log.Info().Str("url", "http://"+listener.Addr().String()).Stringer("access", policy).
		Stringer("db", s).Int("workers", d.Runner.Workers()).Msg("listening")

	group.Go(func() error { return server.Serve(listener) })
	group.Go(func() error {
		<-running.Done()
		shutDown(server)
		return nil
	})
	group.Go(func() error {
		if err := o.Config.apply(running, d.Local, o.Log); err != nil {
			return err
		}
		return d.Runner.Serve(running)
	})
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	o.Log.Info().Msg("stopped")
	return nil
}

func shutDown(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		_ = server.Close() // Whoever is still connected has had their time.
	}
}
