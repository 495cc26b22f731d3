package compare

import (
	"encoding/csv"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/chart"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

func TestAPlanMakesEachCombination(t *testing.T) {
	specs, err := Plan{
		Spec: tuner.Spec{Name: "a", Momentum: tuner.Fixed(0.5)},
		Gaps: []float64{0.1, 1e-8}, Optimizers: []string{"momentum", "svrg"}, Samplings: []string{"iid", "shuffle"},
	}.Specs()
	testenv.Check(t, err)
	var names []string
	for i, s := range specs {
		if names = append(names, s.Name); s.Momentum.IsZero() != (s.Optimizer == "svrg") || s.Within != DefaultWithin {
			t.Errorf("%s has momentum %v and within %g", s.Name, s.Momentum, s.Within)
		}
		for j, other := range specs {
			if want := j < i && s.Gap == other.Gap; s.RunOrder().Follows(other.RunOrder()) != want {
				t.Errorf("%s follows %s: want %v", s.Name, other.Name, want)
			}
		}
	}
	want := "a-gap0.1-momentum-shuffle a-gap0.1-svrg-shuffle a-gap0.1-momentum-iid a-gap0.1-svrg-iid a-gap1e-08-svrg-shuffle"
	if len(names) != 8 || strings.Join(names[:5], " ") != want {
		t.Errorf("names %v", names)
	}
}

func TestListsOfOneMakeAPlainStudy(t *testing.T) {
	specs, err := Plan{Spec: tuner.Spec{Name: "a"}, Gaps: []float64{0.1}, Optimizers: []string{"svrg"}}.Specs()
	testenv.Check(t, err)
	if len(specs) != 1 || specs[0].Name != "a" || len(specs[0].Differences(tuner.Spec{Gap: 0.1, Optimizer: "svrg"})) > 0 {
		t.Errorf("specs %+v", specs)
	}
}

func TestPlansThatAreRefused(t *testing.T) {
	for want, plan := range map[string]Plan{
		"given twice":       {Gaps: []float64{0.1, 0.1}},
		"zero entry":        {Gaps: []float64{0.1, 0}},
		"give only one":     {Gaps: []float64{0.1}, Excesses: []float64{1, 2}},
		"unknown optimizer": {Optimizers: []string{"rsgd", "sag"}},
		"unknown sampling":  {Samplings: []string{"iid", "any"}},
		"not a parameter":   {Spec: tuner.Spec{Beta1: tuner.Fixed(0.5)}, Optimizers: []string{"rsgd", "svrg"}},
		"make 130 studies":  {Gaps: make([]float64, 65), Optimizers: []string{"rsgd", "svrg"}},
	} {
		if _, err := plan.Specs(); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
}

// answer is a finished study with f* = 2. It has no best if cost is zero.
func answer(optimizer string, excess, cost float64) tuner.Answer {
	a := tuner.Answer{
		Study: fmt.Sprint(optimizer, excess), State: "done", Data: "d", MinLoss: 2, Epsilon: 2 + excess, Gap: excess / 2,
		Rule: objective.Rule{}.WithDefaults(), Optimizer: optimizer, Method: objective.Method{}.WithDefaults(),
	}
	if cost > 0 {
		a.CriticalBatchSize = int(math.Sqrt(cost))
		a.Best = &objective.Point{Config: objective.Config{Schedule: "constant", BatchSize: a.CriticalBatchSize}, Runs: 100, Reached: 0.9, Steps: 1, SFO: cost}
	}
	return a
}

func TestTheTableRanksAndFits(t *testing.T) {
	hopeless, unlucky := answer("rsgd", 1e-8, 0), answer("adam", 1, 1)
	hopeless.Limit, unlucky.Best.Reached = tuner.Limit{Within: 100, Cost: 90000}, 0.5
	table, err := New([]tuner.Answer{
		hopeless, answer("rsgd", 1e-4, 1e6), answer("rsgd", 1, 100), answer("rsgd", 0.01, 1e4), unlucky,
		answer("svrg", 1, 900), answer("svrg", 1e-8, 900),
	})
	testenv.Check(t, err)
	var text, cells, figure strings.Builder
	testenv.Check(t, table.WriteText(&text))
	for _, want := range []string{
		`(?s)gap 0.5 +rsgd, iid +100 +10 .* wins .*svrg, iid +900 .* 9 x .*adam, iid .* missed the target .*gap 0.005`,
		`gap 5e-09 +svrg, iid .* wins .*\n +rsgd, iid .* ended early: over 100 x 900`,
		`rsgd, iid +-1.00 \(-1.00 to -1.00\) +-0.50 \(-0.50 to -0.50\)`,
		`svrg, iid +0.00 \(two targets\)`,
	} {
		if !regexp.MustCompile(want).MatchString(text.String()) {
			t.Errorf("no %s in\n%s", want, &text)
		}
	}
	testenv.Check(t, table.WriteCSV(&cells))
	rows, err := csv.NewReader(strings.NewReader(cells.String())).ReadAll()
	testenv.Check(t, err)
	for column, want := range map[string]string{"gap": "0.000000005", "min_loss": "2", "ended_early": "true", "cost": "", "optimizer": "rsgd"} {
		if got := rows[7][slices.Index(rows[0], column)]; got != want {
			t.Errorf("the last row's %s is %q, want %q", column, got, want)
		}
	}
	testenv.Check(t, table.WriteFigure(&figure, chart.Page{Format: "svg"}))
	if svg := figure.String(); !strings.Contains(svg, "svrg, iid") || strings.Contains(svg, "adam") {
		t.Error("the figure must show the methods that reached a target, and no others")
	}
}

func TestTheFiguresAxisFollowsTheTargets(t *testing.T) {
	for _, c := range []struct {
		label  string
		x      []float64
		change func(*tuner.Answer)
	}{
		{"Gap", []float64{0.5, 0.25}, func(*tuner.Answer) {}},
		{"ε − f*", []float64{1, 0.5}, func(a *tuner.Answer) { a.Excess = 0.5 }},
		{"ε", []float64{3, 2.5}, func(a *tuner.Answer) { a.MinLoss, a.Gap = 0, 0 }},
	} {
		tight, queued := answer("rsgd", 0.5, 20), answer("svrg", 1, 0)
		queued.State, queued.Epsilon, queued.MinLoss, queued.Gap = "queued", 0, 0, 0
		c.change(&tight)
		table, err := New([]tuner.Answer{answer("rsgd", 1, 10), tight, queued})
		testenv.Check(t, err)
		for _, got := range table.Charts() {
			if got.XLabel != c.label || !slices.Equal(got.Series[0].X, c.x) {
				t.Errorf("the axis is %s at %v, want %s at %v", got.XLabel, got.Series[0].X, c.label, c.x)
			}
		}
	}
}

// By hand: x = 0..3 and y = 0, 1, 1, 3 have the slope 0.9, residual squares 0.7 and Sxx = 5. t(0.975, 2) is 4.302653.
func TestTheExponentsInterval(t *testing.T) {
	var rows []Row
	for x, y := range []float64{0, 1, 1, 3} {
		rows = append(rows, Row{Answer: answer("rsgd", math.Exp(float64(x)), 1), Least: math.Exp(y)})
	}
	e, half := fit(rows, Row.cost), 4.302653*math.Sqrt(0.7/2/5)
	if math.Abs(e.Value-0.9) > 1e-9 || math.Abs(e.CI[0]-0.9+half) > 1e-6 || math.Abs(e.CI[1]-0.9-half) > 1e-6 {
		t.Errorf("exponent %v, want 0.9 ± %g", e, half)
	}
}

func TestUnlikeStudiesAreRefusedOrLabelled(t *testing.T) {
	first := answer("rsgd", 1, 10)
	for want, change := range map[string]func(*tuner.Answer){
		"different data":  func(a *tuner.Answer) { a.DataHash = "other" },
		"data (d and e)":  func(a *tuner.Answer) { a.Data = "e" },
		"data (d and d)":  func(a *tuner.Answer) { a.MinLoss = 2.001 },
		"; first-hit":     func(a *tuner.Answer) { a.Rule = objective.Rule{Stop: objective.StopFirstHit} },
		"confidence 0.99": func(a *tuner.Answer) { a.Confidence = 0.99 },
		"step cost 8":     func(a *tuner.Answer) { a.StepCost = 8 },
		"given twice":     func(a *tuner.Answer) { a.Study = first.Study },
		"different code":  func(a *tuner.Answer) { a.Program.Script = "edited" },
	} {
		second := answer("svrg", 1, 10)
		change(&second)
		if _, err := New([]tuner.Answer{first, second}); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	second := answer("rsgd", 2, 10)
	second.Start, second.Ranges, first.Ranges = objective.StartSample, []string{"schedule=inverse", "batch=1:4"}, []string{"schedule=inverse"}
	table, err := New([]tuner.Answer{first, second})
	if err != nil || len(table.Methods) != 2 || table.Methods[0].Name != "rsgd, iid" || table.Methods[1].Name != "rsgd, iid, from sample, batch=1:4" {
		t.Errorf("methods %+v, error %v", table.Methods, err)
	}
}

func TestAStudyAloneAtItsTargetDoesNotWin(t *testing.T) {
	table, err := New([]tuner.Answer{answer("rsgd", 1, 900), answer("svrg", 0.5, 10)})
	testenv.Check(t, err)
	alone, rings := table.Targets[0], table.Charts()[0].Series[1]
	if verdict := alone.Verdict(alone.Rows[0]); verdict != "alone" || alone.IsWonBy(alone.Rows[0]) || len(rings.X) > 0 {
		t.Errorf("its verdict is %q, with rings at %v", verdict, rings.X)
	}
}

func TestUnfinishedStudiesDecideNothing(t *testing.T) {
	running, unsolved := answer("svrg", 1, 20), answer("adam", 1, 0)
	running.State, unsolved.State, unsolved.Epsilon, unsolved.MinLoss, unsolved.Gap = "running", "queued", 0, 0, 0
	table, err := New([]tuner.Answer{unsolved, running, answer("rsgd", 1, 10), answer("svrg", 0.1, 30)})
	testenv.Check(t, err)
	var text strings.Builder
	testenv.Check(t, table.WriteText(&text))
	if got := text.String(); !regexp.MustCompile(`(?s) leads .* 2 x so far, running .*not known yet +adam.* queued`).MatchString(got) || strings.Contains(got, "exponent") {
		t.Error(got)
	}
}

func TestAProgramsStudiesAreLabelledByTheirArguments(t *testing.T) {
	var answers []tuner.Answer
	for i, arguments := range []string{"--data a", "--data b", "--data b", ""} {
		a := answer("rsgd", float64(i+1), 10)
		a.Sampling, a.Program = "", tuner.Program{Script: "same", Command: strings.Fields("train " + arguments + " --lr {alpha}")}
		answers = append(answers, a)
	}
	table, err := New(answers)
	testenv.Check(t, err)
	var names []string
	for _, m := range table.Methods {
		names = append(names, m.Name)
	}
	if got := strings.Join(names, "; "); got != "d; d, --data a; d, --data b" {
		t.Error(got)
	}
	if answers[1].Program.Script = "edited"; Group(answers[0]) == Group(answers[1]) {
		t.Error("an edited program is grouped with the original")
	}
}

func TestAnExcessIsShownAsItWasGiven(t *testing.T) {
	a := answer("rsgd", 5, 10)
	a.Excess = 5
	if table, err := New([]tuner.Answer{a}); err != nil || table.Targets[0].String() != "excess 5" {
		t.Errorf("targets %v, error %v", table.Targets, err)
	}
}
