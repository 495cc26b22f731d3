package tuner

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/objective"
)

// meanSteps is McCandlish's law with a knee of 64, and an overhead that makes 16 the cheapest batch size.
func meanSteps(c objective.Config) float64 {
	b := float64(c.BatchSize)
	share := c.Alpha * (1 + 64/b) // of the best step size
	return 100 * (1 + 64/b + 256/(b*b)) / (share * (2 - share))
}

// lawful takes that many steps, times a noise of mean 1.
func lawful(_ context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
	steps := meanSteps(c) * math.Exp(0.15*rand.New(rand.NewPCG(seed, 0)).NormFloat64()-0.15*0.15/2)
	if steps <= 0 {
		steps = math.NaN()
	}
	for step, stop := 1, false; !stop; step += 1 + step/200 {
		stop = report(step, steps/float64(step))
	}
	return nil
}

type train = func(context.Context, objective.Config, uint64, func(int, float64) bool) error

func startFrugal(t *testing.T, f train, spec Spec) harness {
	spec.Batch, spec.Alpha = Range{2, 1024}, Range{1e-3, 10}
	search, err := NewFrugal(objective.Loop{Train: f, Epsilon: 1}, spec)
	check(t, err)
	study, err := goptuna.CreateStudy("test", goptuna.StudyOptionLogger(nil), goptuna.StudyOptionSampler(search.Sampler()))
	check(t, err)
	return harness{t, search, study}
}

// optimize goes on after a failed run, as the runner does.
func (h harness) optimize() (err error) {
	for i := 0; i < h.search.Trials() && !errors.Is(err, ErrFinished) && !errors.Is(err, ErrNoRunWorks); i++ {
		err = h.study.Optimize(h.search.Objective, 1)
	}
	return err
}

func TestFrugalSearchFindsAKnownOptimum(t *testing.T) {
	t.Parallel()
	var covered, points int
	for seed := range uint64(4) {
		h := startFrugal(t, lawful, Spec{Seed: seed, MaxRuns: 100}).run(100, 1)
		a := h.answer()
		// The least cost is 9,600, and twice that is reached at a batch size of 126.
		if cost := meanSteps(a.Best.Config) * float64(a.Best.BatchSize); cost > 1.25*9600 || a.KneeBatchSize < 64 || a.KneeBatchSize > 128 {
			t.Errorf("seed %d: %s costs %.0f, and the knee is %g", seed, a.Best.Config, cost, a.KneeBatchSize)
		}
		if a.State != "done" || a.Unconfirmed || a.Best.Runs < 5 || a.Fastest == nil || len(a.Curves) != 1 {
			t.Errorf("seed %d: %+v", seed, a)
		}
		for _, p := range a.Frontier {
			cost := meanSteps(p.Config) * float64(p.BatchSize)
			if points++; p.SFOCI[0] <= cost && cost <= p.SFOCI[1] {
				covered++
			}
			if fresh := count(h.trials()[70:], func(trial Trial) bool { return trial.Config == p.Config }); p.Runs != fresh {
				t.Errorf("%s rests on %d runs, but had %d fresh ones", p.Config, p.Runs, fresh)
			}
		}
	}
	if 100*covered < 85*points {
		t.Errorf("%d of %d intervals hold the truth", covered, points)
	}
}

func TestFrugalSearchOnSeveralWorkersAndSchedules(t *testing.T) {
	t.Parallel()
	a := startFrugal(t, lawful, Spec{MaxRuns: 90, Schedule: []string{objective.Constant, objective.Inverse}}).run(90, 4).answer()
	if a.State != "done" || a.Unconfirmed || len(a.Curves) != 2 || meanSteps(a.Best.Config)*float64(a.Best.BatchSize) > 2*9600 {
		t.Errorf("%+v", a)
	}
}

func TestFrugalSearchAvoidsBatchSizesThatCrash(t *testing.T) {
	t.Parallel()
	for _, largest := range []int{8, 64} {
		h := startFrugal(t, func(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
			if c.BatchSize > largest {
				return errors.New("out of memory")
			}
			return lawful(ctx, c, seed, report)
		}, Spec{MaxRuns: 70})
		check(t, h.optimize())
		a, failed := h.answer(), count(h.trials(), func(trial Trial) bool { return trial.State == Failed })
		if failed < 2 || failed > 6 || a.Frontier[len(a.Frontier)-1].BatchSize != largest {
			t.Errorf("up to %d: %d runs failed, and the frontier is %v", largest, failed, a.Frontier)
		}
	}
}

func TestFrugalSearchEndsEarly(t *testing.T) {
	t.Parallel()
	broken := startFrugal(t, func(context.Context, objective.Config, uint64, func(int, float64) bool) error { return nil }, Spec{})
	if err := broken.optimize(); !errors.Is(err, ErrNoRunWorks) || !strings.Contains(err.Error(), "no loss") || len(broken.trials()) != 3 {
		t.Errorf("a silent program: %v after %d trials", err, len(broken.trials()))
	}
	short := startFrugal(t, lawful, Spec{Method: objective.Method{MaxSteps: 50}})
	err := short.optimize()
	if a := short.answer(); !errors.Is(err, ErrFinished) || a.State != "done" || a.Best != nil || a.Trials > 25 || !strings.Contains(a.Notes[0], "lowest loss") {
		t.Errorf("a target out of reach: %v, %+v", err, a)
	}
}

