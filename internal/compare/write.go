package compare

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/critbatch/critbatch/internal/columns"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// Caption says what the costs are.
func (t Table) Caption() string {
	a, data := t.Studies[0], ""
	if a.Data != "" {
		data = " on " + a.Data
	}
	if a.MinLoss != 0 {
		data += fmt.Sprintf(" (f* = %.6g)", a.MinLoss)
	}
	unit := "gradient evaluations"
	if a.StepCost > 0 {
		unit += " with the steps' own cost added"
	}
	return fmt.Sprintf("The least cost of each method%s, in %s, under the rule %s.", data, unit, ruleWords(a.Rule))
}

func ruleWords(r objective.Rule) string {
	r = r.WithDefaults()
	words := r.Stop
	if r.Confidence > 0 {
		words += fmt.Sprintf(" at confidence %g", r.Confidence)
	}
	if r.StepCost > 0 {
		words += fmt.Sprintf(" with step cost %g", r.StepCost)
	}
	return words
}

func (t Target) String() string {
	switch {
	case t.Excess > 0:
		return fmt.Sprintf("excess %.3g", t.Excess)
	case t.Gap > 0:
		return fmt.Sprintf("gap %.3g", t.Gap)
	case t.Epsilon == 0:
		return "not known yet"
	}
	return fmt.Sprintf("epsilon %.6g", t.Epsilon)
}

// Verdict says how a study stands against its target's winner.
func (t Target) Verdict(r Row) string {
	var verdict string
	switch {
	case r.EndedEarly():
		return fmt.Sprintf("ended early: over %s x %s", text.Exact(r.Limit.Within), text.Figure(r.Limit.Cost/r.Limit.Within))
	case r.Least == 0 && r.done():
		return "missed the target"
	case r.Least == 0:
		return r.State
	case !r.contested:
		verdict = "alone"
	case r.Study != t.Winner && text.Figure(r.Ratio) == "1":
		verdict = "ties"
	case r.Study != t.Winner:
		verdict = text.Figure(r.Ratio) + " x"
	case slices.ContainsFunc(t.Rows, func(r Row) bool { return !r.done() }):
		verdict = "leads"
	default:
		verdict = "wins"
	}
	if !r.done() {
		verdict += " so far, " + r.State
	}
	return verdict
}

// String gives the exponent and its interval. It takes nil.
func (e *Exponent) String() string {
	short := func(v float64) string { return fmt.Sprintf("%.2f", math.Round(100*v)/100+0) } // +0 turns -0 into 0
	switch {
	case e == nil:
		return "-"
	case e.CI == nil:
		return short(e.Value) + " (two targets)"
	}
	return fmt.Sprintf("%s (%s to %s)", short(e.Value), short(e.CI[0]), short(e.CI[1]))
}

// WriteText writes the studies by target, and then the exponents.
func (t Table) WriteText(w io.Writer) error {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = text.Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	line(t.Caption())
	line()
	line("target", "method", "cost", "critical batch", "steps", "schedule", "result", "study")
	for _, target := range t.Targets {
		name := target.String()
		for _, r := range target.Rows {
			cost, batch, steps, schedule := "-", "-", "-", "-"
			if r.Least > 0 {
				cost, steps, schedule = text.Figure(r.Least), text.Figure(r.Best.Steps), r.Best.Schedule
				batch = cmp.Or(columns.Nonzero(r.criticalBatchSize()), batch)
			}
			line(name, r.Label, cost, batch, steps, schedule, target.Verdict(r), r.Study)
			name = ""
		}
	}
	if slices.ContainsFunc(t.Methods, func(m Method) bool { return m.Cost != nil }) {
		line()
		line("The exponent p of a fit to (epsilon - f*)^p, with its 95% interval:")
		line()
		line("method", "cost", "critical batch")
		for _, m := range t.Methods {
			line(m.Name, m.Cost.String(), m.CriticalBatchSize.String())
		}
	}
	for _, a := range t.Studies {
		if a.Error != "" {
			line()
			line(a.Study + ": " + text.AsFlags(a.Error))
		}
	}
	_ = table.Flush() // a strings.Builder cannot fail
	_, err := io.WriteString(w, out.String())
	return err
}

// WriteCSV writes a row for each study, with its best point and its method's exponents.
func (t Table) WriteCSV(w io.Writer) error {
	rows := [][]string{slices.Concat([]string{"study", "state"}, columns.TargetHeader(),
		[]string{"stop", "method", "sampling", "winner", "ended_early", "cost", "ratio", "critical_batch_size", "knee_batch_size"}, columns.Header(),
		[]string{"cost_exponent", "cost_exponent_low", "cost_exponent_high", "batch_exponent", "batch_exponent_low", "batch_exponent_high"})}
	for _, target := range t.Targets {
		for _, r := range target.Rows {
			best := objective.Point{Config: objective.Config{Optimizer: r.Optimizer}}
			if r.Best != nil {
				best = *r.Best
			}
			m := t.Methods[slices.IndexFunc(t.Methods, func(m Method) bool { return m.Name == r.Label })]
			rows = append(rows, slices.Concat([]string{text.Cell(r.Study), text.Cell(r.State)}, columns.Target(r.Epsilon, r.MinLoss), []string{
				text.Cell(r.Stop), text.Cell(r.Label), text.Cell(r.Sampling),
				strconv.FormatBool(r.Study == target.Winner), strconv.FormatBool(r.EndedEarly()),
				columns.Nonzero(r.Least), columns.Nonzero(r.Ratio), columns.Nonzero(r.criticalBatchSize()), columns.Nonzero(r.KneeBatchSize),
			}, columns.Of(best), m.Cost.cells(), m.CriticalBatchSize.cells()))
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (e *Exponent) cells() []string {
	switch {
	case e == nil:
		return []string{"", "", ""}
	case e.CI == nil:
		return []string{columns.Number(e.Value, true), "", ""}
	}
	return []string{columns.Number(e.Value, true), columns.Number(e.CI[0], true), columns.Number(e.CI[1], true)}
}
