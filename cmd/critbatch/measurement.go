package main

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// measurement holds the flags that run and sweep share.
type measurement struct {
	spec           tuner.Spec
	epsilons, gaps []float64 // several targets, in place of the spec's one
	plan           sweep.Plan
	workers        *int
	asJSON         *bool
}

func (m *measurement) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	configFlags(cmd, &m.spec)
	forbidRanges(cmd, "alpha", "gamma", "period", "decays", "power")
	f.Var(positive(&m.plan.Runs), "runs", "runs to average (default: as many as take a moment)")
	methodFlags(cmd, &m.spec)
	dataFlags(cmd, &m.spec.Options)
	m.workers, m.asJSON = workersFlag(cmd), jsonFlag(cmd)
}

// oneValue is a range flag that takes no range.
type oneValue struct{ pflag.Value }

func forbidRanges(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		flag.Value = oneValue{flag.Value}
	}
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
	plan.Method, plan.Seed, plan.Workers = s.Method, s.Seed, *m.workers
	plan.Smallest, plan.Largest = int(s.Batch.Low), int(s.Batch.High)

	for _, name := range s.Schedules() {
		plan.Schedules = append(plan.Schedules, objective.Config{
			Schedule: name, Alpha: s.Alpha.Low, Gamma: s.Gamma.Low,
			Period: int(s.Period.Low), Decays: int(s.Decays.Low), Power: s.Power.Low,
		})
	}

	set, err := loadData(cmd, paths, s.Options, plan.Workers)
	if err != nil {
		return sweep.Plan{}, err
	}
	if plan.Problem, err = solveCentroid(cmd, set, plan.Workers); err != nil {
		return sweep.Plan{}, err
	}
	plan.Epsilons, err = m.targets(plan.Problem, s)
	return plan, err
}

// targets resolves the listed targets, or else the spec's.
func (m *measurement) targets(p objective.Problem, s tuner.Spec) ([]float64, error) {
	type target struct{ epsilon, gap float64 }
	var given []target
	for _, epsilon := range m.epsilons {
		given = append(given, target{epsilon: epsilon})
	}
	for _, gap := range m.gaps {
		given = append(given, target{gap: gap})
	}
	if len(given) == 0 {
		given = []target{{s.Epsilon, s.Gap}}
	}
	epsilons := make([]float64, len(given))
	for i, t := range given {
		var err error
		if epsilons[i], err = objective.Target(p, t.epsilon, t.gap); err != nil {
			return nil, err
		}
	}
	return epsilons, nil
}

// print writes a result as the flags ask.
func (m *measurement) print(cmd *cobra.Command, result interface{ WriteText(io.Writer) error }) error {
	if *m.asJSON {
		return printJSON(cmd, result)
	}
	return result.WriteText(cmd.OutOrStdout())
}
