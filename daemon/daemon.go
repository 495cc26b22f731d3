// Package daemon runs studies as a service, with an HTTP API, Prometheus
// metrics and live reports. It also holds the API's client.
package daemon

import (
	"cmp"
	"context"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/runner"
)

// Options configure a daemon. The zero value is silent and uses every core.
type Options struct {
	// Config lists the studies to create at the start.
	Config Config
	// Reload makes the daemon read the config's file again, at each signal.
	Reload <-chan os.Signal
	// Token, if set, is asked of every request but those for health and metrics.
	Token   string
	Workers int
	// Memory is the bytes that the daemon plans for. If it is zero, Serve sets the Go runtime's
	// memory limit from the container's or the machine's, unless GOMEMLIMIT is set, and uses that.
	Memory  int64
	Version string
	Log     zerolog.Logger
}

type daemon struct {
	*Local
	log        zerolog.Logger
	metrics    *metrics.Metrics
	health     *health
	uploads    *uploads
	configured atomic.Bool // the config has been applied once
}

// Serve runs the studies of a database and answers requests on the listener. When
// ctx ends, it hands back unfinished trials and returns nil. It may raise GOMAXPROCS.
func Serve(ctx context.Context, listener net.Listener, db *Local, o Options) error {
	o.Version = cmp.Or(o.Version, "unknown")
	if o.Memory == 0 {
		var err error
		if o.Memory, err = memlimit.Set(memlimit.WithProvider(memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem))); err != nil {
			return err
		}
	}
	// Studies get half of the memory and uploads a third. The rest is room for the collector.
	d := &daemon{log: o.Log, metrics: metrics.New(o.Version), uploads: newUploads(o.Memory / 3)}
	d.health = &health{store: db.store, metrics: d.metrics, log: o.Log}
	worker, err := db.store.Join(ctx, d.health.failed)
	if err != nil {
		return err
	}
	defer worker.Close()
	d.health.worker = worker
	watcher := &watcher{store: db.store, metrics: d.metrics, log: o.Log}
	r := runner.New(worker, runner.Options{Workers: o.Workers, Memory: o.Memory / 2, Log: o.Log, OnTrial: watcher.observe})
	d.Local = &Local{store: db.store, onChange: r.Wake}

	// With a Go processor to spare, a request need not wait for a trial to be pre-empted.
	workers, _ := r.Cores()
	runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(workers, runtime.NumCPU())+2))

	policy := newPolicy(listener.Addr(), o.Token)
	group, running := errgroup.WithContext(ctx)
	server := newServer(running, policy.protect(d.routes(o.Version, policy)), o.Log)
	o.Log.Info().Str("url", "http://"+listener.Addr().String()).Stringer("access", policy).
		Stringer("db", db).Int("workers", workers).Int64("memory_mib", o.Memory>>20).Msg("listening")

	group.Go(func() error { return server.Serve(listener) })
	for _, task := range []func(context.Context){
		r.Serve,
		func(ctx context.Context) { <-ctx.Done(); shutDown(server) },
		func(ctx context.Context) { d.followConfig(ctx, worker, r, o.Config, o.Reload) },
		d.everySecond(d.health.probe),
		d.everySecond(watcher.refresh),
		d.everySecond(db.store.Purge),
		d.everySecond(func(context.Context) error { d.metrics.SetWorkers(r.Cores()); return nil }),
	} {
		group.Go(func() error { task(running); return nil })
	}
	if err := group.Wait(); ctx.Err() == nil {
		return err
	}
	o.Log.Info().Msg("stopped")
	return nil
}

// everySecond returns a function that repeats task until its context ends.
func (d *daemon) everySecond(task func(context.Context) error) func(context.Context) {
	return func(ctx context.Context) {
		for {
			if err := task(ctx); err != nil && ctx.Err() == nil {
				d.health.failed(err)
			}
			if parallel.Sleep(ctx, time.Second) != nil {
				return
			}
		}
	}
}
