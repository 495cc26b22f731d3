package daemon

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// A watcher keeps the metrics in step with the runner, and with what other
// processes do to the store. A scrape then touches no database.
type watcher struct {
	store   *store.Store
	metrics *metrics.Metrics
	log     zerolog.Logger
	shown   map[string]store.Study // used by Polled alone
	ready   func(context.Context) bool
	down    atomic.Bool
}

func (w *watcher) Finished(study string, trial tuner.Trial) { w.metrics.ObserveTrial(study, trial) }

func (w *watcher) Busy(delta int) { w.metrics.AddBusy(delta) }

func (w *watcher) StoreFailed(error) {
	w.metrics.StoreError()
	w.metrics.SetStoreUp(false)
	w.down.Store(true)
}

func (w *watcher) Polled(ctx context.Context, studies []store.Study) {
	if w.down.Load() && w.recovered(ctx) {
		w.down.Store(false)
		w.metrics.SetStoreUp(true)
		w.log.Info().Msg("the database works again")
	}
	previous := w.shown
	w.shown = make(map[string]store.Study, len(studies))
	for _, study := range studies {
		before, known := previous[study.Name]
		if known && before.ID != study.ID { // deleted and made again
			w.metrics.Forget(study.Name)
		}
		delete(previous, study.Name)
		w.shown[study.Name] = before // until the new state has been read
		if study == before {
			continue
		}
		// The latest trials may be another process's, but while trials flow they
		// are not worth reading every second.
		if err := w.show(ctx, study, before.ID != study.ID || before.Revision != study.Revision); err == nil {
			w.shown[study.Name] = study
		} else if ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
			w.log.Error().Err(err).Str("study", study.Name).Msg("cannot read a study for the metrics")
			w.metrics.StoreError()
		}
	}
	for name := range previous {
		w.metrics.Forget(name)
	}
}

// recovered tries a write, since a full disk still answers and an idle runner makes none.
func (w *watcher) recovered(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return w.ready(ctx) && w.store.ProbeWrite(ctx) == nil
}

func (w *watcher) show(ctx context.Context, study store.Study, withTrials bool) error {
	answer, err := w.store.Answer(ctx, study.Name)
	if err != nil {
		return err
	}
	w.metrics.SetAnswer(answer)
	if !withTrials {
		return nil
	}
	latest, err := w.store.Latest(ctx, study.Name, metrics.RingSize)
	w.metrics.RestoreTrials(study.Name, latest)
	return err
}
