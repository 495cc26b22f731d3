package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/program"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// A job that is cancelled leaves the store within the sum of these.
const (
	unwindTimeout = 500 * time.Millisecond // for its trials to end; what they return later is dropped
	closeTimeout  = time.Second            // to store the last answer and hand back the trials
)

// errJobDone ends a job that has nothing left to do: its study is done, or has changed.
var errJobDone = errors.New("the job is done")

// A job is this process's work on one study.
type job struct {
	runner  *Runner
	study   store.Study
	data    store.Shape
	isNew   bool
	problem *sharedProblem
	log     zerolog.Logger
	cancel  context.CancelFunc

	ended      atomic.Bool
	unrecorded atomic.Pointer[error] // a failure that could not be stored
	stale      atomic.Bool           // the stored answer may lack finished trials; implies that search is set
	finished   chan struct{}         // signals that a trial has been stored

	share   *parallel.Share
	session *store.Session
	search  *tuner.Search
	workers int
	slots   *semaphore.Weighted // limits a program's concurrent runs
}

func (j *job) isProgram() bool { return j.data.Hash == "" }

func (j *job) run(ctx context.Context) {
	defer j.runner.Wake()
	defer j.ended.Store(true)
	defer j.cancel()
	unwound := make(chan struct{})
	j.holdSession(ctx, unwound)
	j.runner.sessions.Done()
	<-unwound // Until then, the job's memory is in use.
	if j.unrecorded.Load() != nil {
		_ = parallel.Sleep(ctx, time.Second) // The next job would fail as fast.
	}
}

// holdSession keeps a session open for as long as there is work. It closes unwound when the
// work's goroutines have ended, which may be after it returns.
func (j *job) holdSession(ctx context.Context, unwound chan struct{}) {
	tasks, working := errgroup.WithContext(ctx)
	j.share, working = j.runner.scheduler.NewShare(working, j.isNew)
	var err error
	if j.session, err = j.runner.worker.Open(working, j.study); err != nil {
		close(unwound)
		if !errors.Is(err, store.ErrNotFound) {
			j.fail(ctx, err)
		}
		return
	}
	j.spawn(tasks, func() error { return j.work(working, tasks) })
	go func() {
		_ = tasks.Wait() // The context's cause is the same.
		close(unwound)
	}()
	<-working.Done()
	timeout := unwindTimeout
	if j.isProgram() {
		timeout += program.Grace // Its processes must be gone before this one exits.
	}
	select {
	case <-unwound:
	case <-time.After(timeout):
	}
	j.fail(ctx, context.Cause(working))
	j.closeSession(context.WithoutCancel(ctx))
}

// spawn runs f in the background. An error or a panic ends the job.
func (j *job) spawn(tasks *errgroup.Group, f func() error) {
	tasks.Go(func() error { return j.catchPanic(f) })
}

// work returns errJobDone, or why the study cannot go on.
func (j *job) work(ctx context.Context, tasks *errgroup.Group) error {
	if err := j.prepare(ctx); err != nil {
		return err
	}
	j.log.Info().Int("finished", j.study.Finished).Int("budget", j.study.Budget).Msg("study running")
	j.stale.Store(j.study.Finished > 0)
	j.spawn(tasks, func() error { return j.adopt(ctx, tasks) })
	j.spawn(tasks, func() error { return j.publish(ctx) })
	if err := j.runTrials(ctx); err != nil {
		return err
	}
	return j.saveFinal(ctx)
}

// prepare builds the search, and stores what the submission could not know.
func (j *job) prepare(ctx context.Context) error {
	build := j.searchCentroid
	if j.isProgram() {
		build = j.searchProgram
	}
	if err := build(ctx); err != nil {
		return err
	}
	j.session.Study.Sampler, j.session.Study.Pruner = j.search.Sampler(), j.search.Pruner()
	if current, err := j.session.Start(ctx, j.search.Initial()); !current {
		return cmp.Or(err, errJobDone)
	}
	return nil
}

func (j *job) searchCentroid(ctx context.Context) error {
	problem, err := j.problem.get(ctx, func() (problem objective.Solved, err error) {
		err = j.share.Do(ctx, func() error {
			set, err := j.runner.worker.Dataset(ctx, j.data.Hash)
			if err == nil {
				problem, err = solveCentroid(ctx, set, j.runner.options.Workers)
			}
			return err
		})
		return problem, err
	})
	if err != nil {
		return err
	}
	earlier, err := j.runner.worker.Predecessors(ctx, j.session.Spec)
	if err != nil {
		return err
	}
	return j.share.Do(ctx, func() (err error) {
		j.search, _, err = newSearch(problem, j.session.Spec, earlier...)
		return err
	})
}

// fail records why the study cannot go on, if that is what cause says.
func (j *job) fail(ctx context.Context, cause error) {
	if ctx.Err() != nil || errors.Is(cause, errJobDone) {
		return
	}
	if err := j.runner.worker.Fail(ctx, j.study, cause); err == nil {
		j.log.Error().Err(cause).Msg("study failed")
	} else if ctx.Err() == nil {
		j.unrecorded.Store(&cause)
	}
}

// closeSession stores an answer from every finished trial, and closes the session.
func (j *job) closeSession(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	if j.stale.Load() {
		session, err := j.runner.worker.Open(ctx, j.study) // The job's own has ended with its context.
		if err == nil {
			err = j.catchPanic(func() error {
				_, err := j.saveInterim(ctx, session)
				return err
			})
		}
		j.log.Debug().Err(err).Msg("last interim answer")
	}
	if err := j.session.Close(ctx); err != nil && j.unrecorded.Load() == nil {
		j.log.Warn().Err(err).Msg("could not hand back unfinished trials; they will be taken over")
	}
}

// catchPanic turns a panic in f into an error.
func (j *job) catchPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			summary, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
			err = errors.New("panic: " + summary)
			j.log.Error().Str("cause", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("recovered from a panic")
		}
	}()
	return f()
}
