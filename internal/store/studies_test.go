package store_test

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// TestStore runs its cases one after another on one database of each kind,
// since a PostgreSQL server is slow to make.
func TestStore(t *testing.T) {
	t.Parallel()
	pgtest.Each(t, func(t *testing.T, dsn string) {
		s := open(t, dsn)
		t.Run("names", func(t *testing.T) { testNames(t, s) })
		t.Run("budget", func(t *testing.T) { testBudget(t, s) })
		t.Run("repair", func(t *testing.T) { testRepair(t, s, dsn) })
		t.Run("datasets", func(t *testing.T) { testDatasets(t, s) })
		t.Run("outcomes", func(t *testing.T) { testOutcomes(t, s, dsn) })
		t.Run("competition", func(t *testing.T) { testCompetition(t, s) })
		t.Run("cancel", func(t *testing.T) { testCancel(t, s) })
		t.Run("takeover", func(t *testing.T) { testTakeover(t, s) })
		t.Run("liveness", func(t *testing.T) { testLiveness(t, s) })
		t.Run("start", func(t *testing.T) { testStart(t, s) })
		t.Run("briefs", func(t *testing.T) { testBriefs(t, s) })
		t.Run("delete", func(t *testing.T) { testDelete(t, s, dsn) })
	})
}

func testNames(t *testing.T, s *store.Store) {
	first := submit(t, s, submission("", 5))
	if !strings.HasPrefix(first.Name, "scalars-") {
		t.Errorf("derived name = %q", first.Name)
	}
	same := submission("", 5)
	same.Spec.Gap, same.Spec.Sampling, same.Spec.Data = objective.DefaultGap, objective.SamplingIID, "moved/scalars.csv"
	for key, change := range map[string]func(*request){
		"data":  func(sub *request) { sub.Set = scalars(2, 40) },
		"gap":   func(sub *request) { sub.Spec.Gap = 0.02 },
		"seed":  func(sub *request) { sub.Spec.Seed = 1 },
		"batch": func(sub *request) { sub.Spec.Batch = tuner.Fixed(4) },
	} {
		other := same
		change(&other)
		if submit(t, s, other).ID == first.ID {
			t.Errorf("another %s gave the same study", key)
		}
		other.Spec.Name = first.Name
		if _, err := other.send(t.Context(), s); !errors.Is(err, store.ErrConflict) || !strings.Contains(err.Error(), "("+key+")") {
			t.Errorf("another %s under the same name: %v", key, err)
		}
	}
	if submit(t, s, same).ID != first.ID || find(t, s, "").ID != first.ID {
		t.Error("spelling out the defaults did not bring back the first study as the newest")
	}
	for _, name := range []string{"absent", "a\x00b", "\xff", "' OR ''='"} {
		if _, err := s.Answer(t.Context(), name); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("Answer(%q): %v", name, err)
		}
	}
}

func testBudget(t *testing.T, s *store.Store) {
	_, session := join(t, s, submit(t, s, submission("budget", 2)))
	finish(t, session, claim(t, session), 1, nil)
	finish(t, session, claim(t, session), 1, nil)
	check(t, session.SaveFinal(t.Context(), tuner.Answer{CriticalBatchSize: 7}))
	for _, step := range []struct {
		cancel, fromConfig bool
		trials             int
		state              string
		budget             int
	}{
		{trials: 2, state: store.Done, budget: 2},
		{trials: 1, state: store.Done, budget: 2},
		{trials: 9, state: store.Queued, budget: 9},
		{fromConfig: true, trials: 4, state: store.Queued, budget: 9},
		{trials: 4, state: store.Queued, budget: 4},
		{cancel: true, fromConfig: true, trials: 6, state: store.Cancelled, budget: 4},
		{trials: 4, state: store.Queued, budget: 4},
	} {
		if step.cancel {
			check(t, s.Cancel(t.Context(), "budget"))
		}
		sub := submission("budget", step.trials)
		sub.FromConfig = step.fromConfig
		if got := submit(t, s, sub); got.State != step.state || got.Budget != step.budget {
			t.Errorf("after %+v: %+v", step, got)
		}
	}
	// The old session is out of date, and may neither start a trial nor end the study.
	_, claimed, err := session.Claim(t.Context())
	check(t, errors.Join(err, session.SaveFinal(t.Context(), tuner.Answer{CriticalBatchSize: 8})))
	if a, err := s.Answer(t.Context(), "budget"); claimed || a.State == store.Done || a.CriticalBatchSize != 7 || a.Trials != 2 {
		t.Errorf("claimed = %t; answer = %+v, %v", claimed, a, err)
	}
}

func testDatasets(t *testing.T, s *store.Store) {
	large := scalars(3, 600_000) // more than one part
	large.Notes = []string{"a note"}
	large.Source = dataset.Source{Paths: []string{"my/scalars.csv"}, Options: dataset.Options{DropInvalid: true}}
	data, err := s.PutDataset(t.Context(), large)
	check(t, err)
	hash := data.Hash
	got, err := s.Dataset(t.Context(), hash)
	check(t, err)
	if !reflect.DeepEqual(got, large) {
		t.Error("the data set came back changed")
	}
	used := submission("uses-data", 1)
	submit(t, s, used)
	for i := range store.MaxUnusedDatasets {
		_, err := s.PutDataset(t.Context(), scalars(uint64(100+i), 3))
		check(t, err)
	}
	if _, err := s.Dataset(t.Context(), hash); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("the oldest unused data set is still there: %v", err)
	}
	for _, kept := range []string{used.Set.Hash(), scalars(100, 3).Hash()} {
		_, err = s.Dataset(t.Context(), kept)
		check(t, err)
	}
}

