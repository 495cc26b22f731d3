package tuner

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/medianstopping"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

var (
	quick    = Spec{Gap: 0.2, Trials: 120, Seed: 7}
	firstHit = objective.Rule{Stop: objective.StopFirstHit}
)

func TestOneSeedGivesOneStudy(t *testing.T) {
	p := cloud(t)
	alone := start(t, p, quick).run(120, 1)

	resumed := start(t, p, quick).run(45, 3)
	resumed = start(t, p, quick, goptuna.StudyOptionStorage(resumed.study.Storage)).run(75, 2)

	first := start(t, p, quick)
	second := start(t, p, quick, goptuna.StudyOptionStorage(first.study.Storage))
	var processes sync.WaitGroup
	for _, h := range []harness{first, second} {
		processes.Go(func() {
			if err := h.study.Optimize(h.search.Objective, 60); err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()

	watched := start(t, p, quick)
	for range 12 {
		_, err := watched.run(10, 4).search.Interim(t.Context(), watched.study)
		check(t, err)
	}

	for name, h := range map[string]harness{
		"50 workers": start(t, p, quick).run(120, 50), "resumed": resumed, "two searches": second, "watched": watched,
	} {
		if !slices.Equal(h.trials(), alone.trials()) {
			t.Errorf("%s: the trials differ from one worker's", name)
		}
		if got, want := h.answer(), alone.answer(); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: answer %+v, want %+v", name, got, want)
		}
	}

	other := quick
	other.Seed++
	if slices.Equal(start(t, p, other).finish().trials(), alone.trials()) {
		t.Error("another seed gave the same trials")
	}
}

func TestGoptunaNamesTheAnswer(t *testing.T) {
	fixed := Spec{Gap: 0.2, Trials: 40, Schedule: []string{objective.Diminishing2}, Alpha: Fixed(0.3)}
	tpe, random := quick, quick
	tpe.Sampler, random.Sampler = "tpe", "random"
	adam := Spec{Gap: 0.2, Trials: 40, Optimizer: objective.Adam, Warmup: Range{1, 3}, Rule: firstHit}
	for _, spec := range []Spec{quick, fixed, tpe, random, adam} {
		h := start(t, cloud(t), spec).run(spec.Trials, 1)
		best := h.answer().Best.Config
		want := map[string]any{"schedule": best.Schedule}
		for _, p := range best.Params() {
			if want[p.Name] = best.Get(p); p.Integer {
				want[p.Name] = int(best.Get(p))
			}
		}
		if got, err := h.study.GetBestParams(); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: GetBestParams gives %v, %v, want %v", spec, got, err, want)
		}
	}
}

func TestAResumedStockSamplerRepeatsNoTrial(t *testing.T) {
	for _, name := range []string{"random", "tpe"} {
		spec := Spec{Gap: 0.2, Sampler: name, Schedule: []string{objective.Constant}}
		storage := goptuna.StudyOptionStorage(goptuna.NewInMemoryStorage())
		start(t, cloud(t), spec, storage).run(1, 1)
		if trials := start(t, cloud(t), spec, storage).run(1, 1).trials(); trials[0].Config == trials[1].Config {
			t.Errorf("%s tried %v twice", name, trials[0].Config)
		}
	}
}

func TestTheBestFirstHitIsNotLuck(t *testing.T) {
	h := start(t, cloud(t), Spec{Gap: 0.2, Trials: 120, Rule: firstHit}).finish()
	frozen, err := h.study.Storage.GetBestTrial(h.study.ID)
	check(t, err)
	if best := TrialOf(frozen); stats.StandardError(best.Point) > bestPrecision*best.SFO {
		t.Errorf("the best trial is known only roughly: %+v", best)
	}
	for _, trial := range h.trials() {
		if trial.State == Complete && (trial.Reached != 1 || trial.FinalLoss == 0 || trial.FinalLoss >= h.search.meter.Hints.Epsilon) {
			t.Errorf("complete without reaching the target: %+v", trial)
		}
	}
	if fresh := h.answer().Best; fresh.SFO == TrialOf(frozen).SFO {
		t.Errorf("the answer repeats the trial's own mean, %g", fresh.SFO)
	}
}

func TestThePrunerSavesWork(t *testing.T) {
	calls := func(p goptuna.Pruner) int64 {
		h := start(t, cloud(t), Spec{Gap: 0.2, Trials: 120, Rule: firstHit})
		if p != nil {
			h.study.Pruner = p
		}
		return h.finish().answer().OracleCalls
	}
	never := medianstopping.NewMedianPruner()
	never.NStartUpTrials = MaxTrials
	if with, without := calls(nil), calls(never); with >= without {
		t.Errorf("%d oracle calls with the pruner, %d without", with, without)
	}
}

func TestAHopelessTrialCostsLittle(t *testing.T) {
	h := start(t, cloud(t), Spec{Gap: 0.2, Batch: Fixed(1), Schedule: []string{objective.Constant}, Alpha: Range{1e-6, 2}}).run(20, 1)
	for _, step := range []float64{1e-5, 1.9} {
		check(t, h.study.EnqueueTrial(map[string]float64{"alpha": step}))
	}
	limit := 3 * stats.FirstRung * h.answer().Best.SFO
	for _, trial := range h.run(2, 1).trials()[20:] {
		if trial.State != Pruned || float64(trial.OracleCalls) > limit || trial.Alpha != 1e-5 && trial.Alpha != 1.9 {
			t.Errorf("want an enqueued step size, pruned within %.0f calls: %+v", limit, trial)
		}
	}
}

func TestFindsTheStepSizeAtAnyScale(t *testing.T) {
	for _, stiffness := range []float64{1e-4, 1, 3e5} {
		for _, gradient := range []string{objective.GradientMean, objective.GradientSum} {
			spec := Spec{Epsilon: 1e-4 * stiffness, Batch: Fixed(4), Method: objective.Method{Gradient: gradient}, Trials: 30}
			if best := start(t, quadratic{stiffness}, spec).finish().answer().Best; best == nil || best.Steps != 1 {
				t.Errorf("stiffness %g, %s: best %+v, want one step", stiffness, gradient, best)
			}
		}
	}
}

func TestADeterministicSpaceIsTriedOnceInFull(t *testing.T) {
	// With a summed gradient each step scales the loss by (1 - 0.04 b)², where b divides the 8 samples.
	spec := Spec{
		Epsilon: 0.01, Batch: Range{1, 8}, Schedule: []string{objective.Constant}, Alpha: Fixed(0.02), Trials: 1000,
		Method: objective.Method{Sampling: objective.SamplingSequential, Gradient: objective.GradientSum},
	}
	h := start(t, quadratic{1}, spec).finish()
	var tried []int
	for _, trial := range h.trials() {
		tried = append(tried, trial.BatchSize)
		if trial.Runs != 1 {
			t.Errorf("%d runs of a deterministic method", trial.Runs)
		}
	}
	if slices.Sort(tried); !slices.Equal(tried, []int{1, 2, 3, 4, 5, 6, 7, 8}) {
		t.Errorf("tried batch sizes %v", tried)
	}
	frontier := h.answer().Frontier
	for i, b := range []float64{1, 2, 4, 8} {
		if want := math.Ceil(math.Log(0.1) / math.Log(1-0.04*b)); frontier[i].Steps != want {
			t.Errorf("batch size %g: %g steps, want %g", b, frontier[i].Steps, want)
		}
	}
}

func TestGoesOnPastDeadAndFailedTrials(t *testing.T) {
	h := start(t, cloud(t), quick).run(10, 1)
	_, err := h.study.Storage.CloneTrial(h.study.ID, goptuna.FrozenTrial{
		State: goptuna.TrialStateRunning, DatetimeStart: time.Now().Add(-takeoverAfter),
	})
	check(t, err)
	if h.study.Optimize(func(goptuna.Trial) (float64, error) { return 0, errors.New("broken") }, 1) == nil {
		t.Fatal("the broken trial did not fail")
	}
	if a := h.run(108, 2).answer(); a.Trials != 120 || a.Best == nil || !hasNote(a, "2 of the trials failed") {
		t.Errorf("answer %+v", a)
	}
}

func TestCancellingEndsAWait(t *testing.T) {
	h := start(t, cloud(t), quick)
	for range 8 {
		_, err := h.study.Storage.CreateNewTrial(h.study.ID)
		check(t, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	h.study.WithContext(ctx)
	if err := h.study.Optimize(h.search.Objective, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestWorksOnAStorageThatForgets(t *testing.T) {
	p := cloud(t)
	got := start(t, p, quick, goptuna.StudyOptionStorage(goptuna.NewBlackHoleStorage(2*lag))).run(120, 1).answer()
	if want := start(t, p, quick).finish().answer(); !reflect.DeepEqual(got, want) {
		t.Errorf("answer %+v, want %+v", got, want)
	}
}

func TestAStudyOfHoursIsRefusedUnlessItIsBounded(t *testing.T) {
	spec := Spec{Gap: 1e-9}
	if _, err := New(cloud(t), spec); !invalid.Is(err) || !strings.Contains(err.Error(), "hours on one core") || !strings.Contains(err.Error(), "svrg") {
		t.Errorf("got %v", err)
	}
	spec.Time = Duration(time.Minute)
	if left := start(t, cloud(t), spec).search.Initial().SecondsLeft; left != 60 {
		t.Errorf("with a minute allowed, it needs %g seconds", left)
	}
	if notes := start(t, cloud(t), spec).search.Initial().Notes; !slices.Contains(notes, TightTarget) {
		t.Errorf("its notes are %q", notes)
	}
	if left := start(t, cloud(t), Spec{Gap: 1e-9, Optimizer: objective.SVRG}).search.Initial().SecondsLeft; left > 60 {
		t.Errorf("SVRG needs %g seconds", left)
	}
}
