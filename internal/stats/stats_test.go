package stats

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

var firstHit = objective.Rule{Stop: objective.StopFirstHit}

// numbers returns the experiment of averaging values to a squared error below margin.
func numbers(t *testing.T, margin float64, values ...float64) objective.Experiment {
	p, err := objective.NewCentroid(t.Context(), geometry.Euclidean{Dim: 1}, values, objective.SolveOptions{})
	testenv.Check(t, err)
	return objective.Experiment{Problem: p, Epsilon: p.MinLoss() + margin}
}

func load(t *testing.T, path string, gap float64) objective.Experiment {
	set, err := dataset.Load(t.Context(), path, dataset.Options{}, nil)
	testenv.Check(t, err)
	p, err := objective.NewCentroid(t.Context(), set.Manifold(), set.Points, objective.SolveOptions{})
	testenv.Check(t, err)
	return objective.Experiment{Problem: p, Epsilon: (1 + gap) * p.MinLoss()}
}

func fullStep(batchSize int) objective.Config {
	return objective.Config{BatchSize: batchSize, Schedule: objective.Constant, Alpha: 0.5}
}

// Each step lands on a sample, and one sample in four is below the target: K is geometric.
func TestIntervalsCoverTheTruth(t *testing.T) {
	m := NewMeter(numbers(t, 1, 4, 7, 10, 19), firstHit, 0)
	var means, shares int
	for m.Seed = range uint64(200) {
		p, err := m.Measure(t.Context(), fullStep(1), Effort{Runs: 300})
		testenv.Check(t, err)
		if p.SFOCI[0] <= 4 && 4 <= p.SFOCI[1] {
			means++
		}
		p, err = m.AtSteps(t.Context(), fullStep(1), 3, 300)
		testenv.Check(t, err)
		if p.ReachedCI[0] <= 0.25 && 0.25 <= p.ReachedCI[1] {
			shares++
		}
	}
	if min(means, shares) < 180 || max(means, shares) > 198 {
		t.Errorf("of 200 95%% intervals, %d covered the mean and %d the share", means, shares)
	}
}

var runningMean = objective.Config{BatchSize: 1, Schedule: objective.Inverse, Alpha: 0.5, Power: 1}

// normal returns an experiment on normal samples, and the K of their running mean. After
// k steps, that has a squared error of chi-squared over k.
func normal(t *testing.T, confidence float64) (e objective.Experiment, steps float64) {
	const margin = 0.02
	values := make([]float64, 2000)
	for i := range values {
		values[i] = 5 + distuv.UnitNormal.Quantile((float64(i)+0.5)/2000)
	}
	return numbers(t, margin, values...), distuv.ChiSquared{K: 1}.Quantile(confidence) / margin
}

func TestABudgetMatchesItsClosedForm(t *testing.T) {
	for _, confidence := range []float64{0.5, 0.9, 0.99} {
		e, want := normal(t, confidence)
		m := NewMeter(e, objective.Rule{Confidence: confidence}, 1)
		p, err := m.Measure(t.Context(), runningMean, Effort{Runs: 4096})
		if err != nil || math.Abs(p.Steps/want-1) > 0.12 || !m.Holds(p) {
			t.Errorf("confidence %g: %+v, %v, want %.0f steps", confidence, p, err, want)
		}
	}
}

func TestFewRunsLowerAnExpectedKOnlyIfItIsTooHigh(t *testing.T) {
	e, k := normal(t, objective.DefaultConfidence)
	m := NewMeter(e, objective.Rule{}, 0)
	lowered := func(expected float64) (seeds int) {
		for m.Seed = range uint64(200) {
			s := m.NewSeries(runningMean, 0)
			testenv.Check(t, s.Grow(t.Context(), FirstRung, 0, Limit{Expected: int(expected)}))
			if int(s.Steps) < int(expected) {
				seeds++
			}
		}
		return seeds
	}
	if right, high := lowered(k), lowered(3*k); right > 2 || high < 160 {
		t.Errorf("of 200 seeds, %d lowered the true K and %d three times that", right, high)
	}
}

