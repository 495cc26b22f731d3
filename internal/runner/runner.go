// Package runner runs the trials of a store's studies. It is the one loop behind
// both `critbatch tune` and `critbatch serve`.
//
// It keeps no queue of its own: it reads from the store which studies have work
// left, so any number of runners, in any processes, can share them.
package runner

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

const (
	// pollInterval is how soon another process's changes are noticed.
	pollInterval = time.Second
	maxWorkers   = 1024
)

// An Observer is told what a runner does, from several goroutines at once.
type Observer interface {
	// Polled gives the state of every study: about once a second, and after a change.
	Polled(ctx context.Context, studies []store.Study)
	// Finished gives a trial that this runner has just stored.
	Finished(study string, trial tuner.Trial)
	// Busy gives a change in the number of cores at work.
	Busy(delta int)
	// StoreFailed gives an error from the store. The runner will try again.
	StoreFailed(err error)
}

// Unobserved is an [Observer] that does nothing. Embed it to observe only some events.
type Unobserved struct{}

// Polled does nothing.
func (Unobserved) Polled(context.Context, []store.Study) {}

// Finished does nothing.
func (Unobserved) Finished(string, tuner.Trial) {}

// Busy does nothing.
func (Unobserved) Busy(int) {}

// StoreFailed does nothing.
func (Unobserved) StoreFailed(error) {}

// Options configure a [Runner]. The zero value is silent and uses every core.
type Options struct {
	Workers  int
	Log      zerolog.Logger
	Observer Observer
}

// A Runner submits studies to a store and runs them.
type Runner struct {
	store    *store.Store
	log      zerolog.Logger
	observer Observer
	cores    *cores
	parting  time.Duration // how long an interrupted job may take to update its answer
	wake     chan struct{}
	worker   atomic.Pointer[store.Worker] // set while running
	solved   atomic.Pointer[solved]
}

// New returns a runner that is not yet running.
func New(s *store.Store, o Options) *Runner {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	if o.Observer == nil {
		o.Observer = Unobserved{}
	}
	return &Runner{
		store: s, log: o.Log, observer: o.Observer,
		cores:   &cores{total: min(o.Workers, maxWorkers), onBusy: o.Observer.Busy},
		parting: 2 * time.Second,
		wake:    make(chan struct{}, 1),
	}
}

// Workers returns how many trials the runner runs at once.
func (r *Runner) Workers() int { return r.cores.total }

// Wake makes the runner look at the store now, after a change to it.
func (r *Runner) Wake() { signal(r.wake) }

// Ready reports whether the runner is running and its store works.
func (r *Runner) Ready(ctx context.Context) bool {
	worker := r.worker.Load()
	return worker != nil && worker.Ready(ctx)
}

// Serve runs every study, present and future, until ctx ends.
func (r *Runner) Serve(ctx context.Context) error {
	return r.run(ctx, func(studies []store.Study) ([]store.Study, bool) { return studies, true })
}

// Complete runs one study until it stops or ctx ends.
func (r *Runner) Complete(ctx context.Context, study store.Study) error {
	return r.run(ctx, func(studies []store.Study) ([]store.Study, bool) {
		for _, s := range studies {
			if s.ID == study.ID {
				return []store.Study{s}, s.Active()
			}
		}
		return nil, false
	})
}

// run keeps a job going for each active study that choose picks, for as long as it says.
func (r *Runner) run(ctx context.Context, choose func([]store.Study) (chosen []store.Study, more bool)) error {
	worker, err := r.store.Join(ctx, r.storeFailed)
	if err != nil {
		return err
	}
	defer worker.Close()
	r.worker.Store(worker)
	defer r.worker.Store(nil)

	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	jobs := map[int]*job{}
	for {
		studies, err := worker.Poll(ctx)
		if err != nil {
			return err
		}
		studies, more := choose(studies)
		r.observer.Polled(ctx, studies)
		if !more {
			return nil
		}
		for _, study := range reconcile(jobs, studies) {
			j := newJob(ctx, r, worker, study)
			jobs[study.ID] = j
			running.Go(j.run)
		}
		if len(jobs) == 0 {
			r.solved.Store(nil)
		}
		select {
		case <-r.wake:
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// reconcile cancels the jobs that are out of date, drops those that have ended,
// and returns the active studies that have no job.
func reconcile(jobs map[int]*job, studies []store.Study) (unattended []store.Study) {
	budgets := map[int]int{}
	for _, study := range studies {
		if study.Active() {
			budgets[study.ID] = study.Budget
		}
	}
	for id, j := range jobs {
		if budgets[id] != j.study.Budget {
			j.cancel()
		}
		if j.ended.Load() {
			delete(jobs, id)
		}
	}
	for _, study := range studies {
		if study.Active() && jobs[study.ID] == nil {
			unattended = append(unattended, study)
		}
	}
	return unattended
}

func (r *Runner) storeFailed(err error) {
	r.log.Error().Err(err).Msg("the database is failing; will try again")
	r.observer.StoreFailed(err)
}
