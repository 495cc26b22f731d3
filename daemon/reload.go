package daemon

import (
	"context"
	"os"
	"time"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
)

// followConfig applies the config, and reads and applies its file again at each reload,
// until ctx ends. A file that no longer parses leaves the last good one in force.
func (d *daemon) followConfig(ctx context.Context, worker *store.Worker, r *runner.Runner, config Config, reload <-chan os.Signal) {
	ctx = d.log.WithContext(ctx)
	var unparsed []outcome
	for {
		programs := map[string]runner.Program{}
		outcomes, err := config.apply(ctx, d.Local, programs)
		if err == nil {
			r.Allow(programs)
			err = d.reportConfig(ctx, worker, append(outcomes, unparsed...))
		}
		if err != nil && ctx.Err() == nil {
			d.health.failed(err)
			_ = parallel.Sleep(ctx, 2*time.Second)
			continue
		}
		d.configured.Store(err == nil)
		select {
		case <-reload:
		case <-ctx.Done():
			return
		}
		unparsed = nil
		if config.demo || config.path == "" {
			continue
		}
		if reloaded, err := LoadConfig(config.path); err == nil {
			config = reloaded
		} else {
			unparsed = []outcome{{config.path, err}}
		}
	}
}

// reportConfig tells the log, the metrics and the list of studies what was rejected.
func (d *daemon) reportConfig(ctx context.Context, worker *store.Worker, outcomes []outcome) error {
	var rejections []store.Rejection
	rejected := map[string]bool{}
	for _, o := range outcomes {
		// The unnamed studies of a comparison share their place.
		rejected[o.study] = rejected[o.study] || o.rejection != nil
		if o.rejection != nil {
			d.log.Error().Err(o.rejection).Str("study", o.study).Msg("rejected from the config")
			rejections = append(rejections, store.Rejection{Study: o.study, Reason: o.rejection.Error()})
		}
	}
	d.metrics.SetConfig(rejected)
	err := worker.SetRejections(ctx, rejections)
	if err == nil {
		d.log.Info().Int("studies", len(outcomes)).Int("rejected", len(rejections)).Msg("config applied")
	}
	return err
}
