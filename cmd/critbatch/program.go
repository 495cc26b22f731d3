package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/program"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/tuner"
)

// programFlags go with a command after "--".
func programFlags(cmd *cobra.Command, s *tuner.Spec) {
	cmd.Flags().Var(positive(&s.MaxRuns), "max-runs", fmt.Sprintf("most runs of COMMAND, the fresh ones included (default %d)", tuner.DefaultRuns))
	cmd.Flags().Var(&s.Timeout, "timeout", fmt.Sprintf("end a run of COMMAND that prints no loss for so long (default %s)", tuner.Duration(program.DefaultTimeout)))
}

// commandOf returns the words after "--", if they are a command. They may also be the
// paths of data, which have no placeholder.
func commandOf(cmd *cobra.Command, args []string) ([]string, error) {
	dash := cmd.ArgsLenAtDash()
	switch {
	case dash < 0 && slices.ContainsFunc(args, hasPlaceholder):
		return nil, invalid.Errorf("put -- before the command")
	case dash < 0 || dash == len(args) || !slices.ContainsFunc(args[dash:], hasPlaceholder) && !isOnPath(args[dash]):
		return nil, nil
	case dash > 0:
		return nil, invalid.Errorf("%s comes before --, but a command reads its own data: give it after", args[0])
	}
	return args, nil
}

var placeholder = regexp.MustCompile(`\{(batch_size|alpha|seed)\}`)

func hasPlaceholder(word string) bool { return placeholder.MatchString(word) && isMissing(word) }

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func isOnPath(word string) bool {
	_, err := exec.LookPath(word)
	return err == nil && isMissing(word)
}

// tuneProgram runs the study of a command, one run at a time unless the flag asks for more.
func tuneProgram(cmd *cobra.Command, spec tuner.Spec, db string, workers int, out answerOutput) error {
	p := runner.Program{Spec: spec}
	if cmd.Flags().Changed("workers") {
		p.Workers = workers
	}
	request, err := p.Request()
	if err != nil {
		return err
	}
	answer, err := tune(cmd.Context(), request, nil, db, workers)
	if err != nil {
		return err
	}
	return out.printAnswer(cmd, answer)
}
