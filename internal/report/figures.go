package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

const (
	costLabel = "evaluations"
	shortRun  = 8 // steps
)

// A figure is an image of its own, so that a narrow page can stack them.
type figure struct {
	Title, Caption string
	chart          chart.Chart
	Image          template.URL
}

func studyFigures(a tuner.Answer, trials []tuner.Trial) []figure {
	cost := "Gradient evaluations to the target. Lower is cheaper."
	if a.Stop == objective.StopFirstHit {
		cost += " A band is a 95% interval."
	}
	return []figure{
		{Title: "Cost against batch size", Caption: cost, chart: costChart(a)},
		{Title: "Steps against batch size", Caption: "Where a line flattens, larger batches stop saving steps.", chart: stepsChart(a)},
		lossFigure(a),
		{Title: "The search", Caption: "The cheapest complete trial so far, among those listed below.", chart: searchChart(trials)},
	}
}

func comparisonFigures(t compare.Table) []figure {
	if !slices.ContainsFunc(t.Targets, func(t compare.Target) bool { return t.Winner != "" }) {
		return nil
	}
	charts := t.Charts()
	charts[0].Title, charts[1].Title = "", ""
	return []figure{
		{Title: "Cost against the target", Caption: "Tighter targets are to the left. Lower is cheaper.", chart: charts[0]},
		{Title: "Critical batch size against the target", Caption: "The batch size of each method's cheapest configuration.", chart: charts[1]},
	}
}

// draw returns the figures that have data, with their images.
func draw(figures []figure) ([]figure, error) {
	figures = slices.DeleteFunc(figures, func(f figure) bool { return len(f.chart.Series) == 0 })
	for i, f := range figures {
		var svg bytes.Buffer
		if err := chart.Write(&svg, chart.Page{Format: "svg"}, 1, f.chart); err != nil {
			return nil, fmt.Errorf("drawing %q: %w", f.Title, err)
		}
		figures[i].Image = template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes()))
	}
	return figures, nil
}

// WriteFrontier draws steps beside cost, against batch size.
func WriteFrontier(w io.Writer, page chart.Page, a tuner.Answer) error {
	return chart.Write(w, page, 2, stepsChart(a), costChart(a))
}

func costChart(a tuner.Answer) chart.Chart { return frontierChart(a, costLabel, chart.Cost) }

func stepsChart(a tuner.Answer) chart.Chart { return frontierChart(a, "steps", chart.Steps) }

// frontierChart plots a quantity of the frontier against batch size.
func frontierChart(a tuner.Answer, label string, q chart.Quantity) chart.Chart {
	c := chart.Chart{XLabel: "batch size", YLabel: label, LogX: true, LogY: true, WholeX: true, WholeY: true}
	best, knee := chart.Series{Role: "best", Rings: true}, chart.Series{Role: "knee", Diamonds: true}
	for _, r := range a.Rows() {
		seriesNamed(&c, r.Schedule).Add(q, r.Point)
		if r.IsBest {
			best.Add(q, r.Point)
		}
		if r.IsKnee {
			knee.Add(q, r.Point)
		}
	}
	if len(c.Series) > 0 {
		c.Series = append(c.Series, best, knee)
	}
	return c
}

// lossFigure shows the loss above its minimum, if that is known: the loss itself
// flattens long before a near target, and would hide the part that decides the cost.
func lossFigure(a tuner.Answer) figure {
	f := figure{Title: "Loss against steps", Caption: "One run of each schedule's best configuration."}
	// A logarithmic axis has no step 0, and so would hide the whole fall of a short run.
	short := a.Best != nil && a.Best.Steps <= shortRun
	f.chart = chart.Chart{XLabel: "step", YLabel: "loss − f*", LogX: !short, LogY: a.Epsilon > a.MinLoss, WholeX: true}
	if a.MinLoss == 0 {
		f.chart.YLabel = "loss"
	}
	target := a.Epsilon - a.MinLoss
	first, last, lowest, highest := 1.0, 1.0, target, target
	excess := func(steps []int, losses []float64) (x, y []float64) {
		for i, step := range steps {
			if v := losses[i] - a.MinLoss; (step > 0 || short) && (v > 0 || !f.chart.LogY) {
				x, y = append(x, float64(step)), append(y, v)
				first, last = min(first, float64(step)), max(last, float64(step))
				lowest, highest = min(lowest, v), max(highest, v)
			}
		}
		return x, y
	}
	curves := a.Curves
	if i := slices.IndexFunc(curves, func(c tuner.Curve) bool { return c.Band != nil }); i >= 0 {
		curves = curves[i : i+1]
	}
	for _, curve := range curves {
		s := chart.Series{Name: curve.Schedule}
		if b := curve.Band; b == nil {
			s.X, s.Y = excess(curve.Steps, curve.Loss)
		} else {
			shared := min(1, len(curve.Steps)) // Runs from one point have the same loss at step 0.
			if a.Start == objective.StartSample {
				shared = 0
			}
			line := func(losses []float64) (x, y []float64) {
				return excess(slices.Concat(curve.Steps[:shared], b.Steps), slices.Concat(curve.Loss[:shared], losses))
			}
			_, s.Low = line(b.Low)
			_, s.High = line(b.High)
			s.X, s.Y = line(b.Median)
			f.Caption = fmt.Sprintf("%d runs of the best configuration: their median, and a band with %s of them below its top.", b.Runs, text.Percent(b.Confidence))
			if a.Stop == objective.StopFirstHit {
				f.Caption += " Each dips below the target at its own step, and K is the mean of those."
			}
		}
		f.chart.Series = append(f.chart.Series, s)
	}
	if len(curves) > 0 && a.Best != nil {
		k := a.Best.Steps
		f.chart.Series = append(f.chart.Series,
			chart.Series{Role: "target", X: []float64{first, max(last, k)}, Y: []float64{target, target}, Dashed: true},
			chart.Series{X: []float64{k, k}, Y: []float64{lowest, highest}, Dashed: true},
			chart.Series{Role: "K = " + text.Count(k, "step"), X: []float64{k}, Y: []float64{target}, Rings: true})
	}
	return f
}

// searchChart plots each schedule's lowest cost so far. Trials come newest first.
func searchChart(trials []tuner.Trial) chart.Chart {
	c := chart.Chart{XLabel: "trial", YLabel: costLabel, LogY: true, WholeX: true, WholeY: true}
	for _, t := range slices.Backward(trials) {
		if t.State != tuner.Complete {
			continue
		}
		s, lowest := seriesNamed(&c, t.Schedule), t.SFO
		if n := len(s.Y); n > 0 {
			lowest = min(lowest, s.Y[n-1])
		}
		s.X, s.Y = append(s.X, float64(t.Number)), append(s.Y, lowest)
	}
	return c
}

// seriesNamed returns the chart's series of that name, adding it if it is new.
func seriesNamed(c *chart.Chart, name string) *chart.Series {
	i := slices.IndexFunc(c.Series, func(s chart.Series) bool { return s.Name == name })
	if i < 0 {
		i = len(c.Series)
		c.Series = append(c.Series, chart.Series{Name: name, Markers: true})
	}
	return &c.Series[i]
}
