package sweep

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/critbatch/critbatch/objective"
)

// WriteCSV writes a row for each point. A mean over no runs, like a parameter that
// the schedule lacks, is an empty cell.
func (r Result) WriteCSV(w io.Writer) error {
	rows := [][]string{{
		"epsilon", "schedule", "batch_size", "alpha", "gamma", "period", "decays", "power",
		"runs", "reached", "steps", "sfo", "sfo_low", "sfo_high", "final_loss",
	}}
	for _, p := range r.Points {
		row := []string{decimal(p.Epsilon, true), p.Schedule}
		for _, v := range []float64{float64(p.BatchSize), p.Alpha, p.Gamma, float64(p.Period), float64(p.Decays), p.Power} {
			row = append(row, decimal(v, v != 0))
		}
		row = append(row, strconv.Itoa(p.Runs), decimal(p.Reached, true))
		for _, v := range []float64{p.Steps, p.SFO, p.SFOCI[0], p.SFOCI[1], p.FinalLoss} {
			row = append(row, decimal(v, p.Reached > 0))
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func decimal(v float64, present bool) string {
	if !present {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// WriteText writes a table for each target, and then the critical batch sizes: a
// long table would push them off the screen.
func (r Result) WriteText(w io.Writer) error {
	var text strings.Builder
	targets := r.Curves()
	for _, curves := range targets {
		fmt.Fprintf(&text, "Steps and gradient evaluations (SFO) to a loss below %.6g:\n\n", curves[0].Epsilon)
		writeTable(&text, curves)
		fmt.Fprintln(&text)
	}
	if slices.ContainsFunc(r.Points, func(p Point) bool { return p.OutOfSteps > 0 }) {
		fmt.Fprint(&text, "Runs that gave up were out of steps; --max-steps sets the limit.\n\n")
	}
	for i, curves := range targets {
		if i > 0 {
			fmt.Fprintln(&text)
		}
		fmt.Fprintf(&text, "Critical batch size for a loss below %.6g (f* = %.6g):\n", curves[0].Epsilon, r.MinLoss)
		for _, curve := range curves {
			writeCritical(&text, curve)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// writeTable has a row for each batch size, and two columns for each schedule.
func writeTable(text *strings.Builder, curves []Curve) {
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', tabwriter.AlignRight)
	rows := map[int][]string{}
	fmt.Fprint(table, "batch\t")
	for i, curve := range curves {
		fmt.Fprintf(table, "%s\tSFO\t", curve.Schedule)
		for _, p := range curve.Points {
			if rows[p.BatchSize] == nil {
				rows[p.BatchSize] = slices.Repeat([]string{"\t\t"}, len(curves))
			}
			rows[p.BatchSize][i] = cells(p)
		}
	}
	fmt.Fprintln(table)
	for _, b := range slices.Sorted(maps.Keys(rows)) {
		fmt.Fprintf(table, "%d\t%s\n", b, strings.Join(rows[b], ""))
	}
	_ = table.Flush() // a strings.Builder cannot fail
}

func cells(p objective.Point) string {
	switch {
	case p.Diverged > 0:
		return fmt.Sprintf("diverged\t%d of %d\t", p.Diverged, p.Runs)
	case p.OutOfSteps > 0:
		return fmt.Sprintf("gave up\t%d of %d\t", p.OutOfSteps, p.Runs)
	}
	return steps(p) + "\t" + sfo(p) + "\t"
}

func steps(p objective.Point) string {
	if p.Runs == 1 || p.Steps >= 100 {
		return fmt.Sprintf("%.0f", p.Steps)
	}
	return fmt.Sprintf("%.2f", p.Steps)
}

func sfo(p objective.Point) string {
	if p.Runs == 1 {
		return fmt.Sprintf("%.0f", p.SFO)
	}
	return fmt.Sprintf("%.0f ± %.0f", p.SFO, math.Ceil(p.SFOCI[1]-p.SFO))
}

const nothingToDo = "The start is already below the target: give a tighter one."

func writeCritical(text *strings.Builder, curve Curve) {
	c := curve.Critical
	fmt.Fprintf(text, "  %s, alpha %g: ", curve.Schedule, curve.Points[0].Alpha)
	if c == nil {
		fmt.Fprintln(text, "none, as at no batch size did every run arrive.")
		return
	}
	fmt.Fprintf(text, "%d, with SFO %s in %s steps", c.BatchSize, sfo(c.Point.Point), steps(c.Point.Point))
	if c.Runs > 1 {
		fmt.Fprintf(text, " (95%% interval, %d runs)", c.Runs)
	}
	fmt.Fprintln(text, ".")

	const indent = "    "
	if c.Steps == 0 {
		fmt.Fprintln(text, indent+nothingToDo)
		return
	}
	if c.Tied[0] < c.Tied[1] {
		fmt.Fprintf(text, indent+"Batch sizes from %d to %d may be as cheap.\n", c.Tied[0], c.Tied[1])
	}
	if c.AtEdge {
		fmt.Fprintln(text, indent+"That is the edge of the range: widen --batch to look beyond it.")
	}
	if fit := c.Theory; fit.Objection != "" {
		fmt.Fprintf(text, indent+"Theorem 3.10 predicts nothing: %s.\n", fit.Objection)
	} else {
		fmt.Fprintf(text, indent+"Theorem 3.10 predicts %.0f (fit error %.1f%% from %.0f to %.0f).\n",
			fit.Predicted, 100*fit.Error, fit.BatchSizes[0], fit.BatchSizes[1])
	}
}

// WriteText writes the point in words.
func (p Point) WriteText(w io.Writer) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "configuration\t%s\n", p.Config)
	fmt.Fprintf(table, "target\ta loss below %.6g\n", p.Epsilon)
	fmt.Fprintf(table, "arrived\t%d of %d runs\n", p.Runs-p.Diverged-p.OutOfSteps, p.Runs)
	if p.Reached > 0 {
		fmt.Fprintf(table, "steps\t%s\n", steps(p.Point))
		fmt.Fprintf(table, "SFO\t%s gradient evaluations", sfo(p.Point))
		if p.Runs > 1 {
			fmt.Fprint(table, " (95% interval)")
		}
		fmt.Fprintf(table, "\nfinal loss\t%.6g\n", p.FinalLoss)
	}
	_ = table.Flush() // a strings.Builder cannot fail
	if p.Reached > 0 && p.Steps == 0 {
		fmt.Fprintln(&text, nothingToDo)
	}
	_, err := io.WriteString(w, text.String())
	return err
}
