package daemon

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// A watcher keeps the metrics and the log in step with the store, whichever process
// changes it. A scrape then touches no database.
type watcher struct {
	store   *store.Store
	metrics *metrics.Metrics
	log     zerolog.Logger

	observed sync.Map               // names of the studies with trials since the last refresh
	shown    map[string]store.Study // nil before the first refresh
	detailed map[string]bool        // the studies whose whole answer the metrics have
}

func (w *watcher) observe(study string, trial tuner.Trial) {
	w.metrics.ObserveTrial(study, trial)
	w.observed.Store(study, nil)
}

func (w *watcher) refresh(ctx context.Context) error {
	gone := map[string]bool{} // A study may have come and gone since the last refresh.
	for name := range w.observed.Range {
		w.observed.Delete(name)
		gone[name.(string)] = true
	}
	studies, err := w.store.Studies(ctx)
	if err != nil {
		return err
	}
	for name := range w.shown {
		gone[name] = true
	}
	shown := make(map[string]store.Study, len(studies))
	for _, study := range studies {
		delete(gone, study.Name)
		if study != w.shown[study.Name] && !w.update(ctx, study) {
			study.Revision = -1 // so that it is read again
		}
		shown[study.Name] = study
	}
	for name := range gone {
		w.metrics.Forget(name)
		if _, known := w.shown[name]; known {
			w.log.Info().Str("study", name).Msg("study deleted")
		}
	}
	detailed := map[string]bool{}
	for _, name := range w.metrics.SelectDetailed() {
		detailed[name] = w.detailed[name] || w.show(ctx, name, true)
	}
	w.shown, w.detailed = shown, detailed
	return nil
}

// update logs and shows a study that has changed, and reports whether it could be read.
func (w *watcher) update(ctx context.Context, study store.Study) bool {
	before, known := w.shown[study.Name]
	if w.shown != nil {
		w.logChange(before, study)
	}
	if known && before.ID != study.ID { // deleted and made again
		w.metrics.Forget(study.Name)
	}
	return w.show(ctx, study.Name, w.detailed[study.Name])
}

func (w *watcher) logChange(before, study store.Study) {
	switch {
	case study.ID != before.ID, study.Active() && !before.Active():
		w.log.Info().Str("study", study.Name).Msg("study submitted")
	case study.State == store.Cancelled && before.State != store.Cancelled:
		w.log.Info().Str("study", study.Name).Msg("study cancelled")
	}
}

// show gives the metrics a study's answer, and reports whether that could be read.
func (w *watcher) show(ctx context.Context, name string, inDetail bool) bool {
	read := w.readBrief
	if inDetail {
		read = w.readDetails
	}
	answer, err := read(ctx, name)
	if err == nil {
		w.metrics.SetAnswer(answer)
	} else if ctx.Err() == nil && !errors.Is(err, store.ErrNotFound) {
		w.log.Error().Err(err).Str("study", name).Msg("cannot read a study for the metrics")
		w.metrics.StoreError()
	}
	return err == nil
}

func (w *watcher) readBrief(ctx context.Context, name string) (tuner.Answer, error) {
	brief, err := w.store.Brief(ctx, name)
	return brief.Answer, err
}

// readDetails also restores the latest trials, which may be another process's.
func (w *watcher) readDetails(ctx context.Context, name string) (tuner.Answer, error) {
	latest, err := w.store.Latest(ctx, name, metrics.RingSize)
	if err != nil {
		return tuner.Answer{}, err
	}
	w.metrics.RestoreTrials(name, latest)
	return w.store.Answer(ctx, name)
}
