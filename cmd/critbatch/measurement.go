package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// measurement holds the flags that run and sweep share.
type measurement struct {
	spec    tuner.Spec
	targets compare.Plan // lists of them, in place of the spec's one
	steps   int          // exactly, if positive
	plan    sweep.Plan
	workers *int
	format
}

func (m *measurement) flags(cmd *cobra.Command, csvUsage string) {
	f := cmd.Flags()
	configFlags(cmd, &m.spec)
	for _, p := range objective.Params()[1:] {
		forbidRange(cmd, flagName(p))
	}
	f.Var(positive(&m.plan.Runs), "runs", "runs to average (default: as many as take a moment)")
	methodFlags(cmd, &m.spec)
	dataFlags(cmd, &m.spec.Options)
	m.workers, m.format = workersFlag(cmd), formatFlags(cmd, csvUsage)
}

// oneValue is a range flag that takes no range.
type oneValue struct{ pflag.Value }

func forbidRange(cmd *cobra.Command, name string) {
	flag := cmd.Flags().Lookup(name)
	flag.Value = oneValue{flag.Value}
}

func (oneValue) Type() string { return "V" }

func (v oneValue) Set(text string) error {
	if strings.Contains(text, ":") {
		return errors.New("give one value; 'critbatch tune' searches a range")
	}
	return v.Value.Set(text)
}

// prepare checks the flags, then reads the data and finds its centroid.
func (m *measurement) prepare(cmd *cobra.Command, paths []string) (sweep.Plan, error) {
	if err := m.spec.Validate(); err != nil {
		return sweep.Plan{}, err
	}
	s, plan := m.spec.WithPreset(), m.plan
	plan.Method, plan.Rule, plan.Seed, plan.Workers = s.Method, s.Rule, s.Seed, *m.workers
	plan.Smallest, plan.Largest = int(s.Batch.Low), int(s.Batch.High)

	for _, name := range s.Schedules() {
		plan.Schedules = append(plan.Schedules, s.Config(name))
	}

	set, err := loadData(cmd, paths, s.Options, plan.Workers)
	if err != nil {
		return sweep.Plan{}, err
	}
	if plan.Problem, err = solveCentroid(cmd, set, plan.Workers); err != nil {
		return sweep.Plan{}, err
	}
	m.targets.Spec = m.spec
	for _, s := range m.targets.Targets() {
		e, err := m.experiment(s, plan.Problem)
		if err != nil {
			return sweep.Plan{}, err
		}
		plan.Epsilons = append(plan.Epsilons, e.Epsilon)
		if e.Method.Start == objective.StartSample && s.Start == "" {
			plan.Method.Start = objective.StartSample
			note(cmd, tuner.FromSample)
		}
	}
	return plan, nil
}

// experiment lets runs of a given length start below the target, where others are refused.
func (m *measurement) experiment(s tuner.Spec, p objective.Problem) (objective.Experiment, error) {
	if e, err := s.Experiment(p); err == nil || m.steps == 0 {
		return e, err
	}
	epsilon, err := s.WithPreset().Target().Loss(p)
	return objective.Experiment{Epsilon: epsilon}, err
}
