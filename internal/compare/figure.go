package compare

import (
	"cmp"
	"io"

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
	c := chart.Chart{Title: t.Studies[0].Data, XLabel: "ε − f*", YLabel: label, LogX: true, LogY: true, WholeY: true}
	add := func(s *chart.Series, r Row) {
		if r.MinLoss == 0 { // f* is not known
			c.XLabel, c.LogX = "ε", false
		}
		s.X, s.Y = append(s.X, cmp.Or(r.excess(), r.Epsilon)), append(s.Y, quantity(r))
	}
	for i, m := range t.Methods {
		line := chart.Series{Name: m.Name, Palette: i + 1, Markers: true}
		wins := chart.Series{Role: "cheapest at its target", Palette: i + 1, Rings: true}
		for _, r := range m.Rows {
			add(&line, r)
			if r.Ratio == 1 {
				add(&wins, r)
			}
		}
		c.Series = append(c.Series, line, wins)
	}
	return c
}
