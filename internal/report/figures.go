package report

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

const costLabel = "evaluations"

// A figure is an image of its own, so that a narrow page can stack them.
type figure struct {
	Title, Caption string
	Image          template.URL
}

// drawFigures draws each plot for which the study has data.
func drawFigures(p Page) ([]figure, error) {
	var figures []figure
	for _, f := range []struct {
		title, caption string
		chart          chart.Chart
	}{
		{"Cost against batch size", "Gradient evaluations to the target. The recommendation is ringed.", costChart(p.Answer)},
		{"Steps against batch size", "Where a line flattens, larger batches stop saving steps.", stepsChart(p.Answer)},
		{"Loss curves", "One run of each schedule's best configuration. The target is dashed.", lossChart(p.Answer)},
		{"The search", "The cheapest complete trial so far, among those listed below.", searchChart(p.Trials)},
	} {
		if len(f.chart.Series) == 0 {
			continue
		}
		var svg bytes.Buffer
		if err := chart.Write(&svg, chart.Page{Format: "svg"}, 1, f.chart); err != nil {
			return nil, fmt.Errorf("drawing %q: %w", f.title, err)
		}
		image := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes()))
		figures = append(figures, figure{f.title, f.caption, image})
	}
	return figures, nil
}

// WriteFrontier draws steps beside cost, against batch size.
func WriteFrontier(w io.Writer, page chart.Page, a tuner.Answer) error {
	return chart.Write(w, page, 2, stepsChart(a), costChart(a))
}

func costChart(a tuner.Answer) chart.Chart {
	return frontierChart(a, costLabel, func(objective.Point) float64 { return 1 })
}

func stepsChart(a tuner.Answer) chart.Chart {
	return frontierChart(a, "steps", func(p objective.Point) float64 { return p.Steps / p.SFO })
}

// frontierChart plots the frontier's cost, times scale, against batch size.
func frontierChart(a tuner.Answer, label string, scale func(objective.Point) float64) chart.Chart {
	c := chart.Chart{XLabel: "batch size", YLabel: label, LogX: true, LogY: true}
	add := func(s *chart.Series, p objective.Point) {
		s.X, s.Y = append(s.X, float64(p.BatchSize)), append(s.Y, scale(p)*p.SFO)
		s.Low, s.High = append(s.Low, scale(p)*p.SFOCI[0]), append(s.High, scale(p)*p.SFOCI[1])
	}
	for _, p := range a.Frontier {
		add(seriesNamed(&c, p.Schedule), p)
	}
	if a.Best != nil && len(c.Series) > 0 {
		ring := chart.Series{Name: a.Best.Schedule, Rings: true}
		add(&ring, *a.Best)
		c.Series = append(c.Series, ring)
	}
	return c
}

// lossChart shows the loss above its minimum: the loss itself flattens long
// before a near target, and would hide the part that decides the cost.
func lossChart(a tuner.Answer) chart.Chart {
	c := chart.Chart{XLabel: "step", YLabel: "loss − f*", LogX: true, LogY: true}
	last := 1.0
	for _, curve := range a.Curves {
		s := chart.Series{Name: curve.Schedule}
		for i, step := range curve.Steps {
			s.X, s.Y = append(s.X, float64(step)), append(s.Y, curve.Loss[i]-a.MinLoss)
			last = max(last, float64(step))
		}
		c.Series = append(c.Series, s)
	}
	if len(c.Series) > 0 {
		gap := a.Epsilon - a.MinLoss
		c.Series = append(c.Series, chart.Series{X: []float64{1, last}, Y: []float64{gap, gap}, Dashed: true})
	}
	return c
}

// searchChart plots each schedule's lowest cost so far. Trials come newest first.
func searchChart(trials []tuner.Trial) chart.Chart {
	c := chart.Chart{XLabel: "trial", YLabel: costLabel, LogY: true}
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
