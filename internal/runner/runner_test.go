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

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

func TestAnyWorkersGiveTheSameStudy(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	for name, workers := range map[string]int{"one": 1, "many": 48} {
		if workers > 1 { // An extension changes nothing either.
			complete(t, s, workers, quickSpec(name, 50))
		}
		complete(t, s, workers, quickSpec(name, 120))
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
		complete(t, s, 2, spec)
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

// hook returns a problem that calls f at every gradient.
func hook(t *testing.T, f func()) objective.Solved {
	problem, err := solveCentroid(t.Context(), randomSet(30, 2), 1)
	check(t, err)
	return hooked{problem, f}
}

// inATrial is too slow to call at every gradient.
func inATrial() bool { return bytes.Contains(debug.Stack(), []byte("(*job).runTrial(")) }

func TestPanicFailsOneTrial(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	var thrown atomic.Bool
	problem := hook(t, func() {
		if !thrown.Load() && inATrial() && !thrown.Swap(true) {
			panic("boom")
		}
	})
	check(t, newRunner(t, s, Options{Workers: 1}).Complete(t.Context(), submit(t, s, quickSpec("panic", 8)), problem))

	trials, answer := results(t, s, "panic")
	failed := slices.DeleteFunc(trials, func(t tuner.Trial) bool { return t.State != tuner.Failed })
	if len(failed) != 1 || !strings.Contains(failed[0].Reason, "boom") || answer.State != store.Done || answer.Trials != 8 {
		t.Errorf("failed trials = %+v; answer = %+v", failed, answer)
	}
}

func TestPanicInTheAnswerFailsOneStudy(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	var finished atomic.Int64
	problem := hook(t, func() {
		if finished.Load() == 8 {
			panic("boom")
		}
	})
	r := newRunner(t, s, Options{Workers: 2, OnTrial: func(string, tuner.Trial) { finished.Add(1) }})
	check(t, r.Complete(t.Context(), submit(t, s, quickSpec("panic", 8)), problem))

	if trials, answer := results(t, s, "panic"); answer.State != store.Failed || answer.Error != "panic: boom" || len(trials) == 0 {
		t.Errorf("%d trials; answer = %+v", len(trials), answer)
	}
}

func TestInterruptionKeepsTheWorkDone(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	r := newRunner(t, s, Options{Workers: 2})
	ctx, interrupt := context.WithCancel(t.Context())
	study := submit(t, s, quickSpec("long", tuner.MaxTrials))
	go func() {
		for answer := (tuner.Answer{}); answer.Best == nil && parallel.Delay(ctx, 20*time.Millisecond) == nil; {
			answer, _ = s.Answer(ctx, "long")
		}
		interrupt() // once there is an interim answer
	}()
	if err := r.Complete(ctx, study, nil); !errors.Is(err, context.Canceled) {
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
	damaged := submit(t, s, quickSpec("damaged", 5))
	execute(t, path, `UPDATE critbatch_dataset_parts SET content = 'junk'`)
	check(t, newRunner(t, s, Options{}).Complete(t.Context(), damaged, nil))
	if _, answer := results(t, s, "damaged"); answer.State != store.Failed || !strings.Contains(answer.Error, "damaged") {
		t.Errorf("answer = %+v", answer)
	}
}

func execute(t *testing.T, path, statement string) {
	t.Helper()
	orm, err := gorm.Open(sqlite.Open(path + "?_pragma=busy_timeout(10000)"))
	check(t, err)
	db, _ := orm.DB()
	check(t, errors.Join(orm.Exec(statement).Error, db.Close()))
}
