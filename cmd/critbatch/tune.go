package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [DATA]",
		Short: "Search for the cheapest batch size and step schedule",
		Long: `Search for the batch size and step schedule that reach the target in the fewest
gradient evaluations. A search flag takes V to fix a value, or LO:HI to search a range.

Every trial is stored as it finishes. The same command resumes an interrupted study or
prints a finished one again, and a larger --trials extends it.`,
		Example: `  critbatch tune covariances.npy
  critbatch tune covariances.npy --schedule constant --alpha 0.5 --batch 16:512`,
		Args: dataArgs,
	}
	var spec tuner.Spec
	studyFlags(cmd, &spec)
	db, workers, asJSON := dbFlag(cmd), workersFlag(cmd), jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		plan, err := planStudy(cmd, spec, args, *workers)
		if err != nil {
			return err
		}
		answer, err := tune(cmd.Context(), plan, *db, *workers)
		if err != nil {
			return err
		}
		return printAnswer(cmd, answer, *asJSON)
	}
	return cmd
}

func planStudy(cmd *cobra.Command, spec tuner.Spec, paths []string, workers int) (runner.Plan, error) {
	if err := spec.Validate(); err != nil {
		return runner.Plan{}, err
	}
	set, err := loadData(cmd, paths, spec.Options, workers)
	if err != nil {
		return runner.Plan{}, err
	}
	centroid, err := solveCentroid(cmd, set, workers)
	if err != nil {
		return runner.Plan{}, err
	}
	return runner.NewPlan(spec, set, centroid)
}

func tune(ctx context.Context, plan runner.Plan, db string, workers int) (tuner.Answer, error) {
	s, err := store.Open(ctx, db)
	if err != nil {
		return tuner.Answer{}, err
	}
	defer s.Close()
	bar := &tuneProgress{progress: newProgress(), store: s}
	defer bar.Close()
	r := runner.New(s, runner.Options{Workers: workers, Log: newLogger().Level(zerolog.WarnLevel), Observer: bar})
	study, err := r.Submit(ctx, plan)
	if err != nil {
		return tuner.Answer{}, err
	}
	if err := r.Complete(ctx, study); errors.Is(err, context.Canceled) {
		return tuner.Answer{}, fmt.Errorf("interrupted: the finished trials of study %s are kept, and the same command resumes it", study.Name)
	} else if err != nil {
		return tuner.Answer{}, err
	}
	answer, err := s.Answer(ctx, study.Name)
	if answer.State == store.Cancelled {
		err = fmt.Errorf("study %s was cancelled: the same command resumes it", study.Name)
	}
	return answer, err
}

// tuneProgress shows how far a study has come, and its answer so far.
type tuneProgress struct {
	runner.Unobserved
	*progress
	store            *store.Store
	finished, budget atomic.Int64
}

func (p *tuneProgress) Finished(string, tuner.Trial) { p.show(p.finished.Add(1)) }

func (p *tuneProgress) Polled(ctx context.Context, studies []store.Study) {
	if !p.visible || len(studies) == 0 {
		return
	}
	p.finished.Store(int64(studies[0].Finished))
	p.budget.Store(int64(studies[0].Budget))
	p.show(p.finished.Load())
	if answer, err := p.store.Answer(ctx, studies[0].Name); err == nil && answer.Best != nil {
		p.Describe(fmt.Sprintf("so far: batch size %d, %s gradients", answer.CriticalBatchSize, tuner.Figure(answer.Best.SFO)))
	}
}

// show counts measuring the answer as one more step.
func (p *tuneProgress) show(finished int64) { p.Update("tuning", finished, p.budget.Load()+1) }
