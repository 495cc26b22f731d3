// Package columns lays points out as CSV cells. What a point lacks is an empty cell, so
// that a zero is always a measurement.
package columns

import (
	"cmp"
	"strconv"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// ConfigHeader names the cells that [Config] returns.
func ConfigHeader() []string {
	header := []string{"schedule", "optimizer"}
	for _, param := range objective.Params() {
		header = append(header, param.Name)
	}
	return header
}

// Config returns a configuration's cells.
func Config(c objective.Config) []string {
	if c.Schedule != "" {
		c.Optimizer = cmp.Or(c.Optimizer, objective.RSGD)
	}
	cells := []string{text.Cell(c.Schedule), text.Cell(c.Optimizer)}
	for _, param := range objective.Params() {
		cells = append(cells, Nonzero(c.Get(param)))
	}
	return cells
}

// Header names the cells that [Of] returns.
func Header() []string {
	return append(ConfigHeader(), "runs", "reached", "reached_low", "reached_high", "steps", "sfo", "sfo_low", "sfo_high", "final_loss")
}

// Of returns a point's cells.
func Of(p objective.Point) []string {
	hasInterval, hasSteps := p.ReachedCI[1] > 0, p.Reached > 0 || p.Steps > 0
	return append(Config(p.Config),
		Nonzero(float64(p.Runs)), Number(p.Reached, p.Runs > 0), Number(p.ReachedCI[0], hasInterval), Number(p.ReachedCI[1], hasInterval),
		Number(p.Steps, hasSteps), Number(p.SFO, hasSteps), Number(p.SFOCI[0], hasSteps), Number(p.SFOCI[1], hasSteps), Nonzero(p.FinalLoss))
}

// TargetHeader names the cells that [Target] returns.
func TargetHeader() []string { return []string{"epsilon", "gap", "excess", "min_loss"} }

// Target returns the cells of a target, in each of its forms. minLoss is f*, or zero if that is not known.
func Target(epsilon, minLoss float64) []string {
	const digits = 6 // The subtraction leaves rounding in the rest.
	excess := epsilon - minLoss
	return []string{
		Nonzero(epsilon), Number(text.Significant(excess/minLoss, digits), minLoss > 0),
		Number(text.Significant(excess, digits), minLoss != 0), Nonzero(minLoss),
	}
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
