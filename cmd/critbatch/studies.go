package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func newSubmitCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit [DATA...]",
		Short: "Submit a study to a daemon",
		Long: `Queue a study, and return without waiting for it. It takes the flags of tune.
Submitting the same study again resumes it, and a larger --trials extends it.`,
		Example: "  critbatch submit covariances.npy --study eeg --server http://127.0.0.1:8642",
	}
	var plan compare.Plan
	studyFlags(cmd, &plan)
	asJSON := jsonFlag(cmd)
	var specs []tuner.Spec
	var set *dataset.Set
	cmd.PreRunE = func(cmd *cobra.Command, args []string) (err error) { // before a database is created
		if command, _ := commandOf(cmd, args); command != nil {
			return invalid.Errorf("a command cannot be submitted: give it to `critbatch tune`, or put it in a daemon's config file")
		}
		if specs, err = plan.Specs(); err == nil {
			set, err = loadData(cmd, args, plan.Options, runtime.GOMAXPROCS(0))
		}
		return err
	}
	runWithService(cmd, daemon.Open, func(service daemon.Service, _ []string) error {
		summaries, err := service.SubmitAll(cmd.Context(), specs, set)
		if err != nil {
			if len(summaries) > 0 {
				note(cmd, fmt.Sprintf("The first %d of the %d studies were submitted.", len(summaries), len(specs)))
			}
			return err
		}
		queued := slices.ContainsFunc(summaries, func(s daemon.Summary) bool { return s.State == store.Queued })
		if local, ok := service.(*daemon.Local); ok && queued {
			note(cmd, fmt.Sprintf("A daemon on %s will run it: see `critbatch serve`.", local))
		}
		switch {
		case len(summaries) == 1:
			return printSummary(cmd, summaries[0], *asJSON)
		case *asJSON:
			return printJSON(cmd, map[string]any{"studies": summaries})
		}
		return printStudies(cmd, summaries)
	})
	return cmd
}

func newStudiesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "studies",
		Short:   "List the studies",
		Example: "  critbatch studies\n  critbatch studies --server http://127.0.0.1:8642 --json",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, _ []string) error {
		studies, err := service.Studies(cmd.Context())
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd, studies)
		}
		return printStudies(cmd, studies)
	})
	return cmd
}

// printStudies prints a table, and below it the studies' errors.
func printStudies(cmd *cobra.Command, studies []daemon.Summary) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "study\tstate\ttarget\ttrials\tepsilon\tcritical batch\tknee\tcreated\tdata")
	orDash := func(known bool, format string, values ...any) string {
		if !known {
			return "-"
		}
		return fmt.Sprintf(format, values...)
	}
	for _, s := range studies {
		fmt.Fprintln(table, strings.Join([]string{
			oneLine(s.Study), oneLine(cmp.Or(s.Status, s.State)), oneLine(cmp.Or(s.Target, "-")),
			orDash(s.Budget > 0, "%d/%d", s.Trials, s.Budget), orDash(s.Epsilon != 0, "%.5g", s.Epsilon),
			orDash(s.CriticalBatchSize > 0, "%d", s.CriticalBatchSize), orDash(s.KneeBatchSize > 0, "%.0f", s.KneeBatchSize),
			orDash(!s.Created.IsZero(), "%s", s.Created.Local().Format("2006-01-02 15:04")), oneLine(s.Data),
		}, "\t"))
	}
	for _, s := range studies {
		if s.Error != "" {
			fmt.Fprintf(table, "\n%s\n", oneLine(s.Study+": "+s.Error))
		}
	}
	return table.Flush()
}

func newCancelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel STUDY",
		Short:   "Stop a study, and keep its trials",
		Long:    "Stop a study, and keep its trials and its answer so far. Submitting it again resumes it.",
		Example: "  critbatch cancel demo",
		Args:    oneStudy,
	}
	asJSON := jsonFlag(cmd)
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		summary, err := service.Cancel(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return printSummary(cmd, summary, *asJSON)
	})
	return cmd
}

func newDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete STUDY",
		Short:   "Delete a study and its trials",
		Long:    "Delete a study, its trials, and the stored copy of its data unless another study uses it.",
		Example: "  critbatch delete demo",
		Args:    oneStudy,
	}
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		if err := service.Delete(cmd.Context(), args[0]); err != nil {
			return err
		}
		_, err := fmt.Fprintf(cmd.OutOrStdout(), "Study %s is deleted.\n", args[0])
		return err
	})
	return cmd
}

func oneStudy(_ *cobra.Command, args []string) error {
	if len(args) != 1 || args[0] == "" {
		return errors.New("name one study: `critbatch studies` lists them")
	}
	return nil
}

func printSummary(cmd *cobra.Command, s daemon.Summary, asJSON bool) error {
	if asJSON {
		return printJSON(cmd, s)
	}
	line := fmt.Sprintf("Study %s is %s", s.Study, s.State)
	if cmp.Or(s.Status, s.State) != s.State {
		line += " (" + s.Status + ")"
	}
	if s.Budget > 0 { // It has none until its centroid is known.
		line += fmt.Sprintf(", with %d of %d trials finished", s.Trials, s.Budget)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), oneLine(line+"."))
	return err
}
