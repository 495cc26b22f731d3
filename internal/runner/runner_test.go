package runner

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/c-bata/goptuna"
	rdb "github.com/c-bata/goptuna/rdb.v2"
	"github.com/libtnb/sqlite"
	"gorm.io/gorm"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

func TestAnyWorkersGiveTheSameStudy(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	for name, workers := range map[string]int{"one": 1, "many": 48} {
		r := New(s, Options{Workers: workers})
		if workers > 1 { // An extension changes nothing either.
			check(t, r.Complete(t.Context(), submit(t, r, quickSpec(name, 50))))
		}
		check(t, r.Complete(t.Context(), submit(t, r, quickSpec(name, 120))))
	}
	sameResults(t, s, "many", "one", 120)
}

func sameResults(t *testing.T, s *store.Store, name, reference string, budget int) {
	t.Helper()
	trials, answer := results(t, s, name)
	wantTrials, wantAnswer := results(t, s, reference)
	if len(trials) != budget || answer.State != store.Done || answer.Trials != budget || answer.Best == nil {
		t.Fatalf("%d trials, want %d; answer = %+v", len(trials), budget, answer)
	}
	for i, trial := range trials {
		if trial != wantTrials[i] || trial.Number != i || trial.State == tuner.Running {
			t.Fatalf("trial %d = %#v\nwant %#v", i, trial, wantTrials[i])
		}
	}
	if !reflect.DeepEqual(answer, wantAnswer) {
		t.Errorf("answer = %+v\nwant %+v", answer, wantAnswer)
	}
}

func TestStockGoptunaFindsTheSameBest(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	s := open(t, path)
	orm, err := gorm.Open(sqlite.Open(path))
	check(t, err)
	db, _ := orm.DB()
	defer db.Close()
	for _, sampler := range []string{"frontier", "tpe", "random"} {
		spec := quickSpec(sampler, 60)
		spec.Sampler, spec.Batch = sampler, tuner.Range{Low: 3, High: 12}
		r := New(s, Options{Workers: 2})
		check(t, r.Complete(t.Context(), submit(t, r, spec)))
		_, answer := results(t, s, sampler)

		study, err := goptuna.LoadStudy(sampler, goptuna.StudyOptionStorage(rdb.NewStorage(orm)))
		check(t, err)
		params, err := study.GetBestParams()
		check(t, err)
		if best := answer.Best; params["batch_size"] != best.BatchSize || params["schedule"] != best.Schedule || params["alpha"] != best.Alpha {
			t.Errorf("%s: GetBestParams = %v, but the answer is %+v", sampler, params, best)
		}
	}
}

// hooked is a problem that calls a function before each gradient.
type hooked struct {
	objective.Solved
	hook func()
}

func (h hooked) Gradient(dst, x []float64, batch []int) {
	h.hook()
	h.Solved.Gradient(dst, x, batch)
}

func TestPanicFailsOneTrial(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	r := New(s, Options{Workers: 1})
	var thrown atomic.Bool
	plan, err := r.Plan(t.Context(), quickSpec("panic", 8), randomSet(30, 2))
	check(t, err)
	plan.problem = hooked{plan.problem, func() {
		if thrown.Load() {
			return
		}
		if study, _ := s.Study(t.Context(), "panic"); study.State == store.Running && !thrown.Swap(true) {
			panic("boom")
		}
	}}
	study, err := r.Submit(t.Context(), plan)
	check(t, err)
	check(t, r.Complete(t.Context(), study))

	trials, answer := results(t, s, "panic")
	failed := slices.DeleteFunc(trials, func(t tuner.Trial) bool { return t.State != tuner.Failed })
	if len(failed) != 1 || !strings.Contains(failed[0].Reason, "boom") || answer.State != store.Done || answer.Trials != 8 {
		t.Errorf("failed trials = %+v; answer = %+v", failed, answer)
	}
}

func TestPanicInTheAnswerFailsOneStudy(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	r := New(s, Options{Workers: 2})
	plan, err := r.Plan(t.Context(), quickSpec("panic", 8), randomSet(30, 2))
	check(t, err)
	plan.problem = hooked{plan.problem, func() {
		if bytes.Contains(debug.Stack(), []byte(".Measure")) { // only an answer's fresh runs
			panic("boom")
		}
	}}
	study, err := r.Submit(t.Context(), plan)
	check(t, err)
	check(t, r.Complete(t.Context(), study))

	if trials, answer := results(t, s, "panic"); answer.State != store.Failed || answer.Error != "panic: boom" || len(trials) == 0 {
		t.Errorf("%d trials; answer = %+v", len(trials), answer)
	}
}

func TestInterruptionKeepsTheWorkDone(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	r := New(s, Options{Workers: 2})
	r.parting = time.Minute
	ctx, interrupt := context.WithCancel(t.Context())
	study := submit(t, r, quickSpec("long", tuner.MaxTrials))
	go func() {
		for answer := (tuner.Answer{}); answer.Best == nil && sleep(ctx, 20*time.Millisecond) == nil; {
			answer, _ = s.Answer(ctx, "long")
		}
		interrupt() // once there is an interim answer
	}()
	if err := r.Complete(ctx, study); !errors.Is(err, context.Canceled) {
		t.Fatalf("Complete: %v", err)
	}
	trials, answer := results(t, s, "long")
	if answer.State != store.Queued || len(trials) == 0 || len(trials) != answer.Trials {
		t.Errorf("%d trials are listed; answer = %+v", len(trials), answer)
	}
	var calls int64
	for _, trial := range trials {
		calls += trial.OracleCalls
	}
	if answer.OracleCalls != calls {
		t.Errorf("the answer rests on %d oracle calls, of the %d that were made", answer.OracleCalls, calls)
	}
	if i := slices.IndexFunc(trials, func(t tuner.Trial) bool { return t.State == tuner.Running || t.State == tuner.Failed }); i >= 0 {
		t.Errorf("the interruption left %+v", trials[i])
	}
}

func TestDamagedStudyFails(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	s := open(t, path)
	damaged := submit(t, New(s, Options{}), quickSpec("damaged", 5))
	execute(t, path, `UPDATE critbatch_dataset_parts SET content = 'junk'`)
	check(t, New(s, Options{}).Complete(t.Context(), damaged))
	if _, answer := results(t, s, "damaged"); answer.State != store.Failed || !strings.Contains(answer.Error, "damaged") {
		t.Errorf("answer = %+v", answer)
	}
}

func execute(t *testing.T, path, statement string) {
	t.Helper()
	orm, err := gorm.Open(sqlite.Open(path))
	check(t, err)
	db, _ := orm.DB()
	check(t, errors.Join(orm.Exec(statement).Error, db.Close()))
}
