package chart

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/sweep"
	"github.com/critbatch/critbatch/internal/theory"
)

// mostMarkers is how many dots a line can carry before they run together.
const mostMarkers = 48

// WriteSweep draws steps above SFO, against batch size, with a column for each
// target: the paper's Figures 1 to 4. The format is as for [Write].
func WriteSweep(w io.Writer, format string, result sweep.Result) error {
	var steps, costs []Chart
	for _, curves := range result.Curves() {
		panel := stepChart(curves)
		steps = append(steps, panel)
		costs = append(costs, costChart(panel))
	}
	// A single target's two panels look better side by side.
	return Write(w, format, max(len(steps), 2), append(steps, costs...)...)
}

// stepChart draws K for one target. Runs that start below it take no step, which
// only a linear axis can show.
func stepChart(curves []sweep.Curve) Chart {
	c := Chart{Title: fmt.Sprintf("ε = %.6g", curves[0].Epsilon), XLabel: "Batch size b", YLabel: "Steps K", LogX: true}
	for _, curve := range curves {
		c.Series = append(c.Series, stepSeries(curve)...)
	}
	c.LogY = !slices.ContainsFunc(c.Series, func(s Series) bool { return slices.Contains(s.Y, 0) })
	return c
}

func stepSeries(curve sweep.Curve) []Series {
	if curve.Critical == nil {
		return nil
	}
	points := curve.Arrived()
	measured := Series{Name: curve.Schedule, Markers: len(points) <= mostMarkers}
	for _, p := range points {
		b := float64(p.BatchSize)
		measured.X, measured.Y = append(measured.X, b), append(measured.Y, p.Steps)
		if curve.Critical.Runs > 1 {
			measured.Low, measured.High = append(measured.Low, p.SFOCI[0]/b), append(measured.High, p.SFOCI[1]/b)
		}
	}
	critical := Series{
		Name: curve.Schedule, Role: "critical batch size", Rings: true,
		X: []float64{float64(curve.Critical.BatchSize)}, Y: []float64{curve.Critical.Steps},
	}
	return []Series{measured, fitSeries(curve.Critical.Theory), critical}
}

// fitSeries is empty unless the curve fits.
func fitSeries(fit theory.Fit) Series {
	if !fit.Good {
		return Series{}
	}
	series := Series{
		Name: fit.Schedule, Role: "Theorem 3.10, fitted", Dashed: true,
		X: floats.LogSpan(make([]float64, 100), fit.BatchSizes[0], fit.BatchSizes[1]),
	}
	series.X[0], series.X[99] = fit.BatchSizes[0], fit.BatchSizes[1] // exactly, as the ends set the axis
	for _, b := range series.X {
		series.Y = append(series.Y, fit.Steps(b))
	}
	return series
}

// costChart turns a chart of K into one of K b.
func costChart(steps Chart) Chart {
	costs := steps
	costs.YLabel, costs.Series = "SFO complexity K b", nil
	for _, s := range steps.Series {
		times := func(k []float64) []float64 { return floats.MulTo(make([]float64, len(k)), k, s.X[:len(k)]) }
		s.Y, s.Low, s.High = times(s.Y), times(s.Low), times(s.High)
		costs.Series = append(costs.Series, s)
	}
	return costs
}
