package chart

import (
	"fmt"
	"io"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

// mostMarkers is how many dots a line can carry before they run together.
const mostMarkers = 48

// WriteSweep draws steps beside SFO, against batch size, with a row for each
// target: the paper's Figures 1 to 4.
func WriteSweep(w io.Writer, page Page, result sweep.Result) error {
	var charts []Chart
	for _, curves := range result.Curves() {
		title := fmt.Sprintf("ε = %.6g (gap %.3g)", curves[0].Epsilon, curves[0].Epsilon/result.MinLoss-1)
		charts = append(charts, sweepChart(curves, Steps, title, "Steps K"), sweepChart(curves, Cost, title, "SFO complexity"))
	}
	return Write(w, page, 2, charts...)
}

// sweepChart draws one target.
func sweepChart(curves []sweep.Curve, q Quantity, title, label string) Chart {
	c := Chart{Title: title, XLabel: "Batch size b", YLabel: label, LogX: true, LogY: true, WholeX: true, WholeY: true}
	for _, curve := range curves {
		line := Series{Name: curve.Schedule, Markers: len(curve.Holding) <= mostMarkers}
		line.Add(q, curve.Holding...)
		c.Series = append(c.Series, line)
		if critical := curve.Critical; critical != nil {
			ring := Series{Name: curve.Schedule, Role: "critical batch size", Rings: true}
			ring.Add(q, critical.Point.Point)
			c.Series = append(c.Series, fitSeries(critical.Theory, q), ring)
		}
	}
	return c
}

// fitSeries is empty unless the curve fits.
func fitSeries(fit theory.Fit, q Quantity) Series {
	if !fit.Good {
		return Series{}
	}
	series := Series{
		Name: fit.Schedule, Role: "Theorem 3.10, fitted", Dashed: true,
		X: floats.LogSpan(make([]float64, 100), fit.BatchSizes[0], fit.BatchSizes[1]),
	}
	series.X[0], series.X[99] = fit.BatchSizes[0], fit.BatchSizes[1] // exactly, as the ends set the axis
	for _, b := range series.X {
		p := objective.Point{Steps: fit.Steps(b), SFO: fit.Steps(b) * b} // The theorem is about RSGD.
		series.Y = append(series.Y, q(p))
	}
	return series
}
