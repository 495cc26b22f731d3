package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

func newBestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "best [STUDY]",
		Short: "Print a study's answer so far",
		Long:  "Print the answer so far of STUDY, or of the study last submitted. No daemon need be running.",
		Example: `  critbatch best
  critbatch best demo --server http://127.0.0.1:8642 --json`,
		Args: cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(cmd)
	runWithService(cmd, daemon.OpenExisting, func(service daemon.Service, args []string) error {
		answer, err := service.Answer(cmd.Context(), optional(args))
		if err != nil {
			return err
		}
		return printAnswer(cmd, answer, *asJSON)
	})
	return cmd
}

// printAnswer prints an answer, and returns an error if its study ended without a result.
func printAnswer(cmd *cobra.Command, answer tuner.Answer, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(cmd, answer)
	} else {
		err = answer.WriteText(cmd.OutOrStdout())
	}
	switch {
	case err != nil:
		return err
	case answer.State == store.Failed:
		return fmt.Errorf("study %s failed: %s", answer.Study, answer.Error)
	case answer.State == store.Done && answer.Best == nil:
		return fmt.Errorf("no configuration of study %s reached the target: the answer's notes say what to change", answer.Study)
	}
	return nil
}