// Four samples in five meet the target, at every step. Some step has nine in ten by luck.
func TestAShareThatHoversBelowTheConfidenceHasNoK(t *testing.T) {
	m := NewMeter(numbers(t, 2, 9, 9, 9, 9, 14), objective.Rule{}, 0)
	for m.Seed = range uint64(30) {
		if p, err := m.Measure(t.Context(), fullStep(1), Effort{Runs: 256}); err != nil || m.Holds(p) {
			t.Errorf("seed %d: %+v, %v", m.Seed, p, err)
		}
	}
}

func TestConfirmRaisesAKThatFallsShort(t *testing.T) {
	m := NewMeter(numbers(t, 0.3, 3, 3), objective.Rule{}, 0)
	halving := objective.Point{Config: objective.Config{BatchSize: 1, Schedule: objective.Constant, Alpha: 0.25}, Steps: 2}
	if p, err := m.Confirm(t.Context(), halving, 64); err != nil || p.Steps != 3 || p.Reached != 1 {
		t.Errorf("%+v, %v, want the 3 steps from 3 to 0.375", p, err)
	}
}

func TestRandomRunsThatAgreeStillLeaveDoubt(t *testing.T) {
	p, err := NewMeter(numbers(t, 1, 3, 3), firstHit, 0).Measure(t.Context(), fullStep(64), Effort{Runs: 32})
	if err != nil || p.SFOCI != [2]float64{64, 70} {
		t.Errorf("%+v, %v", p, err)
	}
}

func TestTies(t *testing.T) {
	point := func(b int, sfo, margin float64) objective.Point {
		return objective.Point{Config: objective.Config{BatchSize: b}, SFO: sfo, SFOCI: [2]float64{sfo - margin, sfo + margin}}
	}
	points := []objective.Point{point(3, 100, 3), point(8, 111, 0), point(4, 104, 4), point(2, 106, 4), point(16, 350, 400)}
	for rule, want := range map[objective.Rule][]int{firstHit: {4}, {}: {2, 4}} {
		if got := (Criterion{Rule: rule.WithDefaults()}).TiedBatchSizes(points[0], points); !slices.Equal(got, want) {
			t.Errorf("%+v: %v, want %v", rule, got, want)
		}
	}
}

// These are trials of `critbatch tune --seed 3 --gap 0.05` as the first release stored them.
func TestFirstHitsAreThoseOfStoredStudies(t *testing.T) {
	m := NewMeter(load(t, "", 0.05), firstHit, 3)
	for _, want := range []objective.Point{
		{Config: objective.Config{BatchSize: 16, Schedule: objective.Diminishing1, Alpha: 0.5}, Runs: 256, SFO: 24.4375},
		{Config: objective.Config{BatchSize: 2, Schedule: objective.Diminishing2, Alpha: 0.403, Gamma: 0.886, Period: 1, Decays: 10}, Runs: 128, SFO: 13.046875},
	} {
		if got, err := m.Measure(t.Context(), want.Config, Effort{Runs: want.Runs}); err != nil || got.SFO != want.SFO {
			t.Errorf("%v: %g, %v, want %g", want.Config, got.SFO, err, want.SFO)
		}
	}
}

func TestSharesMatchTheReference(t *testing.T) {
	content, err := os.ReadFile(testenv.Shared(t, "reference/budget.json"))
	testenv.Check(t, err)
	var rows map[string][]objective.Point
	testenv.Check(t, json.Unmarshal(content, &rows))
	for name, points := range rows {
		m := NewMeter(load(t, testenv.Shared(t, "data/"+name), 0.01), objective.Rule{}, 0)
		for _, want := range points {
			runs := min(want.Runs, 1000)
			got, err := m.AtSteps(t.Context(), want.Config, int(want.Steps), runs)
			if spread := math.Sqrt(2 * want.Reached * (1 - want.Reached) / float64(runs)); err != nil || math.Abs(got.Reached-want.Reached) > 3*spread {
				t.Errorf("%s, %v: %g of the runs, %v, want %g", name, want.Config, got.Reached, err, want.Reached)
			}
		}
	}
}
