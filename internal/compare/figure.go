package compare

import (
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/chart"
)

// WriteFigure draws [Table.Charts] side by side.
func (t Table) WriteFigure(w io.Writer, page chart.Page) error {
	return chart.Write(w, page, 2, t.Charts()...)
}

// Charts returns each method's cost, and its critical batch size, against the target.
func (t Table) Charts() []chart.Chart {
	return []chart.Chart{t.chart("Gradient evaluations", Row.cost), t.chart("Critical batch size", Row.criticalBatchSize)}
}

func (t Table) chart(label string, quantity func(Row) float64) chart.Chart {
	axis := t.targetAxis()
	c := chart.Chart{Title: t.Studies[0].Data, XLabel: axis.label, YLabel: label, LogX: axis.log, LogY: true, WholeY: true}
	add := func(s *chart.Series, r Row) { s.X, s.Y = append(s.X, axis.value(r)), append(s.Y, quantity(r)) }
	for i, m := range t.Methods {
		line := chart.Series{Name: m.Name, Palette: i + 1, Markers: true}
		wins := chart.Series{Role: "cheapest at its target", Palette: i + 1, Rings: true}
		for _, r := range m.Rows {
			add(&line, r)
			if r.Ratio == 1 && r.contested {
				add(&wins, r)
			}
		}
		c.Series = append(c.Series, line, wins)
	}
	return c
}

type targetAxis struct {
	label string
	log   bool
	value func(Row) float64
}

// targetAxis is the gap if the table names every plotted target by its gap.
func (t Table) targetAxis() targetAxis {
	plotted := func(match func(Row) bool) bool {
		return slices.ContainsFunc(t.Methods, func(m Method) bool { return slices.ContainsFunc(m.Rows, match) })
	}
	switch {
	case plotted(func(r Row) bool { return r.MinLoss == 0 }): // f* is not known
		return targetAxis{"ε", false, func(r Row) float64 { return r.Epsilon }}
	case plotted(func(r Row) bool { return r.Excess > 0 || r.Gap == 0 }):
		return targetAxis{"ε − f*", true, Row.excess}
	}
	return targetAxis{"Gap", true, func(r Row) float64 { return r.Gap }}
}