func TestTooFewRunsToConfirmSaySo(t *testing.T) {
	t.Parallel()
	h := startFrugal(t, func(_ context.Context, _ objective.Config, _ uint64, report func(int, float64) bool) error {
		report(50, 0)
		return nil
	}, Spec{MaxRuns: 3})
	if a := h.finish().answer(); !a.Unconfirmed || a.Best.SFOCI[1] <= a.Best.SFO || !strings.Contains(a.Sentences()[1], "that chose it") {
		t.Errorf("%+v", a)
	}
}

func TestTimeEndsAStudyInTheMiddleOfARun(t *testing.T) {
	t.Parallel()
	h := startFrugal(t, func(ctx context.Context, _ objective.Config, _ uint64, _ func(int, float64) bool) error {
		<-ctx.Done()
		return nil
	}, Spec{Time: Duration(50 * time.Millisecond)})
	if err := h.optimize(); !errors.Is(err, ErrFinished) || h.answer().State != "done" {
		t.Errorf("%v, %+v", err, h.answer())
	}
}

func TestAnAnswerOutOfTimeRestsOnItsChoosingRuns(t *testing.T) {
	t.Parallel()
	h := start(t, cloud(t), Spec{Gap: 0.2, Schedule: []string{objective.Inverse}, Time: Duration(time.Hour)}).run(3, 1)
	h.search.clock.zero = time.Now().Add(-50 * time.Minute)
	if err := h.optimize(); !errors.Is(err, ErrFinished) {
		t.Fatal(err)
	}
	if a := h.answer(); a.State != "done" || a.Unconfirmed || a.NextBudget != a.Budget || !strings.Contains(a.Notes[0], "`time=1h`") {
		t.Errorf("with time to measure it: %+v", a)
	}
	h.search.clock.zero = time.Now().Add(-time.Hour)
	if a := h.answer(); a.State != "done" || !a.Unconfirmed || a.Best == nil {
		t.Errorf("without: %+v", a)
	}
}

func TestACommandMustTakeWhatIsSearched(t *testing.T) {
	const usual = "train {batch_size} {alpha}"
	for want, change := range map[string]func(*Spec){
		"has no {alpha}":    func(s *Spec) { s.Command = s.Command[:2] },
		"has no {schedule}": func(s *Spec) { s.Schedule = PaperSchedules() },
		"has no {power}":    func(s *Spec) { s.Schedule = []string{objective.Inverse} },
		"has {momentum}":    func(s *Spec) { s.Command = append(s.Command, "{momentum}") },
		"needs `epsilon`":   func(s *Spec) { s.Epsilon = 0 },
		"needs the ranges":  func(s *Spec) { s.Batch = Range{} },
		"`sampling` does":   func(s *Spec) { s.Sampling = objective.SamplingShuffle },
		"stop=first-hit":    func(s *Spec) { s.Stop = objective.StopBudget },
		"`max_runs` is":     func(s *Spec) { s.MaxRuns = MaxRuns + 1 },
		"`max_runs` goes":   func(s *Spec) { s.Command, s.MaxRuns = nil, 5 },
	} {
		spec := Spec{Program: Program{Command: strings.Fields(usual)}, Epsilon: 1, Batch: Range{1, 8}, Alpha: Range{0.1, 1}}
		check(t, spec.Validate())
		if change(&spec); spec.Validate() == nil || !strings.Contains(spec.Validate().Error(), want) {
			t.Errorf("got %v, want %q", spec.Validate(), want)
		}
	}
	spec := Spec{Program: Program{Command: []string{"--lr={alpha}", "{schedule} {power}", "{k}{seed}"}}}
	if got := spec.withFrugalDefaults().Schedule; !slices.Equal(got, []string{objective.Constant, objective.Diminishing1, objective.Inverse}) {
		t.Errorf("schedules %v", got)
	}
	if got := spec.Fill(objective.Config{Schedule: objective.Inverse, Alpha: 0.5, Power: 1}, 7); !slices.Equal(got, []string{"--lr=0.5", "inverse 1", "{k}7"}) {
		t.Errorf("filled in: %q", got)
	}
}

func TestFrugalSearchCountsWhatAGrowingBatchCosts(t *testing.T) {
	t.Parallel()
	// Doubling saves over a quarter of the steps, for over ten times the gradients.
	search, err := NewFrugal(objective.Loop{Epsilon: 1, Train: func(_ context.Context, c objective.Config, _ uint64, report func(int, float64) bool) error {
		for step, stop := 1, false; !stop; step++ {
			stop = report(step, (20+40/c.Growth)/float64(step))
		}
		return nil
	}}, Spec{Batch: Fixed(8), Alpha: Fixed(0.1), Growth: Range{1.05, 2}, Stage: Fixed(5), MaxRuns: 30})
	check(t, err)
	study, err := goptuna.CreateStudy("test", goptuna.StudyOptionLogger(nil), goptuna.StudyOptionSampler(search.Sampler()))
	check(t, err)
	a := harness{t, search, study}.run(30, 1).answer()
	if a.Best.Growth > 1.2 || !strings.Contains(a.headline(), "8, growing, and stop") {
		t.Error(a.Best.Config, a.headline())
	}
}

func TestATargetMetAtTheFirstReportGetsANote(t *testing.T) {
	t.Parallel()
	a := startFrugal(t, func(_ context.Context, _ objective.Config, _ uint64, report func(int, float64) bool) error {
		report(1000, 0.5)
		return nil
	}, Spec{MaxRuns: 2}).run(2, 1).answer()
	if !strings.Contains(strings.Join(a.Notes, " "), "first loss") || !strings.Contains(a.evidence(), "the 1 run that") {
		t.Error(a.Notes, a.evidence())
	}
}
