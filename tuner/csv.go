package tuner

import (
	"encoding/csv"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/columns"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// WriteCSV writes a row for the best point, the knee and each point of the frontier.
// The column "role" tells them apart.
func (a Answer) WriteCSV(w io.Writer) error {
	rows := [][]string{slices.Concat([]string{"study", "role"}, columns.TargetHeader(), []string{"stop", "sampling"}, columns.Header())}
	add := func(role string, p *objective.Point) {
		if p != nil {
			rows = append(rows, slices.Concat([]string{text.Cell(a.Study), role}, columns.Target(a.Epsilon, a.MinLoss),
				[]string{text.Cell(a.Stop), text.Cell(a.Sampling)}, columns.Of(*p)))
		}
	}
	add("best", a.Best)
	add("knee", a.Knee)
	for _, p := range a.Frontier {
		add("frontier", &p)
	}
	return csv.NewWriter(w).WriteAll(rows)
}
