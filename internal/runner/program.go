package runner

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/program"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// A Program is a command that this process's own user has given, on the command line or in
// a config file. A runner runs no other: the command in the store is only a record, and a
// study that has one waits for a process that was given the same.
type Program struct {
	Spec    tuner.Spec
	Dir     string // empty for the working directory
	Workers int    // how many runs at once, or zero for one
}

// Request returns the request for the program's study.
func (p Program) Request() (r Request, err error) {
	r.Spec, r.Program = p.Spec, p
	r.Data.Name, r.Spec.Script, err = program.Identify(p.Spec.Command, p.Dir)
	return r, err
}

// programs holds a runner's, by their studies' names.
type programs struct {
	mu     sync.Mutex
	byName map[string]Program
}

// Allow replaces the programs that the runner may run, by their studies' names.
func (r *Runner) Allow(byName map[string]Program) {
	r.programs.mu.Lock()
	defer r.programs.mu.Unlock()
	r.programs.byName = byName
	r.Wake()
}

// runnable returns the tasks that have data or an allowed program.
func (p *programs) runnable(tasks []store.Task) []store.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(t store.Task) bool { return t.Data.Hash == "" && !p.named(t.Name).Spec.IsProgram() })
}

func (p *programs) named(study string) Program {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.byName[study]
}

// search returns that of a stored study. Of the stored spec, only numbers and the names of
// schedules reach the command.
func (p Program) search(stored tuner.Spec) (*tuner.Search, error) {
	own := stored
	own.Command = p.Spec.Command
	if err := store.CheckSame(stored, own); err != nil {
		return nil, err
	}
	train := func(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
		run := program.Run{Command: own.Fill(c, seed), Dir: p.Dir, Timeout: time.Duration(p.Spec.Timeout)}
		return parallel.Wait(ctx, func() error { return run.Follow(ctx, report) })
	}
	return tuner.NewFrugal(objective.Loop{Train: train, Epsilon: own.Epsilon}, own)
}

func (j *job) searchProgram(context.Context) (err error) {
	p := j.runner.programs.named(j.study.Name)
	if !p.Spec.IsProgram() {
		return errJobDone // It has just left the config.
	}
	j.workers = min(max(p.Workers, 1), maxWorkers)
	j.slots = semaphore.NewWeighted(int64(j.workers))
	j.search, err = p.search(j.session.Spec)
	return err
}

// acquireSlot waits until fewer of the program's runs are in progress than it has workers.
// Interrupted trials are all started at once, and together they could exhaust a device.
func (j *job) acquireSlot(ctx context.Context) (done func(), err error) {
	if j.slots == nil {
		return func() {}, nil
	}
	return func() { j.slots.Release(1) }, parallel.Wait(ctx, func() error { return j.slots.Acquire(ctx, 1) })
}
