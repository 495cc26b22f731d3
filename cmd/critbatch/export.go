package main

import (
	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/tuner/export"
)

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export [STUDY]",
		Short: "Write a study's trials as CSV, JSON or an Optuna journal",
		Long: `Write the trials of STUDY, or of the study last submitted, to standard output. Their
figures come from the seeds that chose the answer: quote those of "critbatch best".`,
		Example: `  critbatch export > trials.csv
  critbatch export demo --format optuna > demo.log`,
		Args: cobra.MaximumNArgs(1),
	}
	format := cmd.Flags().String("format", "csv", "csv, json, or optuna for a file that Optuna's JournalStorage loads")
	complete(cmd, "format", export.Formats()...)
	asJSON := jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("format", "json")
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		if *asJSON {
			*format = "json"
		}
		return service.Export(cmd.Context(), cmd.OutOrStdout(), optional(args), *format)
	})
	return cmd
}