// testRepair damages a stored data set in each way, and stores it again.
func testRepair(t *testing.T, s *store.Store, dsn string) {
	sub := submission("repair", 1)
	sub.Set = scalars(4, 300_000) // three parts
	submit(t, s, sub)
	hash := sub.Set.Hash()
	for _, damage := range []string{
		`UPDATE critbatch_dataset_parts SET content = 'junk' WHERE hash = $1 AND part = 1`,
		`DELETE FROM critbatch_dataset_parts WHERE hash = $1 AND part > 0`,
		`INSERT INTO critbatch_dataset_parts VALUES ($1, 3, 'junk')`,
	} {
		_, err := connect(t, dsn).Exec(damage, hash)
		check(t, err)
		if _, err := s.Dataset(t.Context(), hash); !errors.Is(err, store.ErrDamaged) {
			t.Errorf("after %s: %v", damage, err)
		}
		_, err = s.PutDataset(t.Context(), sub.Set)
		check(t, err)
		if got, err := s.Dataset(t.Context(), hash); err != nil || !slices.Equal(got.Points, sub.Set.Points) {
			t.Errorf("storing it again did not undo %s: %v", damage, err)
		}
	}
}

func testLiveness(t *testing.T, s *store.Store) {
	worker, session := join(t, s, submit(t, s, submission("liveness", 2)))
	claim(t, session)
	rejection := store.Rejection{Study: "other", Reason: "its file has changed"}
	check(t, worker.SetRejections(t.Context(), []store.Rejection{rejection}))
	look := func() (string, []store.Rejection) {
		answer, err := s.Answer(t.Context(), "liveness")
		check(t, err)
		rejections, err := s.Rejections(t.Context())
		check(t, err)
		return answer.State, rejections
	}
	if state, rejections := look(); state != store.Running || !slices.Equal(rejections, []store.Rejection{rejection}) {
		t.Errorf("with a living worker, the study is %s and the rejections are %v", state, rejections)
	}
	check(t, worker.Close()) // Like a kill, it leaves its session and its trial behind.
	testenv.WaitFor(t, "the worker's death to show", func() bool {
		state, rejections := look()
		return state == store.Queued && len(rejections) == 0
	})
}

// testStart has a study without a data set, whose budget its first worker sets.
func testStart(t *testing.T, s *store.Store) {
	sub := submission("start", 0)
	sub.Set = nil
	worker, session := join(t, s, submit(t, s, sub))
	for _, want := range []bool{false, true} { // The first session has the old budget.
		if current, err := session.Start(t.Context(), tuner.Answer{Budget: 7, Epsilon: 2}); current != want || err != nil {
			t.Errorf("Start = %t, %v; want %t", current, err, want)
		}
		_, session = join(t, s, find(t, s, "start"))
	}
	tasks, err := worker.Poll(t.Context())
	check(t, err)
	answer, err := s.Answer(t.Context(), "start")
	if last := tasks[len(tasks)-1]; last.Budget != 7 || last.Data != (store.Shape{}) || answer.Epsilon != 2 {
		t.Errorf("task = %+v; answer = %+v, %v", last, answer, err)
	}
}

func testBriefs(t *testing.T, s *store.Store) {
	start := time.Now().Truncate(time.Second)
	sub := submission("brief", 1)
	sub.Answer.CriticalBatchSize, sub.Answer.Frontier = 3, make([]objective.Point, 100)
	submit(t, s, sub)
	briefs, err := s.Briefs(t.Context(), math.MaxInt, 2)
	check(t, err)
	if b := briefs[1]; b.Study != "brief" || b.CriticalBatchSize != 3 || b.Frontier != nil || b.Created.Before(start) || b.Created.After(time.Now()) {
		t.Errorf("the last brief = %+v", b)
	}
	if earlier, err := s.Briefs(t.Context(), briefs[1].Position, 1); len(earlier) != 1 || earlier[0].Study != briefs[0].Study {
		t.Errorf("before it: %+v, %v", earlier, err)
	}
}

func testDelete(t *testing.T, s *store.Store, dsn string) {
	_, session := join(t, s, submit(t, s, submission("deleted", 5)))
	running := claim(t, session)
	studies, err := s.Studies(t.Context())
	check(t, err)
	for _, study := range studies {
		check(t, s.Delete(t.Context(), study.Name))
	}
	if _, err := session.Finish(t.Context(), running, 1, nil); !errors.Is(err, store.ErrLost) {
		t.Errorf("finishing a trial of a deleted study: %v", err)
	}
	check(t, s.Purge(t.Context()))
	db := connect(t, dsn)
	for table, want := range map[string]int{
		"studies": 0, "trials": 0, "trial_params": 0, "trial_user_attributes": 0, "trial_system_attributes": 0,
		"critbatch_studies": 0, "critbatch_claims": 0, "critbatch_sessions": 0, "critbatch_deleted": 0,
		"critbatch_dataset_parts": store.MaxUnusedDatasets,
	} {
		var rows int
		if err := db.QueryRow("SELECT count(*) FROM " + table).Scan(&rows); err != nil || rows != want {
			t.Errorf("%s has %d rows, want %d (%v)", table, rows, want, err)
		}
	}
	if again := submit(t, s, submission("deleted", 5)); again.ID == session.Study.ID {
		t.Error("a study ID was reused, so a stale session could write to the new study")
	}
}

func TestQueueIsLimited(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	for i := range store.MaxActive {
		submit(t, s, submission(fmt.Sprint(i), 1))
	}
	if _, err := submission("extra", 1).send(t.Context(), s); !errors.Is(err, store.ErrFull) {
		t.Errorf("one study too many: %v", err)
	}
	check(t, s.Cancel(t.Context(), "0"))
	submit(t, s, submission("extra", 1))
}
