package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/c-bata/goptuna"
	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

const (
	// tendInterval is how often a job looks for abandoned trials, and the least
	// time between interim answers.
	tendInterval = 500 * time.Millisecond
	// endInterval is how often it looks whether other processes have finished the last trials.
	endInterval = 100 * time.Millisecond
)

// errComplete ends a job's other tasks once its answer is stored.
var errComplete = errors.New("the study is complete")

// A job is this process's work on one study.
type job struct {
	*Runner
	ctx    context.Context
	cancel context.CancelFunc
	ended  atomic.Bool
	log    zerolog.Logger
	worker *store.Worker
	study  store.Study
	share  share

	// Set by work.
	session  *store.Session
	search   *tuner.Search
	tasks    *errgroup.Group
	finished chan struct{} // signals that a trial has ended
	fresh    atomic.Bool   // a trial has finished since the last interim answer
	ours     atomic.Int64  // trials that this job has finished
}

func newJob(ctx context.Context, r *Runner, worker *store.Worker, study store.Study) *job {
	j := &job{
		Runner: r, worker: worker, study: study, finished: make(chan struct{}, 1),
		log: r.log.With().Str("study", study.Name).Logger(),
	}
	j.ctx, j.cancel = context.WithCancel(ctx)
	return j
}

func (j *job) run() {
	defer j.Wake()
	defer j.ended.Store(true)
	defer j.cancel()
	err := j.guard(j.work)
	if !errors.Is(err, errComplete) && j.ctx.Err() == nil {
		j.log.Error().Err(err).Msg("study failed")
		_ = j.worker.Fail(j.ctx, j.study, err) // It gives up only when the job is cancelled.
	}
}

// work returns errComplete, or why the study cannot go on.
func (j *job) work() (err error) {
	var ctx context.Context
	j.tasks, ctx = errgroup.WithContext(j.ctx)
	if j.session, err = j.worker.Open(ctx, j.study); err != nil {
		return err
	}
	defer func() {
		if err := j.session.Close(); err != nil {
			j.log.Warn().Err(err).Msg("could not hand back unfinished trials; they will be taken over")
		}
	}()
	problem, err := j.solve(ctx, &j.share, j.session.Spec.Data, j.session.Dataset)
	if err != nil {
		return err
	}
	if j.search, err = tuner.New(problem, j.session.Spec); err != nil {
		return err
	}
	j.session.Study.Sampler, j.session.Study.Pruner = j.search.Sampler(), j.search.Pruner()
	j.log.Info().Int("finished", j.study.Finished).Int("budget", j.study.Budget).Msg("study running")

	for _, task := range []func(context.Context) error{j.adopt, j.dispatch} {
		j.tasks.Go(func() error { return j.guard(func() error { return task(ctx) }) })
	}
	if err = j.tasks.Wait(); j.ctx.Err() != nil && j.fresh.Load() {
		j.publishParting()
	}
	return err
}

// dispatch starts the trials, waits for the last to finish, here or elsewhere,
// and concludes.
func (j *job) dispatch(ctx context.Context) error {
	stopInterims := j.startInterims(ctx)
	defer stopInterims()
	for {
		if err := j.startTrials(ctx); err != nil {
			return err
		}
		if exhausted, err := j.session.Exhausted(ctx); err != nil {
			return err
		} else if exhausted {
			stopInterims() // The final answer needs their core.
			return j.conclude(ctx)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-j.finished:
		case <-time.After(endInterval):
		}
	}
}

// startTrials starts a trial whenever the study is given a core, until none is left to start.
func (j *job) startTrials(ctx context.Context) error {
	request := j.cores.request(&j.share, true)
	defer request.withdraw()
	for {
		release, err := request.next(ctx)
		if err != nil {
			return err
		}
		trial, ok, err := j.session.Claim(ctx)
		if !ok {
			release()
			return err
		}
		j.start(ctx, trial, release)
	}
}

// adopt reruns abandoned trials. They do not queue for a core, because every
// core may be held by a later trial that waits for their results.
func (j *job) adopt(ctx context.Context) error {
	for {
		trials, err := j.session.Adopt(ctx)
		if err != nil {
			return err
		}
		for _, trial := range trials {
			number, _ := trial.Number()
			j.log.Info().Int("trial", number).Msg("running an interrupted trial again")
			j.start(ctx, trial, func() {})
		}
		if err := sleep(ctx, tendInterval); err != nil {
			return err
		}
	}
}

// start runs a trial in the background, and then gives back its core.
func (j *job) start(ctx context.Context, trial goptuna.Trial, release func()) {
	j.tasks.Go(func() error {
		defer signal(j.finished)
		defer release()
		return j.try(ctx, trial)
	})
}

// try runs one trial and stores it.
func (j *job) try(ctx context.Context, trial goptuna.Trial) error {
	var value float64
	outcome := j.guard(func() (err error) {
		value, err = j.search.Objective(trial)
		return err
	})
	if ctx.Err() != nil {
		return ctx.Err() // Whatever an interrupted trial returned is no result.
	}
	frozen, err := j.session.Finish(ctx, trial, value, outcome)
	switch {
	case errors.Is(err, store.ErrLost):
		j.log.Debug().Err(err).Int("trial", frozen.Number).Msg("trial dropped")
	case err != nil:
		return err
	default:
		result := tuner.TrialOf(frozen)
		if result.State == tuner.Failed {
			j.log.Warn().Int("trial", result.Number).Str("reason", result.Reason).Msg("trial failed")
		}
		j.observer.Finished(j.study.Name, result)
		j.ours.Add(1)
		j.fresh.Store(true)
	}
	return nil
}

// guard turns a panic in f into an error.
func (j *job) guard(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			summary, _, _ := strings.Cut(fmt.Sprint(cause), "\n")
			err = errors.New("panic: " + summary)
			j.log.Error().Str("cause", fmt.Sprint(cause)).Bytes("stack", debug.Stack()).Msg("recovered from a panic")
		}
	}()
	return f()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// signal leaves a token in a channel of capacity one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
