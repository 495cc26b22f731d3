package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "critbatch",
		Short: "Find the critical batch size of Riemannian SGD",
		Long: `critbatch finds the batch size and step schedule with which Riemannian SGD reaches
the centroid of your data in the fewest gradient evaluations (SFO).

DATA is one or more .npy, .npz, .mat, .nii or CSV files of SPD matrices, a folder of such
files or of images, or - for standard input. Without it, commands use a built-in synthetic set.`,
		Example: `  critbatch tune covariances.npy
  critbatch serve`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	cobra.EnableCommandSorting = false
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = id
			root.AddCommand(cmd)
		}
	}
	group("measure", "Measure:", newTuneCommand(), newRunCommand(), newSweepCommand())
	group("data", "Data:", newCentroidCommand(), newDescribeCommand())
	group("results", "Results:", newBestCommand(), newCompareCommand(), newReportCommand(), newExportCommand())
	group("service", "Service:", newServeCommand(), newSubmitCommand(), newStudiesCommand(),
		newCancelCommand(), newDeleteCommand(), newHealthCommand())
	root.AddCommand(newVersionCommand())
	for _, cmd := range root.Commands() {
		takesFiles := strings.Contains(cmd.Use, "DATA") || strings.Contains(cmd.Use, "IMAGES")
		if !takesFiles && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
	}
	return root
}
