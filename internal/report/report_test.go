package report

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// samplePage has steps of 2 + 64/b for one schedule and twice that for another.
func samplePage(trials int) Page {
	a := tuner.Answer{
		Study: "textures", State: "done", Data: "textures.npy", Trials: trials, Budget: trials,
		MinLoss: 0.25, Epsilon: 0.5, CriticalBatchSize: 1, KneeBatchSize: 34, Notes: []string{"The data set is synthetic."},
	}
	for i, schedule := range []string{objective.Inverse, objective.Diminishing2} {
		for b := 1; b <= 256; b *= 2 {
			sfo := float64((i + 1) * (2*b + 64))
			a.Frontier = append(a.Frontier, objective.Point{
				Config: objective.Config{BatchSize: b, Schedule: schedule, Alpha: 0.75}.WithDefaults(1000),
				Runs:   512, Reached: 1, Steps: sfo / float64(b), SFO: sfo, SFOCI: [2]float64{sfo - 4, sfo + 4}, FinalLoss: 0.49,
			})
		}
		a.Curves = append(a.Curves, tuner.Curve{Schedule: schedule, Steps: []int{0, 1, 8, 66}, Loss: []float64{9, 4.25, 1.25, 0.375}})
	}
	a.Best, a.Stop = &a.Frontier[0], objective.StopFirstHit
	a.Best.Command = "critbatch run " + tuner.Flags(a.Best.Config)
	p := Page{Answer: a}
	for n := range trials {
		p.Trials = append(p.Trials, tuner.Trial{Number: n, State: tuner.Complete, Point: a.Frontier[(5*n+3)%len(a.Frontier)], Duration: 3 * time.Millisecond})
	}
	return p
}

func render(t *testing.T, p Page) string {
	var html strings.Builder
	if err := Write(&html, p); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestOnlyLiveUnfinishedPagesReload(t *testing.T) {
	for state, unfinished := range map[string]bool{"queued": true, "running": true, "done": false, "cancelled": false, "failed": false} {
		for _, live := range []bool{false, true} {
			html := render(t, Page{Answer: tuner.Answer{State: state}, Live: live})
			if got := strings.Contains(html, `http-equiv="refresh"`); got != (live && unfinished) {
				t.Errorf("%s, live %v: reloads = %v", state, live, got)
			}
			if got := strings.Contains(html, "<a "); got != live {
				t.Errorf("%s, live %v: links = %v", state, live, got)
			}
		}
	}
}

func TestStudyWithoutAnswer(t *testing.T) {
	html := render(t, Page{
		Answer: tuner.Answer{Study: "s", State: "failed", Trials: 1, Budget: 1, Epsilon: 0.5, Error: "the disk is full"},
		Trials: []tuner.Trial{{State: tuner.Failed, Reason: "panic: oops"}, {Number: 1, State: tuner.Running}},
	})
	for _, want := range []string{"No configuration has reached", "the disk is full", "panic: oops"} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(html, "<img") || strings.Contains(html, "<dl") {
		t.Error("the page shows figures that were never measured")
	}
}

func TestPlottedValues(t *testing.T) {
	a := samplePage(0).Answer
	trial := func(n int, state string, sfo float64) tuner.Trial {
		return tuner.Trial{Number: n, State: state, Point: objective.Point{SFO: sfo}}
	}
	newestFirst := []tuner.Trial{trial(3, tuner.Complete, 40), trial(2, tuner.Pruned, 1), trial(1, tuner.Complete, 90), trial(0, tuner.Complete, 70)}
	batches := []float64{1, 2, 4, 8, 16, 32, 64, 128, 256}
	for name, c := range map[string]struct {
		got  chart.Series
		x, y []float64
	}{
		"cost":     {costChart(a).Series[0], batches, []float64{66, 68, 72, 80, 96, 128, 192, 320, 576}},
		"steps":    {stepsChart(a).Series[1], batches, []float64{132, 68, 36, 20, 12, 8, 6, 5, 4.5}},
		"cheapest": {costChart(a).Series[2], []float64{1}, []float64{66}},
		"loss":     {lossChart(a).Series[0], []float64{0, 1, 8, 66}, []float64{8.75, 4, 1, 0.125}},
		"target":   {lossChart(a).Series[2], []float64{1, 66}, []float64{0.25, 0.25}},
		"search":   {searchChart(newestFirst).Series[0], []float64{0, 1, 3}, []float64{70, 70, 40}},
	} {
		if !slices.Equal(c.got.X, c.x) || !slices.Equal(c.got.Y, c.y) {
			t.Errorf("%s: plotted %v against %v, want %v against %v", name, c.got.Y, c.got.X, c.y, c.x)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	p := samplePage(MaxTrials)
	for b.Loop() {
		if err := Write(io.Discard, p); err != nil {
			b.Fatal(err)
		}
	}
}
