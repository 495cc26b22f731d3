package sweep

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/critbatch/critbatch/internal/columns"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// WriteCSV writes a row for each point.
func (r Result) WriteCSV(w io.Writer) error {
	rows := [][]string{append(columns.TargetHeader(), columns.Header()...)}
	for _, p := range r.Points {
		rows = append(rows, append(columns.Target(p.Epsilon, r.MinLoss), columns.Of(p.Point)...))
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// WriteText writes a table for each target, and then the critical batch sizes: a
// long table would push them off the screen.
func (r Result) WriteText(w io.Writer) error {
	var out strings.Builder
	targets, until := r.Curves(), "to"
	if r.criterion.ByShare() {
		until = "after which " + text.Percent(r.Confidence) + " of runs have"
	}
	for _, curves := range targets {
		fmt.Fprintf(&out, "Steps and gradient evaluations (SFO) %s a loss below %s:\n\n", until, text.Loss(curves[0].Epsilon, r.MinLoss))
		r.writeTable(&out, curves)
		fmt.Fprintln(&out)
	}
	if slices.ContainsFunc(r.Points, func(p Point) bool { return p.OutOfSteps > 0 && !r.criterion.Holds(p.Point) }) {
		fmt.Fprint(&out, text.AsFlags(r.gaveUp), "\n\n")
	}
	for i, curves := range targets {
		if i > 0 {
			fmt.Fprintln(&out)
		}
		fmt.Fprintf(&out, "Critical batch size for a loss below %s (f* = %s):\n", text.Loss(curves[0].Epsilon, r.MinLoss), text.Loss(r.MinLoss, curves[0].Epsilon))
		for _, curve := range curves {
			writeCritical(&out, curve)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// writeTable has a row for each batch size, and two columns for each schedule.
func (r Result) writeTable(out *strings.Builder, curves []Curve) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', tabwriter.AlignRight)
	rows := map[int][]string{}
	fmt.Fprint(table, "batch\t")
	for i, curve := range curves {
		fmt.Fprintf(table, "%s\tSFO\t", curve.Schedule)
		for _, p := range curve.Points {
			if rows[p.BatchSize] == nil {
				rows[p.BatchSize] = slices.Repeat([]string{"\t\t"}, len(curves))
			}
			rows[p.BatchSize][i] = r.cells(p)
		}
	}
	fmt.Fprintln(table)
	for _, b := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(table, "%d\t%s\n", b, strings.Join(rows[b], ""))
	}
	_ = table.Flush() // a strings.Builder cannot fail
}

func (r Result) cells(p objective.Point) string {
	switch {
	case r.criterion.Holds(p):
		return text.Figure(p.Steps) + "\t" + sfo(p) + "\t"
	case p.Diverged > 0:
		return fmt.Sprintf("diverged\t%d of %d\t", p.Diverged, p.Runs)
	}
	return fmt.Sprintf("gave up\t%d of %d\t", p.OutOfSteps, p.Runs)
}

func hasInterval(p objective.Point) bool { return p.SFOCI[1] > p.SFO }

func sfo(p objective.Point) string {
	if hasInterval(p) {
		return fmt.Sprintf("%.0f ± %.0f", p.SFO, math.Ceil(p.SFOCI[1]-p.SFO))
	}
	return fmt.Sprintf("%.0f", p.SFO)
}

func writeCritical(out *strings.Builder, curve Curve) {
	c := curve.Critical
	fmt.Fprintf(out, "  %s, alpha %g: ", curve.Schedule, curve.Points[0].Alpha)
	switch {
	case len(curve.Holding) == 0:
		fmt.Fprintln(out, "none, as at no batch size did enough runs reach the target.")
		return
	case c == nil:
		fmt.Fprintln(out, "not known, as only one batch size was measured.")
		return
	}
	fmt.Fprintf(out, "%d, with SFO %s in %s", c.BatchSize, sfo(c.Point.Point), text.Count(c.Steps, "step"))
	if hasInterval(c.Point.Point) {
		fmt.Fprintf(out, " (95%% interval, %d runs)", c.Runs)
	} else if c.Runs > 1 {
		fmt.Fprintf(out, " (%s of %d runs ended below the target)", text.Percent(c.Reached), c.Runs)
	}
	fmt.Fprintln(out, ".")

	const indent = "    "
	if len(c.Tied) > 0 {
		fmt.Fprintf(out, indent+"It costs about as much at %s.\n", text.BatchSizes(c.Tied))
	}
	if c.AtEdge {
		fmt.Fprintln(out, indent+text.AsFlags("That is the edge of the range: widen `batch` to look beyond it."))
	}
	if fit := c.Theory; fit.Objection != "" {
		fmt.Fprintf(out, indent+"Theorem 3.10 predicts nothing: %s.\n", fit.Objection)
	} else {
		fmt.Fprintf(out, indent+"Theorem 3.10 predicts %.0f (fit error %.1f%% from %.0f to %.0f).\n",
			fit.Predicted, 100*fit.Error, fit.BatchSizes[0], fit.BatchSizes[1])
	}
}

// WriteText writes the point in words.
func (s Single) WriteText(w io.Writer) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "configuration\t%s\n", s.Config)
	fmt.Fprintf(table, "target\ta loss below %s\n", text.Loss(s.Epsilon, s.minLoss))
	fmt.Fprintf(table, "reached\t%d of %d runs", s.Runs-s.Diverged-s.OutOfSteps, s.Runs)
	if s.byShare && s.Runs > 1 {
		fmt.Fprintf(table, ", or %s (95%% interval %s to %s)", text.Percent(s.Reached), text.Percent(s.ReachedCI[0]), text.Percent(s.ReachedCI[1]))
	}
	if s.Diverged > 0 {
		fmt.Fprintf(table, "; %d diverged", s.Diverged)
	}
	fmt.Fprintln(table)
	if s.Steps > 0 {
		fmt.Fprintf(table, "steps\t%s\n", text.Figure(s.Steps))
		fmt.Fprintf(table, "SFO\t%s gradient evaluations", sfo(s.Point.Point))
		if hasInterval(s.Point.Point) {
			fmt.Fprint(table, " (95% interval)")
		}
		fmt.Fprintln(table)
	}
	if s.FinalLoss != 0 {
		fmt.Fprintf(table, "final loss\t%s\n", text.Loss(s.FinalLoss, s.minLoss))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	_, err := io.WriteString(w, out.String())
	return err
}
