// Search measures how good the tuner's answers are, against a dense grid search
// and against Optuna's TPE. It counts gradient evaluations and not time, so its
// results are the same on any machine. docs/search.md has the method and results.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

type options struct {
	spec              tuner.Spec
	seeds             int
	runs              int
	frontier, verbose bool
	cache             string
	optuna            optuna
}

func main() {
	var o options
	flag.IntVar(&o.seeds, "seeds", 20, "number of studies")
	flag.IntVar(&o.runs, "runs", 4096, "runs behind each true figure")
	flag.BoolVar(&o.frontier, "frontier", true, "judge every cell, and not only the best")
	flag.BoolVar(&o.verbose, "v", false, "list the frontier points that miss")
	flag.StringVar(&o.cache, "cache", "", "a file that keeps the grid's results for this data and these flags")
	flag.StringVar(&o.spec.Stop, "stop", "", "stop rule")
	flag.StringVar(&o.spec.Optimizer, "optimizer", "", "optimiser")
	flag.IntVar(&o.spec.Trials, "trials", 0, "trials of each study")
	flag.Float64Var(&o.spec.Gap, "gap", 0, "relative target")
	flag.Float64Var(&o.spec.Epsilon, "epsilon", 0, "absolute target")
	flag.Var(&o.spec.Batch, "batch", "batch sizes")
	flag.Var(&o.spec.Alpha, "alpha", "first step size")
	flag.Func("schedule", "schedules, with commas", func(list string) error {
		o.spec.Schedule = strings.Split(list, ",")
		return nil
	})
	flag.StringVar(&o.spec.Sampler, "sampler", "", "goptuna's tpe or random in place of ours")
	flag.BoolVar(&o.spec.DropInvalid, "drop-invalid", false, "leave out invalid matrices")
	flag.StringVar(&o.optuna.python, "python", "", "a Python that has Optuna, to compare with its TPE under -stop first-hit")
	flag.IntVar(&o.optuna.trials, "optuna-trials", 400, "trials of each Optuna study")
	flag.IntVar(&o.optuna.runs, "optuna-runs", 256, "runs of each Optuna trial that is not pruned")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: go run ./bench/search [flags] [DATA | centred | clusters | heavy-tails | outliers]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(context.Background(), flag.Arg(0), o); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func load(ctx context.Context, path string, o dataset.Options) (*objective.Centroid, error) {
	if draw := sets[path]; draw != nil {
		return objective.NewCentroid(ctx, synthetic, drawSet(draw), objective.SolveOptions{})
	}
	set, err := dataset.Load(ctx, path, o, nil)
	if err != nil {
		return nil, err
	}
	return objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{})
}

func run(ctx context.Context, path string, o options) error {
	problem, err := load(ctx, path, o.spec.Options)
	if err != nil {
		return err
	}
	experiment, err := o.spec.Experiment(problem)
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d points, f* %.6g, epsilon %.6g\n", path, problem.Len(), problem.MinLoss(), experiment.Epsilon)

	studies := make([]study, o.seeds)
	for seed := range studies {
		o.spec.Seed = uint64(seed)
		if studies[seed], err = tune(ctx, problem, o.spec); err != nil {
			return err
		}
	}
	t := truth{stats.NewMeter(experiment, o.spec.Rule, 0), o.runs}
	cells, err := t.bestKnown(ctx, studies, o)
	if err != nil {
		return err
	}
	least := reportQuality(ctx, t, studies, cells, o)

	ours, calls := make([]progress, len(studies)), int64(0)
	for i, s := range studies {
		ours[i], calls = s.progress, calls+s.calls
	}
	if o.optuna.python == "" || t.ByShare() {
		fmt.Printf("gradient evaluations of a study's trials: %.1f million\n", float64(calls)/float64(len(studies))/1e6)
		return nil
	}
	costs := map[objective.Config]float64{}
	cost := func(c objective.Config) float64 {
		if _, known := costs[c]; !known {
			costs[c] = t.cost(ctx, c, 2*least)
		}
		return costs[c]
	}
	reportEffort("critbatch, frontier included", cost, least, ours)
	for _, o.optuna.pruner = range []string{"halving", "median", "wilcoxon"} {
		theirs := make([]progress, o.seeds)
		for seed := range theirs {
			if theirs[seed], err = o.optuna.tune(ctx, experiment, seed, studies[0].answer.PredictedSFO); err != nil {
				return err
			}
		}
		reportEffort(fmt.Sprintf("Optuna's TPE, %d runs a trial, %s pruner", o.optuna.runs, o.optuna.pruner), cost, least, theirs)
	}
	return nil
}
