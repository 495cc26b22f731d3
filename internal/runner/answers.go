package runner

import (
	"context"
	"time"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// interimRest is the pause after an interim answer, in multiples of its cost.
// A process that runs one in n of a study's trials pauses n times as long.
const interimRest = 20

// startInterims runs publish in the background. stop returns once that has ended.
func (j *job) startInterims(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	j.tasks.Go(func() error {
		defer close(ended)
		return j.guard(func() error { j.publish(ctx); return nil })
	})
	return func() { cancel(); <-ended }
}

// publish stores interim answers until ctx ends, so that readers never have to compute one.
func (j *job) publish(ctx context.Context) {
	for rest := time.Duration(0); sleep(ctx, max(tendInterval, rest)) == nil; {
		if rest = 0; !j.fresh.Swap(false) {
			continue
		}
		trials, cost, err := j.interim(ctx, j.session)
		if ctx.Err() != nil {
			j.fresh.Store(true)
		} else if err != nil {
			j.log.Warn().Err(err).Msg("no interim answer")
		}
		processes := max(float64(trials-j.study.Finished)/float64(j.ours.Load()), 1)
		rest = time.Duration(interimRest * processes * float64(cost))
		j.Wake()
	}
}

// publishParting tries to leave an answer that takes in every finished trial.
// The job's own session has ended with its context.
func (j *job) publishParting() {
	ctx, cancel := context.WithTimeout(context.Background(), j.parting)
	defer cancel()
	if now, err := j.store.Study(ctx, j.study.Name); err != nil || now.State == store.Done || now.Budget != j.study.Budget {
		return // It would not be stored.
	}
	session, err := j.worker.Open(ctx, j.study)
	if err == nil {
		_, _, err = j.interim(ctx, session)
	}
	j.log.Debug().Err(err).Msg("parting answer")
}

func (j *job) interim(ctx context.Context, session *store.Session) (trials int, cost time.Duration, err error) {
	var answer tuner.Answer
	err = j.cores.withOne(ctx, &j.share, func() (err error) {
		start := time.Now()
		answer, err = j.search.Interim(ctx, session.Study)
		cost = time.Since(start)
		return err
	})
	if err != nil {
		return 0, cost, err
	}
	return answer.Trials, cost, session.SaveInterim(ctx, answer)
}

// conclude stores the final answer, and returns errComplete.
func (j *job) conclude(ctx context.Context) error {
	var answer tuner.Answer
	err := j.cores.withIdle(ctx, &j.share, func(cores int) (err error) {
		answer, err = j.search.Answer(ctx, j.session.Study, cores)
		return err
	})
	if err != nil {
		return err
	}
	if err := j.session.SaveFinal(ctx, answer); err != nil {
		return err
	}
	j.log.Info().Int("trials", answer.Trials).Int("critical_batch_size", answer.CriticalBatchSize).Msg("study done")
	return errComplete
}
