package sweep

import (
	"context"
	"encoding/csv"
	"io"
	"slices"
	"strconv"

	"github.com/critbatch/critbatch/internal/columns"
	"github.com/critbatch/critbatch/objective"
)

// A recorder keeps the outcomes of the last series of runs, which is the one that a
// measurement reports. The runs before it are pilots, or look for a budget's K.
type recorder struct {
	objective.Evaluator
	first    int
	outcomes []objective.Outcome
}

func (r *recorder) Run(ctx context.Context, c objective.Config, runs objective.Runs) ([]objective.Outcome, error) {
	if runs.Quorum > 0 {
		return r.Evaluator.Run(ctx, c, runs)
	}
	if extends := runs.MinSteps == 0 && runs.First == r.first+len(r.outcomes); !extends {
		r.first, r.outcomes = runs.First, nil
	}
	runs.Losses = runs.Count
	outcomes, err := r.Evaluator.Run(ctx, c, runs)
	r.outcomes = append(r.outcomes, outcomes...)
	return outcomes, err
}

// WriteCSV writes a row for each run. The plan must have had EachRun.
func (s Single) WriteCSV(w io.Writer) error {
	rows := [][]string{slices.Concat([]string{"run"}, columns.TargetHeader(), columns.ConfigHeader(), []string{"status", "steps", "sfo", "final_loss"})}
	for i, o := range s.runs.outcomes {
		if o.Status != objective.Abandoned {
			rows = append(rows, slices.Concat([]string{strconv.Itoa(i)}, columns.Target(s.Epsilon, s.minLoss), columns.Config(s.Config),
				[]string{o.Status.String(), strconv.Itoa(o.Steps), strconv.FormatInt(o.Cost, 10), columns.Number(o.Loss, o.HasLoss)}))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
