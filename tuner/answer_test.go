package tuner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func hasNote(a Answer, words string) bool {
	return slices.ContainsFunc(a.Notes, func(note string) bool { return strings.Contains(note, words) })
}

func point(batchSize int, steps, reached float64) objective.Point {
	sfo := steps * float64(batchSize)
	return objective.Point{
		Config: objective.Config{Schedule: objective.Constant, BatchSize: batchSize, Alpha: 0.25},
		Runs:   100, Reached: reached, ReachedCI: [2]float64{reached - 0.05, reached + 0.04}, Steps: steps, SFO: sfo, SFOCI: [2]float64{sfo, sfo},
	}
}

func TestTheKneeHasTheFewestStepsWithinTwiceTheLeastCost(t *testing.T) {
	for _, test := range []struct {
		steps    []float64 // at batch sizes 1, 2, 4, ...
		stepCost float64
		want     int
	}{
		{[]float64{10, 5, 10}, 0, 2},
		{[]float64{10, 15, 5, 10}, 0, 4},
		{[]float64{4, 2, 1, 1}, 0, 4},
		{[]float64{10, 8, 7, 6}, 0, 2},
		{[]float64{10, 8, 7, 6}, 20, 8},
	} {
		var points []objective.Point
		for i, steps := range test.steps {
			points = append(points, point(1<<i, steps, 0.9))
		}
		if got := points[Answer{Rule: objective.Rule{StepCost: test.stepCost}}.knee(points)]; got.BatchSize != test.want {
			t.Errorf("%+v: the knee is %+v", test, got)
		}
	}
}

func TestText(t *testing.T) {
	spec := Spec{Gap: 0.5, Method: objective.Method{Sampling: objective.SamplingShuffle}}
	a := Answer{Study: "s", State: "done", Data: "a\x1b[2J.npy", Trials: 9, Budget: 9, Epsilon: 0.3, MinLoss: 0.2, ExactSFO: 30, Notes: []string{"Mind the `gap`."}}
	a.setSpec(spec, spec.Method.WithDefaults())
	a.conclude([]objective.Point{
		point(3, 10, 0.9), point(16, 3, 0.95), point(4, 8, 0.9), point(2, 5, 0.5),
	}, summary{space: &space{grid: []int{2, 4, 8, 16}}, tried: Range{2, 16}})
	a.Update = update(*a.Best, objective.Hints{Method: a.Method, Centroid: true}, a.Stop)
	a = a.Describe(spec, &dataset.Source{Paths: []string{"-it's.npy"}, Options: dataset.Options{DropInvalid: true, Shrink: 0.1}})

	var text strings.Builder
	check(t, a.WriteText(&text))
	const command = `  critbatch run './-it'"'"'s.npy' --drop-invalid --shrink 0.1 --gap 0.5 --sampling shuffle `
	const want = `Use batch size 3 for 10 steps. 9 runs of 10 end below the target, for 30 gradient evaluations.
The target is a loss below 0.3, which is 0.1 above the least. Of 100 fresh runs, 90% ended below it (95% interval 85% to 94%).
Start at the origin (for matrices, the identity). For k = 0 to 9: draw 3 samples from an order that is shuffled each epoch, ` +
		`let g = -2 * mean(Log(x, sample)) and a = 0.25, and set x = Exp(x, -a g).
The critical batch size is 3; it costs about as much at batch size 4.
The knee is batch size 16, with 3 steps and 48 evaluations: the frontier's fewest steps for at most twice the least cost.
The exact centroid is as cheap, at 30 evaluations: ` + "`critbatch centroid`" + ` gives it.
Note: Mind the --gap.

Run it:
` + command + `--batch 3 --schedule constant --alpha 0.25 --steps 10
Or the knee:
` + command + `--batch 16 --schedule constant --alpha 0.25 --steps 3

schedule  batch  steps  SFO  reached  95% interval  parameters
constant  3      10     30   90%      85% to 94%    --alpha 0.25  (best)
constant  4      8      32   90%      85% to 94%    --alpha 0.25
constant  16     3      48   95%      90% to 99%    --alpha 0.25  (knee)

Study s on a?[2J.npy: done, 9 of 9 trials, under the budget rule.
`
	if text.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &text, want)
	}
}

func TestTheUpdateDefinesItsRetraction(t *testing.T) {
	p := objective.Point{Config: objective.Config{BatchSize: 1, Schedule: objective.Constant, Alpha: 0.5}, Steps: 2}
	got := update(p, objective.Hints{Method: objective.Method{Retraction: objective.RetractionSecondOrder}.WithDefaults()}, objective.StopBudget)
	if !strings.Contains(got, "draw 1 sample with") || !strings.Contains(got, "x = Retract(x, -a g). For matrices, Retract(x, v) is") {
		t.Error(got)
	}
}

