package daemon

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/store"
)

// health tracks whether the store works. After any failure it is down until a write succeeds.
type health struct {
	store   *store.Store
	worker  *store.Worker
	metrics *metrics.Metrics
	log     zerolog.Logger
	down    atomic.Bool
}

func (h *health) failed(err error) {
	h.log.Error().Err(err).Msg("the database is failing")
	h.metrics.StoreError()
	h.metrics.SetStoreUp(false)
	h.down.Store(true)
}

func (h *health) ok(ctx context.Context) bool { return !h.down.Load() && h.store.ProbeRead(ctx) == nil }

// probe returns an error if the store fails now. To see a recovery it tries a write,
// since a full disk still answers and an idle runner makes none.
func (h *health) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := h.store.ProbeRead(ctx); err != nil || !h.down.Load() || h.worker.Retrying() {
		return err
	}
	if err := h.store.ProbeWrite(ctx); err != nil {
		return err
	}
	h.down.Store(false)
	h.metrics.SetStoreUp(true)
	h.log.Info().Msg("the database works again")
	return nil
}

const probeTimeout = 2 * time.Second

func (d *daemon) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	if !d.configured.Load() || !d.health.ok(ctx) {
		writeProblem(w, http.StatusServiceUnavailable, "the daemon is starting, or its database is failing: see its log")
		return
	}
	fmt.Fprintln(w, "ready")
}
