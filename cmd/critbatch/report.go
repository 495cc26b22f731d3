package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/tuner"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report [STUDY...]",
		Short: "Write a report as one HTML file",
		Long: `Write the report of STUDY, or of the study last submitted: what to run, the plots, the
settings, the frontier and the latest trials. Several studies, or a pattern such as 'eeg-*',
give their comparison. The file loads nothing and runs no script.`,
		Example: `  critbatch report -o report.html
  critbatch report demo > demo.html
  critbatch report 'demo*' -o methods.html`,
	}
	path := cmd.Flags().StringP("output", "o", "", "write to this .html file, not to standard output")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		// A mistyped -o must not overwrite the store or the data.
		if ext := strings.ToLower(filepath.Ext(*path)); *path != "" && ext != ".html" && ext != ".htm" {
			return invalid.Errorf("a report is HTML: give -o a name that ends in .html, not %q", *path)
		}
		return nil
	}
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		answers, err := answersOf(cmd.Context(), service, args)
		if err != nil {
			return err
		}
		subject, write := fmt.Sprintf("comparison of %d studies", len(answers)), report.Comparison{Answers: answers}.Write
		if name := answers[0].Study; len(answers) == 1 {
			subject, write = "report of "+name, func(w io.Writer) error { return service.Report(cmd.Context(), w, name) }
		}
		if *path == "" {
			return write(cmd.OutOrStdout())
		}
		if err := atomicfile.Save(*path, write); err != nil {
			return err
		}
		note(cmd, fmt.Sprintf("Wrote the %s to %s.", subject, *path))
		return nil
	})
	return cmd
}

// answersOf returns the answers of the studies that the patterns match, or of the study last submitted.
func answersOf(ctx context.Context, service daemon.Service, patterns []string) ([]tuner.Answer, error) {
	if len(patterns) == 0 {
		answer, err := service.Answer(ctx, "")
		return []tuner.Answer{answer}, err
	}
	names, err := matchStudies(ctx, service, patterns)
	answers := make([]tuner.Answer, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		answers[i], err = service.Answer(ctx, names[i])
	}
	return answers, err
}
