package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

func newBestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "best [STUDY]",
		Short: "Print a study's answer so far",
		Long:  "Print the answer so far of STUDY, or of the study last submitted. No daemon need be running.",
		Example: `  critbatch best
  critbatch best demo --csv --plot frontier.pdf
  critbatch best demo --server http://127.0.0.1:8642 --json`,
		Args: cobra.MaximumNArgs(1),
	}
	out := answerFlags(cmd)
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		answer, err := service.Answer(cmd.Context(), optional(args))
		if err != nil {
			return err
		}
		return out.printAnswer(cmd, answer)
	})
	return cmd
}

// answerOutput holds the flags that say how answers are shown.
type answerOutput struct {
	format
	figure *figure
}

func answerFlags(cmd *cobra.Command) answerOutput {
	return answerOutput{formatFlags(cmd, "print a study's frontier, or a comparison, as CSV"), figureFlags(cmd, "a study's frontier, or a comparison,")}
}

// printAnswer prints an answer, and returns an error if its study ended without a result.
func (o answerOutput) printAnswer(cmd *cobra.Command, answer tuner.Answer) error {
	draw := func(w io.Writer, page chart.Page) error { return report.WriteFrontier(w, page, answer) }
	switch err := cmp.Or(o.figure.save(draw), o.print(cmd, answer)); {
	case err != nil:
		return err
	case answer.State == store.Failed:
		return errFailed(answer)
	case answer.State == store.Done && answer.Best == nil:
		return fmt.Errorf("study %s found no configuration that reached the target: the answer's notes say what to change", answer.Study)
	}
	return nil
}

func errFailed(a tuner.Answer) error { return fmt.Errorf("study %s failed: %s", a.Study, a.Error) }
