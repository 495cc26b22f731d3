package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/invalid"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run studies as a daemon, with an API, metrics and live reports",
		Long: `Run the studies of a config file and of the store, and any that are submitted later.
Without --config, run the demo studies. SIGHUP makes the daemon read the file again.

On an address other than loopback, the daemon is read-only unless $` + tokenVariable + ` is set.
With a token, every request needs it, but for /healthz, /readyz and /metrics.`,
		Example: `  critbatch serve
  critbatch serve --config studies.yaml --db postgres://critbatch@db.example.org/critbatch`,
		Args: cobra.NoArgs,
	}
	config := cmd.Flags().String("config", "", "a YAML file of studies")
	fromEnvironment(cmd, "config")
	check := cmd.Flags().Bool("check", false, "check the config, its data and the studies in --db against each other, and start nothing")
	listen, db, workers := listenFlag(cmd), dbFlag(cmd), workersFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		reload := make(chan os.Signal, 1)
		signal.Notify(reload, syscall.SIGHUP)
		defer signal.Stop(reload)
		o := daemon.Options{Reload: reload, Token: os.Getenv(tokenVariable), Workers: *workers, Version: version(), Log: newLogger(os.Stderr)}
		if stderrIsTerminal() {
			o.Log = newLogger(consoleLog())
		}
		if o.Config, err = daemon.LoadConfig(*config); err != nil {
			return err
		}
		if *check {
			return checkConfig(cmd, o.Config, *db)
		}
		listener, err := daemon.Listen(*listen)
		if err != nil {
			return err
		}
		defer listener.Close()
		local, err := daemon.Open(cmd.Context(), *db)
		if err != nil {
			return err
		}
		defer local.Close()
		return daemon.Serve(cmd.Context(), listener, local, o)
	}
	return cmd
}

func checkConfig(cmd *cobra.Command, config daemon.Config, db string) error {
	rejections, err := config.Check(cmd.Context(), db)
	if err != nil {
		return err
	}
	for _, rejection := range rejections {
		fmt.Fprintln(cmd.ErrOrStderr(), oneLine(rejection.Error()))
	}
	if len(rejections) > 0 {
		return invalid.Errorf("a daemon would reject %d of the config's studies", len(rejections))
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "The config is valid.")
	return err
}

func listenFlag(cmd *cobra.Command) *string {
	listen := cmd.Flags().String("listen", daemon.DefaultAddress, "the daemon's HOST:PORT")
	fromEnvironment(cmd, "listen")
	return listen
}

func newLogger(out io.Writer) zerolog.Logger {
	return zerolog.New(out).Level(zerolog.InfoLevel).With().Timestamp().Logger()
}

// consoleLog turns a log's JSON lines into text on stderr.
func consoleLog() io.Writer {
	return zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly, NoColor: !stderrIsTerminal()}
}

func stderrIsTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }
