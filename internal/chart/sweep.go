package chart

import (
	"fmt"
	"io"
	"slices"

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
		for _, s := range []scale{stepScale, costScale} {
			c := sweepChart(curves, s)
			c.Title = fmt.Sprintf("ε = %.6g (gap %.3g)", curves[0].Epsilon, curves[0].Epsilon/result.MinLoss-1)
			charts = append(charts, c)
		}
	}
	return Write(w, page, 2, charts...)
}

// A scale is what a panel shows of a point: its cost, times a factor.
type scale struct {
	label  string
	factor func(objective.Point) float64
}

var (
	stepScale = scale{"Steps K", func(p objective.Point) float64 { return p.Steps / p.SFO }}
	costScale = scale{"SFO complexity", func(objective.Point) float64 { return 1 }}
)

// sweepChart draws one target.
func sweepChart(curves []sweep.Curve, s scale) Chart {
	c := Chart{XLabel: "Batch size b", YLabel: s.label, LogX: true, LogY: true, WholeX: true, WholeY: true}
	for _, curve := range curves {
		c.Series = append(c.Series, s.series(Series{Name: curve.Schedule, Markers: len(curve.Holding) <= mostMarkers}, curve.Holding...))
		if critical := curve.Critical; critical != nil {
			ring := s.series(Series{Name: curve.Schedule, Role: "critical batch size", Rings: true}, critical.Point.Point)
			ring.Low, ring.High = nil, nil
			c.Series = append(c.Series, s.fitSeries(critical.Theory), ring)
		}
	}
	return c
}

func (s scale) series(series Series, points ...objective.Point) Series {
	spread := slices.ContainsFunc(points, func(p objective.Point) bool { return p.SFOCI[1] > p.SFO })
	for _, p := range points {
		factor := s.factor(p)
		series.X, series.Y = append(series.X, float64(p.BatchSize)), append(series.Y, factor*p.SFO)
		if spread {
			series.Low, series.High = append(series.Low, factor*p.SFOCI[0]), append(series.High, factor*p.SFOCI[1])
		}
	}
	return series
}

// fitSeries is empty unless the curve fits.
func (s scale) fitSeries(fit theory.Fit) Series {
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
		series.Y = append(series.Y, s.factor(p)*p.SFO)
	}
	return series
}
