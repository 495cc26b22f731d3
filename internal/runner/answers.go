package runner

import (
	"context"
	"time"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// interimInterval is the least time between interim answers.
const interimInterval = 500 * time.Millisecond

// publish stores interim answers while trials finish, so that readers never have to compute
// one. It also does so in between, to keep the estimate of the time left current.
func (j *job) publish(ctx context.Context) error {
	var outdated <-chan time.Time
	for {
		select {
		case <-j.finished:
		case <-outdated:
		case <-ctx.Done():
			return ctx.Err()
		}
		j.stale.Store(false)
		answer, err := j.saveInterim(ctx, j.session)
		if err != nil {
			j.stale.Store(true)
			if ctx.Err() == nil {
				j.log.Warn().Err(err).Msg("no interim answer")
			}
		}
		outdated = nil
		if answer.SecondsLeft > 1 {
			outdated = time.After(time.Duration(min(answer.SecondsLeft/5, 10) * float64(time.Second)))
		}
		if err := parallel.Delay(ctx, interimInterval); err != nil {
			return err
		}
	}
}

func (j *job) saveInterim(ctx context.Context, session *store.Session) (tuner.Answer, error) {
	answer, err := j.search.Interim(ctx, session.Study)
	if err != nil {
		return answer, err
	}
	return answer, session.SaveInterim(ctx, answer)
}

// saveFinal stores the final answer, and returns errJobDone.
func (j *job) saveFinal(ctx context.Context) error {
	var answer tuner.Answer
	err := j.share.Do(ctx, func() (err error) {
		answer, err = j.search.Answer(ctx, j.session.Study, j.workers)
		return err
	})
	if err != nil {
		return err
	}
	if err := j.session.SaveFinal(ctx, answer); err != nil {
		return err
	}
	j.stale.Store(false)
	j.log.Info().Int("trials", answer.Trials).Int("critical_batch_size", answer.CriticalBatchSize).Msg("study done")
	return errJobDone
}
