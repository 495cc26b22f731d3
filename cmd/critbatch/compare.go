package main

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func newCompareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare STUDY...",
		Short: "Rank studies by target, and fit how their costs grow",
		Long: `Print the cheapest study at each target, and each method's exponents of cost and of
critical batch size against epsilon - f*. The studies must share their data and stop rule.
A STUDY may be a pattern, such as 'paper-*'.`,
		Example: `  critbatch compare eeg-rsgd eeg-svrg
  critbatch compare 'eeg-*' --csv --plot eeg.pdf --plot-size 6.5x2.8`,
		Args: cobra.MinimumNArgs(1),
	}
	out := answerFlags(cmd)
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		answers, err := answersOf(cmd.Context(), service, args)
		if err != nil {
			return err
		}
		return out.printTable(cmd, answers)
	})
	return cmd
}

// matchStudies replaces each pattern by the studies that it matches. A name cannot contain *, ? or [.
func matchStudies(ctx context.Context, service daemon.Service, patterns []string) (names []string, err error) {
	studies := sync.OnceValues(func() ([]daemon.Summary, error) { return service.Studies(ctx) })
	for _, pattern := range patterns {
		if pattern != "" && !strings.ContainsAny(pattern, "*?[") {
			names = append(names, pattern)
			continue
		}
		all, err := studies()
		if err != nil {
			return nil, err
		}
		before := len(names)
		for _, s := range all {
			if matches, _ := path.Match(pattern, s.Study); matches {
				names = append(names, s.Study)
			}
		}
		if len(names) == before {
			return nil, invalid.Errorf("no study matches %.80q: `critbatch studies` lists them", pattern)
		}
	}
	if len(names) > compare.MaxStudies {
		return nil, invalid.Errorf("%d studies are named, and a comparison has at most %d", len(names), compare.MaxStudies)
	}
	return names, nil
}

// tuneEach runs the studies of a comparison in turn, and prints their table.
func tuneEach(cmd *cobra.Command, specs []tuner.Spec, problem objective.Solved, set *dataset.Set, db string, workers int, out answerOutput) (err error) {
	for _, spec := range specs { // Refuse a bad target before any study runs.
		if _, err := spec.Experiment(problem); err != nil {
			return err
		}
	}
	answers := make([]tuner.Answer, len(specs))
	for i, spec := range specs {
		if answers[i], err = tune(cmd.Context(), runner.Request{Spec: spec, Problem: problem}, set, db, workers); err != nil {
			return err
		}
		note(cmd, fmt.Sprintf("%d of %d: study %s is %s.", i+1, len(specs), answers[i].Study, answers[i].State))
	}
	return out.printTable(cmd, answers)
}

// printTable returns an error if a study failed, or if all of a target's studies missed it.
func (o answerOutput) printTable(cmd *cobra.Command, answers []tuner.Answer) error {
	table, err := compare.New(answers)
	if err != nil {
		return err
	}
	if err := cmp.Or(o.figure.save(table.WriteFigure), o.print(cmd, table)); err != nil {
		return err
	}
	for _, target := range table.Targets {
		missed := target.Winner == ""
		for _, r := range target.Rows {
			if r.State == store.Failed {
				return errFailed(r.Answer)
			}
			missed = missed && r.State == store.Done
		}
		if missed {
			return fmt.Errorf("no study reached %s: `critbatch best %s` says what to change", target, target.Rows[0].Study)
		}
	}
	return nil
}
