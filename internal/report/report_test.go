package report

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// samplePage has steps of 2 + 64/b for one schedule and twice that for another.
func samplePage(trials int, more ...tuner.Trial) Page {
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
	a.Knee = &objective.Point{Config: a.Best.With(objective.Params()[0], 34), Steps: 4, SFO: 136}
	var latest []tuner.Trial
	for n := range trials {
		latest = append(latest, tuner.Trial{Number: n, State: tuner.Complete, Point: a.Frontier[(5*n+3)%len(a.Frontier)], Duration: 3 * time.Millisecond})
	}
	return pageOf(a, append(latest, more...)...)
}

func pageOf(a tuner.Answer, trials ...tuner.Trial) Page {
	return Page{Brief: store.Brief{Answer: a}, latest: func() ([]tuner.Trial, error) { return slices.Clone(trials), nil }}
}

type writer interface{ Write(io.Writer) error }

func render(t *testing.T, p writer) string {
	var html strings.Builder
	if err := p.Write(&html); err != nil {
		t.Fatal(err)
	}
	return html.String()
}

func TestStudyWithoutAnswer(t *testing.T) {
	html := render(t, pageOf(tuner.Answer{Study: "s", State: "failed", Trials: 1, Budget: 1, Epsilon: 0.5, Error: "the disk is full"},
		tuner.Trial{State: tuner.Failed, Reason: "panic: oops"}, tuner.Trial{Number: 1, State: tuner.Running}))
	for _, want := range []string{"This study failed", "the disk is full", "panic: oops"} {
		if !strings.Contains(html, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(html, "<img") || strings.Contains(html, "<dl") {
		t.Error("the page shows figures that were never measured")
	}
}

func TestTheCommandToResumeSuitsThePage(t *testing.T) {
	centroid := pageOf(tuner.Answer{Study: "s", State: store.Cancelled, Budget: 40})
	program := centroid
	centroid.Source = &dataset.Source{Paths: []string{"-my data.csv"}, Options: dataset.Options{DropInvalid: true}}
	centroid.Spec = tuner.Spec{Gap: 0.1, Schedule: []string{"constant", "inverse"}, Batch: tuner.Range{Low: 1, High: 8}}
	program.Spec = tuner.Spec{Epsilon: 2, Program: tuner.Program{Command: []string{"./train", "{alpha}"}, Script: "hash"}}
	const arguments = " './-my data.csv' --study s --drop-invalid --gap 0.1 --schedule constant,inverse --batch 1:8 --trials 40"
	for _, c := range []struct {
		page   Page
		daemon Daemon
		want   string
	}{
		{centroid, Daemon{}, "critbatch tune" + arguments},
		{centroid, Daemon{URL: "http://host"}, "critbatch submit" + arguments + " --server http://host"},
		{centroid, Daemon{URL: "http://host", ReadOnly: true}, "critbatch tune" + arguments},
		{program, Daemon{URL: "http://host"}, "critbatch tune --study s --epsilon 2 --max-runs 40 -- ./train '{alpha}'"},
	} {
		if c.page.Daemon = c.daemon; c.page.NextStep().Command != c.want {
			t.Errorf("got  %s\nwant %s", c.page.NextStep().Command, c.want)
		}
	}
}

func TestAStudyThatEndedEarlyCanRunWithoutTheLimit(t *testing.T) {
	p := pageOf(tuner.Answer{Study: "s", State: store.Done, Data: "built-in", Trials: 9, Budget: 9, Limit: tuner.Limit{Within: 100, Cost: 2100}})
	p.Spec = tuner.Spec{Name: "s", Gap: 0.1, Within: 100}
	if got, want := p.NextStep().Command, "critbatch tune --gap 0.1"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if strings.Contains(render(t, p), "--trials") {
		t.Error("the page offers more trials, which the limit would end too")
	}
}

func TestOnlyABudgetThatHelpsIsOffered(t *testing.T) {
	p := samplePage(16)
	if changes := p.Changes(); len(changes) != 1 {
		t.Errorf("with nothing left to try: %q", changes)
	}
	if p.NextBudget = 59; !strings.HasSuffix(p.Changes()[1].Command, "--trials 59") {
		t.Errorf("with more to try: %q", p.Changes())
	}
}

func TestAMessageSetsApartWhatIsToBeTyped(t *testing.T) {
	got := phrases("raise `max_steps`, or run `critbatch delete a` `")
	if want := []phrase{{"raise ", false}, {"--max-steps", true}, {", or run ", false}, {"critbatch delete a", true}, {" `", false}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestTheListTellsProgramsApart(t *testing.T) {
	s := tuner.Spec{Epsilon: 2, Program: tuner.Program{Command: []string{"./train", "--nesterov"}}}
	s.Stop = objective.StopFirstHit
	if got, want := settings(s), "-- ./train --nesterov"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheListDoesNotLeadWithALoser(t *testing.T) {
	var l List
	for _, c := range []struct{ epsilon, cost float64 }{{0.5, 2000}, {0.5, 22}, {0.5, 20}, {0.3, 2000}, {0.7, 2000}} {
		b := samplePage(0).Brief
		b.Epsilon, b.Best.SFO = c.epsilon, c.cost
		l.Studies = append(l.Studies, b)
	}
	for i, want := range []bool{false, true, true, true, false} {
		if l.worthRunning(l.Studies[i]) != want {
			t.Errorf("study %d: worth running is %v", i, !want)
		}
	}
}

func TestPlottedValues(t *testing.T) {
	a := samplePage(0).Answer
	cost, loss, banded := costChart(a).Series, lossFigure(a).chart.Series, samplePage(0).Answer
	banded.Curves[0].Band = &tuner.Band{Steps: []int{1, 132}, Low: []float64{1.25, 0.3125}, Median: []float64{2.25, 0.375}, High: []float64{3.25, 0.5}}
	band := lossFigure(banded).chart.Series
	banded.Best.Steps = 1
	short := lossFigure(banded).chart.Series
	banded.Start = objective.StartSample
	scattered := lossFigure(banded).chart.Series
	trial := func(n int, state string, sfo float64) tuner.Trial {
		return tuner.Trial{Number: n, State: state, Point: objective.Point{SFO: sfo}}
	}
	newestFirst := []tuner.Trial{trial(3, tuner.Complete, 40), trial(2, tuner.Pruned, 1), trial(1, tuner.Complete, 90), trial(0, tuner.Complete, 70)}
	for name, c := range map[string]struct {
		got  chart.Series
		x, y []float64
	}{
		"cost":    {cost[1], []float64{1, 2, 4, 8, 16, 32, 34, 64, 128, 256}, []float64{66, 68, 72, 80, 96, 128, 136, 192, 320, 576}},
		"steps":   {stepsChart(a).Series[0], []float64{1, 2, 4, 8, 16, 32, 64, 128, 256}, []float64{132, 68, 36, 20, 12, 8, 6, 5, 4.5}},
		"best":    {cost[2], []float64{1}, []float64{66}},
		"knee":    {cost[3], []float64{34}, []float64{136}},
		"one run": {loss[0], []float64{1, 8, 66}, []float64{4, 1, 0.125}},
		"median":  {band[0], []float64{1, 132}, []float64{2, 0.125}},
		"band":    {chart.Series{X: band[0].Low, Y: band[0].High}, []float64{1, 0.0625}, []float64{3, 0.25}},
		"short":   {short[0], []float64{0, 1, 132}, []float64{8.75, 2, 0.125}},
		"sampled": {scattered[0], []float64{1, 132}, []float64{2, 0.125}},
		"target":  {band[1], []float64{1, 132}, []float64{0.25, 0.25}},
		"K":       {band[3], []float64{66}, []float64{0.25}},
		"search":  {searchChart(newestFirst).Series[0], []float64{0, 1, 3}, []float64{70, 70, 40}},
	} {
		if !slices.Equal(c.got.X, c.x) || !slices.Equal(c.got.Y, c.y) {
			t.Errorf("%s: plotted %v against %v, want %v against %v", name, c.got.Y, c.got.X, c.y, c.x)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	p := samplePage(MaxTrials)
	for b.Loop() {
		if err := p.Write(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}
