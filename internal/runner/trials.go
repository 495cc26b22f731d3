package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/c-bata/goptuna"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

const (
	// adoptInterval is how often a job looks for abandoned trials.
	adoptInterval = 500 * time.Millisecond
	// endInterval is how often it looks whether the last trials have finished elsewhere.
	endInterval = 100 * time.Millisecond
)

// runTrials returns once every trial of the budget has finished, here or elsewhere,
// or the search needs no more.
func (j *job) runTrials(ctx context.Context) error {
	return j.share.Do(ctx, func() error {
		for {
			if err := parallel.For(ctx, j.workers, j.workers, func(int) error { return j.claimAll(ctx) }); err != nil {
				return err
			}
			if exhausted, err := j.session.Exhausted(ctx); exhausted || j.search.Finished() || err != nil {
				return err
			}
			if err := parallel.Sleep(ctx, endInterval); err != nil {
				return err
			}
		}
	})
}

// claimAll runs one trial after another, until none is left to start.
func (j *job) claimAll(ctx context.Context) error {
	for parallel.Yield(ctx) == nil && !j.search.Finished() {
		trial, ok, err := j.session.Claim(ctx)
		if !ok {
			return err
		}
		if err := j.runTrial(ctx, trial); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// adopt reruns abandoned trials. Each gets a goroutine of its own, because all of
// those of runTrials may be waiting for its result.
func (j *job) adopt(ctx context.Context, tasks *errgroup.Group) error {
	for {
		if same, err := j.session.TimeLimitUnchanged(ctx); !same {
			return cmp.Or(err, errJobDone) // The next job has the new limit.
		}
		trials, err := j.session.Adopt(ctx)
		if err != nil {
			return err
		}
		for _, trial := range trials {
			number, _ := trial.Number()
			j.log.Info().Int("trial", number).Msg("running an interrupted trial again")
			j.spawn(tasks, func() error { return j.share.Do(ctx, func() error { return j.runTrial(ctx, trial) }) })
		}
		if err := parallel.Delay(ctx, adoptInterval); err != nil {
			return err
		}
	}
}

// runTrial runs one trial and stores it.
func (j *job) runTrial(ctx context.Context, trial goptuna.Trial) error {
	done, err := j.acquireSlot(ctx)
	if err != nil {
		return err
	}
	defer done()
	var value float64
	outcome := j.catchPanic(func() (err error) {
		value, err = j.search.Objective(trial)
		return err
	})
	if ctx.Err() != nil || errors.Is(outcome, tuner.ErrFinished) {
		return ctx.Err() // Whatever an interrupted trial returned is no result.
	}
	frozen, err := j.session.Finish(ctx, trial, value, outcome)
	j.stale.Store(true) // Even after an error, the commit may have gone through.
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
		j.runner.options.OnTrial(j.study.Name, result)
		signal(j.finished)
	}
	if errors.Is(outcome, tuner.ErrNoRunWorks) {
		return outcome
	}
	return nil
}
