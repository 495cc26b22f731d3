package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/tuner"
)

func newSweepCommand() *cobra.Command {
	var m measurement
	cmd := &cobra.Command{
		Use:   "sweep [DATA...]",
		Short: "Measure every batch size in a range, at fixed step parameters",
		Long: `Sweep measures the steps to the target at every batch size in --batch, names each
schedule's critical batch size, and sets Theorem 3.10's prediction beside it.

Without --batch it spreads 32 batch sizes over a range that suits the target. The
default --alpha is 1/(2L), for the smoothness L at the centroid (0.5 for inverse).
Unless --max-steps is given, a batch size is given up once it costs about 8 times
the cheapest; under --stop first-hit, 32 times.`,
		Example: `  critbatch sweep covariances.npy --plot sweep.svg
  critbatch sweep --schedule constant --alpha 0.5 --batch 32:256 --csv
  critbatch sweep kylberg.npy --preset paper --epsilon 0.5,0.25 --plot figures.png`,
	}
	f := cmd.Flags()
	targetListFlags(cmd, &m.targets)
	f.Var(positive(&m.plan.Sizes), "sizes", "measure only this many batch sizes, evenly spaced in the logarithm")
	m.flags(cmd, "print CSV")
	f.Lookup("batch").Usage = "batch sizes"
	figure := figureFlags(cmd, "steps and SFO against batch size")
	cmd.MarkFlagsMutuallyExclusive("epsilon", "gap", "excess")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(m.spec.Schedule) == 0 {
			m.spec.Schedule = tuner.PaperSchedules()
		}
		plan, err := m.prepare(cmd, args)
		if err != nil {
			return err
		}
		bar := newProgress()
		plan.Progress = func(done, total int) {
			stage := "sweeping"
			if total == 0 {
				stage = "making pilot runs"
			}
			bar.Update(stage, int64(done), int64(total))
		}
		result, runErr := plan.Run(cmd.Context())
		bar.Close()
		if len(result.Points) == 0 {
			return runErr
		}
		draw := func(w io.Writer, page chart.Page) error { return chart.WriteSweep(w, page, result) }
		return cmp.Or(figure.save(draw), m.print(cmd, result), sweepFailure(result))
	}
	return cmd
}

// sweepFailure says why a result is not the whole answer, if it is not.
func sweepFailure(result sweep.Result) error {
	if result.Interrupted {
		return errors.New("interrupted: these are the batch sizes measured so far")
	}
	for _, curves := range result.Curves() {
		if !slices.ContainsFunc(curves, func(c sweep.Curve) bool { return len(c.Holding) > 0 }) {
			return fmt.Errorf("at no batch size did enough runs get below %s: change --alpha or --batch, or raise --max-steps", text.Loss(curves[0].Epsilon, result.MinLoss))
		}
	}
	return nil
}
