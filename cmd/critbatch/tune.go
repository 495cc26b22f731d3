package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func newTuneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune [DATA... | -- COMMAND...]",
		Short: "Search for the cheapest batch size and step schedule",
		Long: `Search for the batch size and step schedule that reach the target in the fewest
gradient evaluations. A search flag takes V to fix a value, or LO:HI to search a range.
Lists of targets, optimizers or samplings make a study of each combination, and one table.

Every trial is stored as it finishes. The same command resumes an interrupted study or
prints a finished one again, and a larger --trials or --time extends it.

COMMAND is your own training program, which prints lines such as "step=100 loss=0.5". In
it, {batch_size}, {alpha} and {seed} stand for those of each run. One runs at a time,
unless --workers is given.`,
		Example: `  critbatch tune covariances.npy
  critbatch tune covariances.npy --schedule constant --alpha 0.5 --batch 16:512
  critbatch tune covariances.npy --gap 0.1,0.01,1e-8 --optimizer rsgd,svrg --plot methods.pdf
  critbatch tune --epsilon 0.35 --batch 8:1024 --alpha 1e-3:1 -- python train.py --lr {alpha} --batch {batch_size} --seed {seed}`,
	}
	var plan compare.Plan
	studyFlags(cmd, &plan)
	programFlags(cmd, &plan.Spec)
	db, workers, out := dbFlag(cmd), workersFlag(cmd), answerFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if plan.Command, err = commandOf(cmd, args); err != nil {
			return err
		}
		specs, err := plan.Specs()
		if err != nil {
			return err
		}
		if plan.IsProgram() {
			return tuneProgram(cmd, specs[0], *db, *workers, out)
		}
		defer limitCores(*workers)()
		set, err := loadData(cmd, args, plan.Options, *workers)
		if err != nil {
			return err
		}
		centroid, err := solveCentroid(cmd, set, *workers)
		if err != nil {
			return err
		}
		if len(specs) > 1 {
			return tuneEach(cmd, specs, centroid, set, *db, *workers, out)
		}
		answer, err := tune(cmd.Context(), runner.Request{Spec: specs[0], Problem: centroid}, set, *db, *workers)
		if err != nil {
			return err
		}
		return out.printAnswer(cmd, answer)
	}
	return cmd
}

// openFor opens the store. It creates none for a study that will be refused.
func openFor(ctx context.Context, request runner.Request, db string) (*store.Store, error) {
	s, err := store.OpenExisting(ctx, db)
	switch {
	case errors.Is(err, store.ErrNotFound):
		err = runner.Check(ctx, nil, request)
	case err == nil:
		err = s.Close()
	}
	if err != nil {
		return nil, err
	}
	return store.Open(ctx, db)
}

func tune(ctx context.Context, request runner.Request, set *dataset.Set, db string, workers int) (tuner.Answer, error) {
	s, err := openFor(ctx, request, db)
	if err != nil {
		return tuner.Answer{}, err
	}
	defer s.Close()
	if set != nil {
		if request.Data, err = s.PutDataset(ctx, set); err != nil {
			return tuner.Answer{}, err
		}
	}
	study, err := runner.Submit(ctx, s, request)
	if err != nil {
		return tuner.Answer{}, err
	}
	if err := runStudy(ctx, s, study, request, workers); errors.Is(err, context.Canceled) {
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

func runStudy(ctx context.Context, s *store.Store, study store.Study, request runner.Request, workers int) error {
	log := newLogger(consoleLog()).Level(zerolog.WarnLevel)
	worker, err := s.Join(ctx, func(err error) { log.Error().Err(err).Msg("the database is failing; will try again") })
	if err != nil {
		return err
	}
	defer worker.Close()
	var showing sync.WaitGroup
	defer showing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	showing.Go(func() { showProgress(ctx, s, study.Name) })
	// Trials that fail together mostly have one cause, and the answer counts them all.
	r := runner.New(worker, runner.Options{Workers: workers, Log: log.Sample(&zerolog.BurstSampler{Burst: 1, Period: time.Minute})})
	r.Allow(map[string]runner.Program{study.Name: request.Program})
	return r.Complete(ctx, study, request.Problem)
}

// showProgress shows how far a study has come, and its answer so far, until ctx ends. It says how
// long a long study will take, in a pipe too, and there again whenever that has doubled.
func showProgress(ctx context.Context, s *store.Store, name string) {
	const fewSeconds = 5
	var announced float64 // the whole study's seconds
	bar := newProgress()
	defer bar.Close()
	for parallel.Sleep(ctx, 100*time.Millisecond) == nil {
		answer, err := s.Brief(ctx, name)
		if err != nil {
			continue
		}
		switch seconds := time.Since(bar.start).Seconds() + answer.SecondsLeft; {
		case answer.SecondsLeft <= fewSeconds:
		case announced == 0:
			bar.Close()
			fmt.Fprintf(os.Stderr, "Study %s will take %s. --time bounds it, and Ctrl-C keeps its answer so far.\n", name, text.About(answer.SecondsLeft))
			if whole, err := s.Answer(ctx, name); err == nil && slices.Contains(whole.Notes, tuner.TightTarget) {
				fmt.Fprintln(os.Stderr, text.AsFlags(tuner.TightTarget))
			}
			announced = seconds
		case seconds > 2*announced && !bar.visible:
			fmt.Fprintf(os.Stderr, "It needs %s more.\n", text.About(answer.SecondsLeft))
			announced = seconds
		}
		bar.Update("tuning", int64(answer.Trials), int64(answer.Budget)+1) // Measuring the answer is one more step.
		words := "tuning"
		if best := answer.Best; best != nil {
			words = fmt.Sprintf("so far: batch size %d, %s gradients", best.BatchSize, text.Figure(best.SFO))
		}
		if answer.SecondsLeft > 0 {
			words += "; " + text.About(answer.SecondsLeft) + " left"
		}
		bar.Describe(words)
	}
}
