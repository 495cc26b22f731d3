// Package runner runs the trials of a store's studies. It is the one loop behind
// both `critbatch tune` and `critbatch serve`.
//
// It keeps no queue of its own: it reads from the store which studies have work
// left, so any number of runners, in any processes, can share them.
package runner

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

const (
	// pollInterval is how soon another process's changes are noticed.
	pollInterval = 250 * time.Millisecond
	// newStudyAge is the age up to which a study gets a head start on the cores. After a
	// restart, the older ones are those that have proved long.
	newStudyAge = 10 * time.Second
	maxWorkers  = 1024
)

// Options configure a [Runner]. The zero value is silent, uses every core, and
// starts every study at once.
type Options struct {
	Workers int
	// Memory is the bytes that running studies may take. The others stay queued.
	Memory int64
	Log    zerolog.Logger
	// OnTrial is given each trial that this runner stores, from several goroutines at once.
	OnTrial func(study string, trial tuner.Trial)
}

// A Runner runs a store's studies. It runs once, by [Runner.Serve] or [Runner.Complete].
type Runner struct {
	options   Options
	worker    *store.Worker
	scheduler *parallel.Scheduler
	wake      chan struct{}
	programs  programs

	// Used by the polling goroutine alone.
	jobs     map[int]*job              // by study ID
	problems map[string]*sharedProblem // by the data's hash
	orders   map[int]tuner.RunOrder    // of the active studies, by ID
	waiting  map[int]bool              // the studies that did not fit at the last poll
	sessions sync.WaitGroup            // of the jobs that have not yet left the store
}

// New returns a runner that is not yet running.
func New(worker *store.Worker, o Options) *Runner {
	if o.Workers <= 0 {
		o.Workers = runtime.GOMAXPROCS(0)
	}
	o.Workers = min(o.Workers, maxWorkers)
	if o.OnTrial == nil {
		o.OnTrial = func(string, tuner.Trial) {}
	}
	return &Runner{
		options: o, worker: worker, scheduler: parallel.NewScheduler(o.Workers), wake: make(chan struct{}, 1),
		jobs: map[int]*job{}, problems: map[string]*sharedProblem{},
	}
}

// Cores returns how many cores the runner may use, and how many it is using.
func (r *Runner) Cores() (total, busy int) { return r.options.Workers, r.scheduler.Busy() }

// Wake makes the runner look at the store now, after a change to it.
func (r *Runner) Wake() { signal(r.wake) }

// Serve runs every study, present and future, until ctx ends. It outlasts any
// error of the store, and leaves it to its caller to report those.
func (r *Runner) Serve(ctx context.Context) {
	defer r.sessions.Wait()
	for ctx.Err() == nil {
		if tasks, err := r.worker.Poll(ctx); err == nil {
			r.reconcile(ctx, r.unblocked(ctx, r.programs.runnable(tasks)))
		}
		r.pause(ctx)
	}
}

// Complete runs one study until it stops or ctx ends. The problem is that of its
// data, or nil to have it solved.
func (r *Runner) Complete(ctx context.Context, study store.Study, problem objective.Solved) error {
	defer r.sessions.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for ctx.Err() == nil {
		tasks, err := r.worker.Poll(ctx)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(tasks, func(t store.Task) bool { return t.ID == study.ID })
		if i < 0 {
			return nil
		}
		if j := r.jobs[study.ID]; j != nil && j.unrecorded.Load() != nil {
			return *j.unrecorded.Load()
		}
		if problem != nil {
			r.problems[tasks[i].Data.Hash] = newSharedProblem(problem)
		}
		r.reconcile(ctx, tasks[i:i+1])
		r.pause(ctx)
	}
	return ctx.Err()
}

func (r *Runner) pause(ctx context.Context) {
	select {
	case <-r.wake:
	case <-time.After(pollInterval):
	case <-ctx.Done():
	}
}

// reconcile cancels the jobs that are out of date, drops those that have ended, and
// starts one for each other active study that fits in memory, oldest first.
func (r *Runner) reconcile(ctx context.Context, active []store.Task) {
	budgets := map[int]int{}
	for _, task := range active {
		budgets[task.ID] = task.Budget
	}
	memory := newMemoryAccount(r.options.Memory, r.options.Workers)
	for id, j := range r.jobs {
		if budget, ok := budgets[id]; !ok || budget != j.study.Budget {
			j.cancel()
		}
		if j.ended.Load() {
			delete(r.jobs, id)
		} else {
			memory.add(j.data)
		}
	}
	waiting := map[int]bool{}
	for _, task := range active {
		switch {
		case r.jobs[task.ID] != nil:
		case memory.fits(task.Data):
			memory.add(task.Data)
			r.start(ctx, task, memory.workersFor(task.Data))
		default:
			waiting[task.ID] = true
			if !r.waiting[task.ID] {
				need, _ := memory.need(task.Data)
				r.options.Log.Info().Str("study", task.Name).Int64("needs_mib", need>>20).
					Int64("budget_mib", r.options.Memory>>20).Msg("study waits for memory")
			}
		}
	}
	r.waiting = waiting
	maps.DeleteFunc(r.problems, func(hash string, _ *sharedProblem) bool { return !memory.loaded[hash] })
}

func (r *Runner) start(ctx context.Context, task store.Task, workers int) {
	if r.problems[task.Data.Hash] == nil {
		r.problems[task.Data.Hash] = newSharedProblem(nil)
	}
	j := &job{
		runner: r, study: task.Study, data: task.Data, problem: r.problems[task.Data.Hash], workers: workers,
		log: r.options.Log.With().Str("study", task.Name).Logger(), finished: make(chan struct{}, 1),
		isNew: time.Since(time.Unix(task.Created, 0)) < newStudyAge,
	}
	ctx, j.cancel = context.WithCancel(ctx)
	r.jobs[task.ID] = j
	r.sessions.Add(1)
	go j.run(ctx)
}

// signal leaves a token in a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