func TestStepsThatAreTooShortCountInTheEstimate(t *testing.T) {
	usual, short := start(t, cloud(t), Spec{}), start(t, cloud(t), Spec{Alpha: Range{1e-8, 1e-7}})
	if usual, short := usual.search.coreSeconds(), short.search.coreSeconds(); short < 10*usual {
		t.Errorf("%g seconds for runs of 100,000 steps, and %g for the usual", short, usual)
	}
}

func TestEveryOptimizerSearchesTwoPoints(t *testing.T) {
	two, err := objective.NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, []float64{3, 4}, objective.SolveOptions{})
	check(t, err)
	for _, optimizer := range objective.Optimizers() {
		if a := start(t, two, Spec{Gap: 0.5, Optimizer: optimizer, Trials: 8}).finish().answer(); a.Best == nil {
			t.Errorf("%s: %q", optimizer, a.Notes)
		}
	}
}

func TestATargetWithinRoundingIsRefused(t *testing.T) {
	for _, spec := range []Spec{{Gap: 1e-15}, {Excess: 1e-15}} {
		if _, err := New(cloud(t), spec); !invalid.Is(err) || !strings.Contains(err.Error(), "rounding would decide") {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}

func TestAStartBelowTheTarget(t *testing.T) {
	centred, err := objective.NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, []float64{-3, -1, 1, 3.01}, objective.SolveOptions{})
	check(t, err)
	if a := start(t, centred, Spec{Trials: 10}).finish().answer(); a.Start != objective.StartSample || !hasNote(a, FromSample) || a.Best.Steps == 0 {
		t.Errorf("with the default target: %+v", a)
	}
	for _, spec := range []Spec{{Gap: 0.01}, {Method: objective.Method{Start: objective.StartIdentity}}, {Gap: 100, Method: objective.Method{Start: objective.StartSample}}} {
		if _, err := New(centred, spec); !invalid.Is(err) || !strings.Contains(err.Error(), "already ha") {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}

func TestBaselinesAreNamedWhenAsCheap(t *testing.T) {
	// At this gap, sampling with replacement needs many times the 64 points.
	words := strings.Join(start(t, cloud(t), Spec{Gap: 0.002, Trials: 8}).finish().answer().Sentences(), " ")
	for _, baseline := range []string{"The untuned running mean is", "meets the target and is cheaper, at 64 evaluations", "The exact centroid is cheaper"} {
		if !strings.Contains(words, baseline) {
			t.Errorf("no word of %q in %s", baseline, words)
		}
	}
	words = strings.Join(start(t, cloud(t), quick).finish().answer().Sentences(), " ")
	if strings.Contains(words, "epoch") || strings.Contains(words, "exact") {
		t.Errorf("for a loose target: %s", words)
	}
}

func TestOneBatchSizeIsNotCalledCritical(t *testing.T) {
	a := start(t, cloud(t), Spec{Gap: 0.2, Batch: Fixed(4), Trials: 20}).finish().answer()
	if a.Best == nil || a.CriticalBatchSize != 0 || a.Knee != nil || strings.Contains(strings.Join(a.Sentences(), " "), "critical") {
		t.Errorf("%+v", a)
	}
}

func TestAStepCostRaisesTheBatchSize(t *testing.T) {
	spec := Spec{Gap: 0.05, Schedule: []string{objective.Constant}, Alpha: Fixed(0.1)}
	plain := start(t, cloud(t), spec).finish().answer()
	spec.StepCost = 1000
	if timed := start(t, cloud(t), spec).finish().answer(); timed.CriticalBatchSize <= plain.CriticalBatchSize || timed.Best.Steps >= plain.Best.Steps {
		t.Errorf("with a step cost %+v, and without %+v", timed.Best, plain.Best)
	}
}

func TestNotesSayWhatToChange(t *testing.T) {
	constant, short := []string{objective.Constant}, objective.Method{MaxSteps: 50}
	for _, test := range []struct {
		spec    Spec
		reaches bool
		note    string
	}{
		{Spec{Gap: 0.5, Trials: 3}, true, "Too few trials ran"},
		{Spec{Gap: 0.5, Batch: Range{8, 32}}, true, "edge of the range `batch=8:32`"},
		{Spec{Gap: 0.05, Batch: Range{1, 2}, Rule: firstHit}, true, "knee may lie beyond"},
		{Spec{Gap: 0.5, Batch: Fixed(2)}, true, "batch size was fixed"},
		{Spec{Gap: 0.5, Batch: Fixed(8), Schedule: constant, Alpha: Range{0.001, 0.002}}, true, "edge of the range `alpha=0.001:0.002`"},
		{Spec{Batch: Range{1, 256}, Alpha: Fixed(0.5), Schedule: constant, Method: short}, true, "batch sizes from 1 to 128, constant missed"},
		{Spec{Alpha: Range{1.1, 1.2}, Schedule: constant, Method: short}, false, "steps are too long"},
		{Spec{Alpha: Range{1e200, 1e201}, Schedule: constant, Rule: firstHit}, false, "Try an `alpha` below 1e+200"},
		{Spec{Alpha: Fixed(1e-6), Batch: Range{1, 8}, Method: short}, false, "at `max_steps=50`. The steps are too short"},
		{Spec{Alpha: Fixed(1e-6), Batch: Range{1, 8}, Schedule: []string{objective.Cosine}, Horizon: Fixed(20)}, false, "at `horizon=20`, where the schedule ends. The steps are too short: raise `alpha` or `horizon`"},
		{Spec{Gap: 1e-6, Alpha: Fixed(0.5), Batch: Fixed(1), Schedule: constant, Method: short}, false, "noise"},
	} {
		test.spec.Trials = cmp.Or(test.spec.Trials, 40)
		a := start(t, cloud(t), test.spec).finish().answer()
		if (a.Best != nil) != test.reaches || !hasNote(a, test.note) {
			t.Errorf("%+v: best %v and notes %q, want %q", test.spec, a.Best, a.Notes, test.note)
		}
		if _, err := json.Marshal(a); err != nil {
			t.Errorf("%+v: %v", test.spec, err)
		}
	}
}

func TestInterimBeforeAndAfterTheFirstTrial(t *testing.T) {
	h := start(t, cloud(t), quick)
	for trials, headline := range []string{"No trial has finished yet.", "So far, from 1 trial: use batch size", "So far, from 2 trials:"} {
		a, err := h.search.Interim(t.Context(), h.study)
		if err != nil || a.AnsweredAt != trials || a.State != "running" || !strings.HasPrefix(a.Sentences()[0], headline) {
			t.Errorf("after %d trials: %+v, %v", trials, a, err)
		}
		h.run(1, 1)
	}
}

func TestCurvesFollowTheLoss(t *testing.T) {
	spec := Spec{Epsilon: 0.1, Batch: Fixed(1), Schedule: []string{objective.Constant}, Alpha: Fixed(0.04)}
	curve := start(t, quadratic{1}, spec).finish().answer().Curves[0]
	if want := []int{0, 1, 2, 3, 4, 6, 8, 11, 14}; !slices.Equal(curve.Steps, want) {
		t.Errorf("steps %v, want %v", curve.Steps, want)
	}
	for i, k := range curve.Steps {
		if want := math.Pow(0.92, 2*float64(k)); math.Abs(curve.Loss[i]-want) > 1e-12 {
			t.Errorf("step %d: loss %g, want %g", k, curve.Loss[i], want)
		}
	}
}

func TestTheNextBudgetHasSomethingLeftToTry(t *testing.T) {
	p, fixed := cloud(t), Spec{Schedule: []string{objective.Constant}, Batch: Fixed(256), Alpha: Fixed(0.5)}
	if a := start(t, p, fixed).finish().answer(); a.NextBudget != 0 || !slices.Equal(a.Ranges, []string{"schedule=constant", "batch=256", "alpha=0.5"}) {
		t.Errorf("a study of %q offers %d trials", a.Ranges, a.NextBudget)
	}
	if a := start(t, p, Spec{Trials: 4}).finish().answer(); a.Ranges != nil || !hasNote(a, fmt.Sprintf("`trials=%d`", a.NextBudget)) {
		t.Errorf("a study of %q offers %d trials, and notes %q", a.Ranges, a.NextBudget, a.Notes)
	}
}

func TestNoBudgetIsOfferedWhereTheSettingsMustChange(t *testing.T) {
	diverging := Spec{Schedule: []string{objective.Constant}, Batch: Range{1, 4}, Alpha: Range{50, 100}, Trials: 16}
	if a := start(t, cloud(t), diverging).finish().answer(); a.Best != nil || a.NextBudget != 0 {
		t.Errorf("it found %v, and offers %d trials", a.Best, a.NextBudget)
	}
}

// A start among widely spread points sees a loss that is five times stiffer than from afar.
func TestAStartAmongSpreadPointsNeedsOneStep(t *testing.T) {
	ball, rng := geometry.Poincare{Dim: 50}, rand.New(rand.NewPCG(1, 2))
	points := make([]float64, 400*ball.Dim)
	for p := range slices.Chunk(points, ball.Dim) {
		for i := range p {
			p[i] = 0.7 * rng.NormFloat64()
		}
		p[0] += 2
		ball.Exp(p, make([]float64, ball.Dim), p)
	}
	problem, err := objective.NewCentroid(t.Context(), ball, points, objective.SolveOptions{})
	check(t, err)
	frontier := start(t, problem, Spec{Batch: Range{32, 256}}).finish().answer().Frontier
	if single := filter(frontier, func(p objective.Point) bool { return p.BatchSize >= 128 && p.Steps == 1 }); len(single) != 2*4 {
		t.Errorf("at batch sizes 128 and 256, only these take one step: %v", single)
	}
}
