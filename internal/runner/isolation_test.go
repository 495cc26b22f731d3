package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// endlessSpec is a study whose steps are too short for a trial to end within a test.
func endlessSpec(name string) tuner.Spec {
	spec := tuner.Spec{Name: name, Schedule: []string{objective.Constant}, Alpha: tuner.Range{Low: 1e-9, High: 2e-9}, Trials: tuner.MaxTrials}
	spec.MaxSteps, spec.Time = 100_000_000, tuner.Duration(24*time.Hour)
	return spec
}

func TestSmallStudyOvertakesEndlessTrials(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	serve(t, s, Options{Workers: 1})
	for _, name := range []string{"a", "b", "c"} {
		submit(t, s, endlessSpec(name))
		waitFor(t, s, name, store.Running)
	}
	submit(t, s, quickSpec("small", 20))
	waitFor(t, s, "small", store.Done)
}

func TestWaitingForASuspendedPeerHoldsNoCore(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	peer, err := newRunner(t, s, Options{}).worker.Open(t.Context(), submit(t, s, quickSpec("held-up", tuner.MaxTrials)))
	check(t, err)
	_, _, err = peer.Claim(t.Context())
	check(t, err)

	r := serve(t, s, Options{Workers: 1})
	submit(t, s, quickSpec("small", 20))
	waitFor(t, s, "small", store.Done)
	testenv.WaitFor(t, "a waiting trial to leave the core idle", func() bool {
		trials := trialsOf(t, s, "held-up", 1)
		_, busy := r.Cores()
		return busy == 0 && slices.ContainsFunc(trials, func(t tuner.Trial) bool { return t.State == tuner.Running })
	})
}

func TestStoppingDoesNotWaitForAStuckTrial(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	ctx, interrupt := context.WithCancel(t.Context())
	problem := hook(t, func() {
		if inATrial() {
			interrupt()
			<-t.Context().Done()
		}
	})
	err := newRunner(t, s, Options{Workers: 1}).Complete(ctx, submit(t, s, quickSpec("stuck", 8)), problem)
	if study := find(t, s, "stuck"); !errors.Is(err, context.Canceled) || study.State != store.Queued || len(trialsOf(t, s, "stuck", 0)) > 0 {
		t.Errorf("Complete: %v; study = %+v", err, study)
	}
}

func TestStudiesWaitForMemoryAndShareTheirData(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	first, second := randomSet(1<<19, 1), randomSet(1<<19+1, 1)
	submitOn(t, s, endlessSpec("first"), first)
	submitOn(t, s, endlessSpec("second"), second)
	submitOn(t, s, endlessSpec("first-again"), first)
	submit(t, s, quickSpec("small", 5))
	need, _ := newMemoryAccount(0, 1).need(store.Describe(first).Shape)
	serve(t, s, Options{Workers: 1, Memory: 2*need - 1})

	waitFor(t, s, "small", store.Done)
	waitFor(t, s, "first-again", store.Running)
	if state := find(t, s, "second").State; state != store.Queued {
		t.Errorf("the study that does not fit is %s", state)
	}
	check(t, errors.Join(s.Cancel(t.Context(), "first"), s.Delete(t.Context(), "first-again")))
	waitFor(t, s, "second", store.Running)
}

func TestLargeStudiesLeaveRoomForASmallOne(t *testing.T) {
	small := store.Describe(randomSet(200, 5)).Shape
	for _, large := range []store.Shape{
		{Hash: "many matrices", Dim: 5, Numbers: 5_000_000}, // Once loaded, its studies add no more than a small one.
		{Hash: "large matrices", Dim: 256, Numbers: 3_289_600},
	} {
		memory := newMemoryAccount(900<<20, 2)
		for memory.fits(large) {
			memory.add(large)
		}
		if memory.used == 0 || !memory.fits(small) {
			t.Errorf("%s take %d MiB; a small study fits: %t", large.Hash, memory.used>>20, memory.fits(small))
		}
	}
}

func TestManyCoresKeepNoStudyWaitingForMemory(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	submit(t, s, quickSpec("small", 5))
	serve(t, s, Options{Workers: 64, Memory: 64 << 20})
	waitFor(t, s, "small", store.Done)
}

func TestLargeDataIsSolvedAfterItIsAccepted(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	large := randomSet(maxSolvedAtOnce+1, 1)
	if study := submitOn(t, s, quickSpec("default", 0), large); study.Budget != 0 {
		t.Errorf("before its centroid is known: %+v", study)
	}
	submitOn(t, s, tuner.Spec{Name: "unreachable", Epsilon: 1e-9}, large)
	serve(t, s, Options{})
	waitFor(t, s, "default", store.Done)
	if _, answer := results(t, s, "default"); answer.Budget == 0 || answer.Trials != answer.Budget || answer.Best == nil {
		t.Errorf("answer = %+v", answer)
	}
	waitFor(t, s, "unreachable", store.Failed)
	if _, answer := results(t, s, "unreachable"); !strings.Contains(answer.Error, "f* = ") {
		t.Errorf("error = %q", answer.Error)
	}
}

func TestBrokenDatabaseEndsTheWork(t *testing.T) {
	t.Parallel()
	for want, damage := range map[string]func(t *testing.T, path string){
		"malformed": func(t *testing.T, path string) {
			execute(t, path, `PRAGMA writable_schema = on;
				UPDATE sqlite_master SET rootpage = (SELECT rootpage FROM sqlite_master WHERE name = 'critbatch_details_by_hash') WHERE name = 'trials';
				PRAGMA schema_version = 1000`)
		},
		"no such table": func(t *testing.T, path string) { execute(t, path, `ALTER TABLE critbatch_claims RENAME TO mislaid`) },
		"was removed":   func(t *testing.T, path string) { check(t, os.Remove(path)) },
	} {
		t.Run(want, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "test.db")
			s := open(t, path)
			study := submit(t, s, quickSpec("study", tuner.MaxTrials))
			var once sync.Once
			r := newRunner(t, s, Options{Workers: 1, OnTrial: func(string, tuner.Trial) { once.Do(func() { damage(t, path) }) }})
			err := r.Complete(t.Context(), study, nil)
			if answer, _ := s.Answer(t.Context(), "study"); !strings.Contains(fmt.Sprint(err, answer.Error), want) {
				t.Errorf("Complete: %v; the study's error is %q", err, answer.Error)
			}
		})
	}
}
