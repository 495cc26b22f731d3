package main

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/daemon"
)

// tokenVariable has no flag, because other users can read a command line.
const tokenVariable = "CRITBATCH_TOKEN"

func serverFlag(cmd *cobra.Command, usage string) *string {
	server := cmd.Flags().String("server", "", usage)
	fromEnvironment(cmd, "server")
	return server
}

// runWithService makes cmd run on the daemon at --server, or else on the store at --db.
// If its argument is a STUDY, the shell completes that from the same place.
func runWithService(cmd *cobra.Command, open func(context.Context, string) (*daemon.Local, error), run func(daemon.Service, []string) error) {
	db, server := dbFlag(cmd), serverFlag(cmd, "a daemon's URL, to use instead of --db; its token is $"+tokenVariable)
	cmd.MarkFlagsMutuallyExclusive("db", "server")
	withService := func(ctx context.Context, use func(daemon.Service) error) error {
		if *server != "" && !cmd.Flags().Changed("db") {
			client, err := daemon.NewClient(*server, os.Getenv(tokenVariable))
			if err != nil {
				return err
			}
			return use(client)
		}
		local, err := open(ctx, *db)
		if err != nil {
			return err
		}
		defer local.Close()
		return use(local)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withService(cmd.Context(), func(service daemon.Service) error { return run(service, args) })
	}
	if strings.Contains(cmd.Use, "STUDY") {
		cmd.ValidArgsFunction = completeStudies(withService)
	}
}

// optional returns a command's one argument, or "" if it was left out.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// completeStudies offers nothing on an error: a shell would not show it.
func completeStudies(withService func(context.Context, func(daemon.Service) error) error) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second)
		defer cancel()
		if len(args) == 0 && flagsFromEnvironment(cmd) == nil {
			_ = withService(ctx, func(service daemon.Service) error {
				studies, err := service.Studies(ctx)
				for _, s := range studies {
					names = append(names, oneLine(s.Study))
				}
				return err
			})
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}
