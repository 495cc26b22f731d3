package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/invalid"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [STUDY]",
		Short: "Write a study's report as one HTML file",
		Long: `Write the report of STUDY, or of the study last submitted: the answer in words, the
plots, the frontier and the latest trials. The file loads nothing and runs no script.`,
		Example: `  critbatch report -o report.html
  critbatch report demo > demo.html`,
		Args: cobra.MaximumNArgs(1),
	}
	path := cmd.Flags().StringP("output", "o", "", "write to this .html file, not to standard output")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// A slip of the hand must not replace the store or the data.
		if ext := strings.ToLower(filepath.Ext(*path)); *path != "" && ext != ".html" && ext != ".htm" {
			return invalid.Errorf("a report is HTML: give -o a name that ends in .html, not %q", *path)
		}
		return nil
	}
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		answer, err := service.Answer(cmd.Context(), optional(args))
		if err != nil {
			return err
		}
		write := func(w io.Writer) error { return service.Report(cmd.Context(), w, answer.Study) }
		if *path == "" {
			return write(cmd.OutOrStdout())
		}
		if err := atomicfile.Save(*path, write); err != nil {
			return err
		}
		note(cmd, fmt.Sprintf("Wrote the report of %s to %s.", answer.Study, *path))
		return nil
	})
	return cmd
}
