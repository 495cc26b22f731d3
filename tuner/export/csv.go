package export

import (
	"bufio"
	"encoding/csv"
	"slices"
	"strconv"
	"time"

	"github.com/critbatch/critbatch/internal/columns"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/tuner"
)

var header = slices.Concat([]string{"number", "state"}, columns.Header(), []string{"oracle_calls", "start", "seconds", "reason"})

func writeCSV(w *bufio.Writer, _ string, trials Trials) error {
	table := csv.NewWriter(w)
	if err := table.Write(header); err != nil {
		return err
	}
	for t, err := range trials {
		if err != nil {
			return err
		}
		if err := table.Write(row(tuner.TrialOf(t))); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}

func row(t tuner.Trial) []string {
	return slices.Concat([]string{strconv.Itoa(t.Number), t.State}, columns.Of(t.Point), []string{
		columns.Nonzero(float64(t.OracleCalls)), t.Start.UTC().Format(time.RFC3339Nano),
		columns.Number(t.Duration.Seconds(), t.State != tuner.Running), text.Cell(t.Reason),
	})
}
