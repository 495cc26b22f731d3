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

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// targetFlags set the loss that a run must get below.
func targetFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	f.Var(nonzero(&s.Epsilon), "epsilon", "target: a loss below this")
	f.Var(positive(&s.Gap), "gap", fmt.Sprintf("target: a loss below (1 + gap) times the least (default %g)", objective.DefaultGap))
	f.Var(positive(&s.Excess), "excess", "target: a loss less than this above the least")
}

// targetListFlags are targetFlags that take lists.
func targetListFlags(cmd *cobra.Command, p *compare.Plan) {
	f := cmd.Flags()
	f.Var(numberList{&p.Epsilons, nonzero}, "epsilon", "targets: a loss below each of these, such as 0.5,0.25")
	f.Var(numberList{&p.Gaps, positive[float64]}, "gap", fmt.Sprintf("targets: a loss below (1 + gap) times the least (default %g)", objective.DefaultGap))
	f.Var(numberList{&p.Excesses, positive[float64]}, "excess", "targets: a loss less than this above the least")
}

// configFlags set the stop rule, and fix or give a range to each parameter.
func configFlags(cmd *cobra.Command, s *tuner.Spec) {
	f := cmd.Flags()
	choiceFlag(cmd, &s.Stop, "stop", "what counts as reaching the target", objective.StopBudget, objective.StopFirstHit)
	f.Var(positive(&s.Confidence), "confidence", fmt.Sprintf("budget: the share of runs that must end below the target (default %g)", objective.DefaultConfidence))
	f.Float64Var(&s.StepCost, "step-cost", 0, "a step's fixed overhead, in gradient evaluations")
	choiceFlag(cmd, &s.Optimizer, "optimizer", "the update rule", objective.Optimizers()...)
	f.StringSliceVar(&s.Schedule, "schedule", nil, "step schedules, from "+strings.Join(objective.Schedules(), ", "))
	complete(cmd, "schedule", objective.Schedules()...)
	for _, p := range objective.Params() {
		f.Var(s.Range(p), flagName(p), p.Usage)
	}
}

func flagName(p objective.Param) string { return strings.TrimPrefix(text.Flag(tuner.Key(p)), "--") }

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

// studyFlags are all the flags of a study's specification. Lists in them make a comparison.
func studyFlags(cmd *cobra.Command, p *compare.Plan) {
	f, s := cmd.Flags(), &p.Spec
	f.StringVar(&s.Name, "study", "", "the study's name (default: made from DATA and the flags)")
	f.Var(positive(&s.Trials), "trials", "number of trials (default: from the search space)")
	f.Var(&s.Time, "time", "end the study with its best answer so far after this long, such as 90s or 2h")
	targetListFlags(cmd, p)
	configFlags(cmd, s)
	methodFlags(cmd, s)
	f.Lookup("optimizer").Value, f.Lookup("sampling").Value = nameList{&p.Optimizers}, nameList{&p.Samplings}
	f.Var(positive(&s.Within), "within", fmt.Sprintf("end a compared method early if it cannot come within so many times the leader's cost (default %d)", compare.DefaultWithin))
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

// fromEnvironment reads CRITBATCH_NAME for each named flag that is not given.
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

// numberValue is a flag that refuses 0, which the library would read as "not given".
type numberValue[T int | float64] struct {
	value  *T
	signed bool
}

func positive[T int | float64](value *T) pflag.Value { return numberValue[T]{value, false} }

func nonzero(value *float64) pflag.Value { return numberValue[float64]{value, true} }

func (n numberValue[T]) String() string { return fmt.Sprint(*n.value) }

func (n numberValue[T]) Type() string { return strings.TrimSuffix(fmt.Sprintf("%T", *n.value), "64") }

func (n numberValue[T]) Set(text string) error {
	number, err := strconv.ParseFloat(text, 64)
	switch bad := err != nil || math.IsNaN(number) || math.IsInf(number, 0) || number == 0; {
	case bad && n.signed:
		return errors.New("give a number other than 0")
	case bad || number < 0 && !n.signed:
		return errors.New("give a positive number")
	case float64(T(number)) != number:
		return errors.New("give a whole number, and not a huge one")
	}
	*n.value = T(number)
	return nil
}

// numberList is a flag for numbers, separated by commas, each of which is read by item.
type numberList struct {
	values *[]float64
	item   func(*float64) pflag.Value
}

func (numberList) Type() string { return "floats" }

func (l numberList) String() string { return strings.Trim(fmt.Sprint(*l.values), "[]") }

func (l numberList) Set(text string) error {
	for word := range strings.SplitSeq(text, ",") {
		var value float64
		if err := l.item(&value).Set(strings.TrimSpace(word)); err != nil {
			return err
		}
		*l.values = append(*l.values, value)
	}
	return nil
}

// nameList is a flag for names, separated by commas. The library checks them.
type nameList struct{ values *[]string }

func (nameList) Type() string { return "strings" }

func (l nameList) String() string { return strings.Join(*l.values, ",") }

func (l nameList) Set(text string) error {
	*l.values = append(*l.values, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
	return nil
}
