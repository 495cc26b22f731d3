// Package columns lays points out as CSV cells. What a point lacks is an empty cell, so
// that a zero is always a measurement.
package columns

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/objective"
)

// Header names the cells that [Of] returns.
func Header() []string {
	header := []string{"schedule", "optimizer"}
	for _, param := range objective.Params() {
		header = append(header, param.Name)
	}
	return append(header, "runs", "reached", "reached_low", "reached_high", "steps", "sfo", "sfo_low", "sfo_high", "final_loss")
}

// Of returns a point's cells.
func Of(p objective.Point) []string {
	if p.Schedule != "" {
		p.Optimizer = cmp.Or(p.Optimizer, objective.RSGD)
	}
	cells := []string{Text(p.Schedule), Text(p.Optimizer)}
	for _, param := range objective.Params() {
		cells = append(cells, Nonzero(p.Get(param)))
	}
	hasInterval, hasSteps := p.ReachedCI[1] > 0, p.Reached > 0 || p.Steps > 0
	return append(cells,
		Nonzero(float64(p.Runs)), Number(p.Reached, p.Runs > 0), Number(p.ReachedCI[0], hasInterval), Number(p.ReachedCI[1], hasInterval),
		Number(p.Steps, hasSteps), Number(p.SFO, hasSteps), Number(p.SFOCI[0], hasSteps), Number(p.SFOCI[1], hasSteps), Nonzero(p.FinalLoss))
}

// Number returns v's cell, if it is known.
func Number(v float64, known bool) string {
	if !known {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}

// Nonzero returns the cell of a number for which zero means none.
func Nonzero(v float64) string { return Number(v, v != 0) }

// Text keeps a spreadsheet from taking a cell for a formula.
func Text(s string) string {
	if strings.IndexAny(s, "=+-@\t\r") == 0 {
		return "'" + s
	}
	return s
}
