package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/critbatch/critbatch/internal/atomicfile"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

// mostTracedRuns is low because a traced step costs passes over the data.
const mostTracedRuns = 16

func newRunCommand() *cobra.Command {
	var (
		m         measurement
		bounds    bool
		tracePath string
	)
	cmd := &cobra.Command{
		Use:   "run [DATA...]",
		Short: "Measure one configuration",
		Long: `Run measures the steps and gradient evaluations (SFO) after which nine runs of ten
are below the target, and exits with status 1 if there are none. With --steps, every
run takes exactly so many, and it prints the share that ended below the target.
'tune' and 'best' print their recommendation as such a command.

By default the schedule is constant, --alpha is 1/(2L) for the smoothness L at the
centroid (0.5 for inverse), and --batch is large enough for that step size.`,
		Example: `  critbatch run covariances.npy --batch 50 --schedule inverse --alpha 0.5 --steps 4
  critbatch run covariances.npy --batch 1 --schedule diminishing1 --alpha 0.25 --stop first-hit
  critbatch run covariances.npy --optimizer svrg --batch 8 --steps 20 --runs 100 --csv
  critbatch run --batch 32 --alpha 0.05 --trace trace.csv`,
	}
	f := cmd.Flags()
	targetFlags(cmd, &m.spec)
	f.Var(positive(&m.steps), "steps", "take exactly so many steps")
	m.flags(cmd, "print CSV, with a row for each run")
	forbidRange(cmd, "batch")
	f.Lookup("schedule").Usage = "step schedule: " + strings.Join(objective.Schedules(), ", ")
	f.BoolVar(&bounds, "bounds", false, "report the theorems' constants and bounds, at three passes over the data a step")
	f.StringVar(&tracePath, "trace", "", "write loss, squared gradient norm and V_k at each step to this CSV file; implies --bounds")
	cmd.MarkFlagsMutuallyExclusive("csv", "bounds")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(m.spec.Schedule) > 1 {
			return invalid.Errorf("run takes one schedule: 'critbatch sweep' measures several")
		}
		if wouldLoseData(tracePath) {
			return invalid.Errorf("--trace would replace %s, which is not a trace: name another file", tracePath)
		}
		if len(m.spec.Schedule) == 0 {
			m.spec.Schedule = []string{objective.Constant}
		}
		plan, err := m.prepare(cmd, args)
		if err != nil {
			return err
		}
		plan.EachRun = *m.asCSV
		point, runErr := measureSingle(cmd, plan, m.steps)
		if point.Runs == 0 {
			return runErr
		}
		result := runResult{Single: point}
		if runErr == nil && (bounds || tracePath != "") {
			result.Theory, runErr = traceRuns(cmd, plan, point, tracePath)
		}
		return cmp.Or(m.print(cmd, result), runErr, point.Failure)
	}
	return cmd
}

// wouldLoseData catches 'run --trace DATA', typed as if the flag took no value.
func wouldLoseData(path string) bool {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return true // and to read a pipe or a terminal would hang
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(theory.TraceHeader))))
	return len(start) > 0 && string(start) != theory.TraceHeader
}

type runResult struct {
	sweep.Single
	Theory *theory.Report `json:"theory,omitempty"`
}

func (r runResult) WriteText(w io.Writer) error {
	if err := r.Single.WriteText(w); err != nil || r.Theory == nil {
		return err
	}
	fmt.Fprintln(w)
	return r.Theory.WriteText(w)
}

// measureSingle shows a spinner, since the length of a run is not known in advance.
func measureSingle(cmd *cobra.Command, plan sweep.Plan, steps int) (sweep.Single, error) {
	bar, done := newProgress(), make(chan struct{})
	var spinner sync.WaitGroup
	spinner.Go(func() {
		defer bar.Close()
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ticks:
				bar.Update("running", 0, 0)
			case <-done:
				return
			}
		}
	})
	defer spinner.Wait()
	defer close(done)
	return plan.Single(cmd.Context(), steps)
}

// traceRuns follows the point's first runs for as many steps as they took on average.
func traceRuns(cmd *cobra.Command, plan sweep.Plan, point sweep.Single, path string) (*theory.Report, error) {
	const stepsWithoutK = 1000
	steps := max(int(math.Ceil(point.Steps)), 1)
	if point.Steps == 0 {
		steps = cmp.Or(plan.Method.MaxSteps, stepsWithoutK)
	}
	o := theory.TraceOptions{
		Method: plan.Method, Config: point.Config, Seed: plan.Seed,
		Runs: min(point.Runs, mostTracedRuns), Steps: steps, Workers: plan.Workers,
	}
	bar := newProgress()
	defer bar.Close()
	var done atomic.Int64
	o.Progress = func() { bar.Update("tracing", done.Add(1), int64(o.Runs*(o.Steps+1))) }

	trace, err := theory.NewTrace(cmd.Context(), plan.Problem, o)
	if err != nil {
		return nil, err
	}
	if path != "" {
		err = atomicfile.Save(path, trace.WriteCSV)
	}
	return new(trace.Report()), err
}
