// Command critbatch finds the batch size and step schedule with which Riemannian SGD
// reaches the centroid of a data set in the fewest gradient evaluations.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

const (
	exitFailed   = 1 // or the target was not reached
	exitBadInput = 2
)

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	// Cobra checks the command line before this hook, and has no type for those errors.
	parsed := false
	root := newRootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups(), flagsFromEnvironment(cmd))
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !parsed:
		fmt.Fprintf(os.Stderr, "critbatch: %s (see '%s --help')\n", oneLine(err.Error()), cmd.CommandPath())
		return exitBadInput
	case err == context.Canceled: //nolint:errorlint // A wrapped one has its own message.
		fmt.Fprintln(os.Stderr, "critbatch: interrupted")
		return exitFailed
	}
	fmt.Fprintln(os.Stderr, "critbatch:", oneLine(text.AsFlags(err.Error())))
	if invalid.Is(err) {
		return exitBadInput
	}
	return exitFailed
}
