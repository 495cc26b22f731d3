package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// targetFlags set the loss that a run must get below.
func targetFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	f.Var(positive(&s.Epsilon), "epsilon", "target: a loss below this")
	f.Var(positive(&s.Gap), "gap", fmt.Sprintf("target: a loss below (1 + gap) times the least (default %g)", objective.DefaultGap))
}

// configFlags fix, or give a range to, the batch size and the schedule.
func configFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	f.Var(&s.Batch, "batch", "batch size")
	f.StringSliceVar(&s.Schedule, "schedule", nil, "step schedules, from "+strings.Join(objective.Schedules(), ", "))
	complete(cmd, "schedule", objective.Schedules()...)
	f.Var(&s.Alpha, "alpha", "first step size; 0.5 is Karcher's step")
	f.Var(&s.Gamma, "gamma", "diminishing2: factor of each decay")
	f.Var(&s.Period, "period", "diminishing2: steps between decays")
	f.Var(&s.Decays, "decays", "diminishing2: number of decays")
	f.Var(&s.Power, "power", "inverse: exponent, above 0.5 and at most 1")
}

// methodFlags choose the variant of Riemannian SGD, and its seed.
func methodFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	choiceFlag(cmd, &s.Sampling, "sampling", "how batches are drawn", objective.SamplingIID, objective.SamplingShuffle, objective.SamplingSequential)
	choiceFlag(cmd, &s.Gradient, "gradient", "how a batch's gradients are joined", objective.GradientMean, objective.GradientSum)
	choiceFlag(cmd, &s.Retraction, "retraction", "how a step is taken", objective.RetractionExp, objective.RetractionSecondOrder)
	choiceFlag(cmd, &s.Start, "start", "where runs start", objective.StartIdentity, objective.StartSample)
	f.Var(positive(&s.MaxSteps), "max-steps", "steps after which a run gives up")
	f.StringVar(&s.Preset, "preset", "", "paper: the protocol of Sakai and Iiduka's program, for the flags that are not given")
	complete(cmd, "preset", tuner.PresetPaper)
	f.Uint64Var(&s.Seed, "seed", 0, "seed of all random choices")
}

// studyFlags are all the flags of a study's specification.
func studyFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	f.StringVar(&s.Name, "study", "", "the study's name (default: made from DATA and the flags)")
	f.Var(positive(&s.Trials), "trials", "number of trials (default: from the search space)")
	targetFlags(cmd, s)
	configFlags(cmd, s)
	methodFlags(cmd, s)
	choiceFlag(cmd, &s.Sampler, "sampler", "how trials are chosen", tuner.Samplers()...)
	dataFlags(cmd, &s.Options)
}

func jsonFlag(cmd *cobra.Command) *bool { return cmd.Flags().Bool("json", false, "print JSON") }

func workersFlag(cmd *cobra.Command) *int {
	workers := runtime.GOMAXPROCS(0)
	cmd.Flags().Var(positive(&workers), "workers", "cores to use")
	fromEnvironment(cmd, "workers")
	return &workers
}

func dbFlag(cmd *cobra.Command) *string {
	db := cmd.Flags().String("db", "critbatch.db", "the store: a SQLite file or a postgres:// URL")
	fromEnvironment(cmd, "db")
	return db
}

// choiceFlag adds a flag whose first choice is the default. The library checks the value.
func choiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	cmd.Flags().StringVar(value, name, "", fmt.Sprintf("%s: %s (default), %s", usage, choices[0], strings.Join(choices[1:], ", ")))
	complete(cmd, name, choices...)
}

func complete(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

const variableAnnotation = "variable"

// fromEnvironment lets CRITBATCH_NAME stand in for each named flag that is not given.
func fromEnvironment(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag, variable := cmd.Flags().Lookup(name), "CRITBATCH_"+strings.ToUpper(name)
		flag.Usage += " [$" + variable + "]"
		flag.Annotations = map[string][]string{variableAnnotation: {variable}}
	}
}

func flagsFromEnvironment(cmd *cobra.Command) (err error) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		for _, variable := range flag.Annotations[variableAnnotation] {
			if value := os.Getenv(variable); value != "" && !flag.Changed {
				if bad := flag.Value.Set(value); bad != nil {
					err = fmt.Errorf("%s: %w", variable, bad)
				}
			}
		}
	})
	return err
}

// positiveValue is a flag that refuses 0, which the library would read as "not given".
type positiveValue[T int | float64] struct{ value *T }

func positive[T int | float64](value *T) pflag.Value { return positiveValue[T]{value} }

func (p positiveValue[T]) String() string { return fmt.Sprint(*p.value) }

func (p positiveValue[T]) Type() string { return strings.TrimSuffix(fmt.Sprintf("%T", *p.value), "64") }

func (p positiveValue[T]) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !(number > 0) || math.IsInf(number, 0) {
		return errors.New("give a positive number")
	}
	if float64(T(number)) != number {
		return errors.New("give a whole number, and not a huge one")
	}
	*p.value = T(number)
	return nil
}
