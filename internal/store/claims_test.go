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

	"github.com/c-bata/goptuna"
	rdb "github.com/c-bata/goptuna/rdb.v2"
	"github.com/libtnb/sqlite"
	"golang.org/x/sync/errgroup"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/critbatch/critbatch/internal/store"
)

// stockStudy loads a study with nothing but goptuna and gorm.
func stockStudy(tb testing.TB, dsn, name string) *goptuna.Study {
	tb.Helper()
	dialector := sqlite.Open(dsn)
	if strings.HasPrefix(dsn, "postgres://") {
		dialector = postgres.Open(dsn)
	}
	orm, err := gorm.Open(dialector)
	check(tb, err)
	db, err := orm.DB()
	check(tb, err)
	tb.Cleanup(func() { db.Close() })
	check(tb, rdb.RunAutoMigrate(orm))
	study, err := goptuna.LoadStudy(name, goptuna.StudyOptionStorage(rdb.NewStorage(orm)))
	check(tb, err)
	return study
}

// TestStockStorageOnSeveralGoroutines uses the options that docs/plugin.md advises.
func TestStockStorageOnSeveralGoroutines(t *testing.T) {
	t.Parallel()
	const options = "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(wal)&_pragma=foreign_keys(1)"
	orm, err := gorm.Open(sqlite.Open("file:"+filepath.Join(t.TempDir(), "study.db")+options), &gorm.Config{Logger: logger.Discard})
	check(t, err)
	db, _ := orm.DB()
	defer db.Close()
	check(t, rdb.RunAutoMigrate(orm))
	study, err := goptuna.CreateStudy("stock", goptuna.StudyOptionStorage(rdb.NewStorage(orm)), goptuna.StudyOptionLogger(nil))
	check(t, err)
	var workers errgroup.Group
	for range 4 {
		workers.Go(func() error {
			return study.Optimize(func(trial goptuna.Trial) (float64, error) { return trial.SuggestFloat("x", 0, 1) }, 5)
		})
	}
	check(t, workers.Wait())
	trials, err := study.GetTrials()
	if len(trials) != 20 || slices.ContainsFunc(trials, func(t goptuna.FrozenTrial) bool { return t.State != goptuna.TrialStateComplete }) {
		t.Errorf("trials = %+v, %v", trials, err)
	}
}

func testOutcomes(t *testing.T, s *store.Store, dsn string) {
	outcomes := []struct {
		value float64
		err   error
		state goptuna.TrialState
	}{
		{3, nil, goptuna.TrialStateComplete},
		{2, nil, goptuna.TrialStateComplete},
		{1, fmt.Errorf("wrapped: %w", goptuna.ErrTrialPruned), goptuna.TrialStatePruned},
		{math.NaN(), nil, goptuna.TrialStateFail},
		{math.Inf(-1), nil, goptuna.TrialStateFail},
		{0, errors.New("\x00\xff" + strings.Repeat("é", 5000)), goptuna.TrialStateFail},
	}
	_, session := join(t, s, submit(t, s, submission("outcomes", len(outcomes))))
	for _, outcome := range outcomes {
		trial := claim(t, session)
		_, intErr := trial.SuggestInt("batch_size", 1, 1000)
		_, floatErr := trial.SuggestLogFloat("alpha", 1e-3, 1)
		_, choiceErr := trial.SuggestCategorical("schedule", []string{"a", "b"})
		check(t, errors.Join(intErr, floatErr, choiceErr, trial.SetUserAttr("note", "text")))
		finish(t, session, trial, outcome.value, outcome.err)
	}

	ours, stock := allTrials(t, s, "outcomes"), stockStudy(t, dsn, "outcomes")
	theirs, err := stock.GetTrials()
	check(t, err)
	if len(ours) != len(outcomes) || len(theirs) != len(outcomes) {
		t.Fatalf("we read %d trials and goptuna %d, want %d", len(ours), len(theirs), len(outcomes))
	}
	for i, trial := range ours {
		if trial.State != outcomes[i].state || len(trial.Params) != 3 || (trial.SystemAttrs["fail_reason"] != "") != (trial.State == goptuna.TrialStateFail) {
			t.Errorf("trial %d = %.300v", i, fmt.Sprint(trial))
		}
		if !reflect.DeepEqual(trial, theirs[i]) {
			t.Errorf("trial %d:\nwe read %+v\ngoptuna %+v", i, trial, theirs[i])
		}
	}
	if best, err := stock.GetBestParams(); !reflect.DeepEqual(best, ours[1].Params) {
		t.Errorf("GetBestParams = %v, %v; want %v", best, err, ours[1].Params)
	}
	_, err = stock.Storage.GetAllStudySummaries()
	check(t, err)
}

func testCompetition(t *testing.T, s *store.Store) {
	const budget = 60
	study := submit(t, s, submission("competition", budget))
	var workers errgroup.Group
	var session *store.Session
	for range 4 {
		_, own := join(t, s, study)
		session = own
		workers.Go(func() error {
			for {
				trial, ok, err := own.Claim(t.Context())
				if !ok {
					return err
				}
				number, _ := trial.Number()
				if _, err := own.Finish(t.Context(), trial, float64(number), nil); err != nil {
					return err
				}
			}
		})
	}
	check(t, workers.Wait())
	trials, err := session.Study.GetTrials()
	exhausted, _ := session.Exhausted(t.Context())
	if len(trials) != budget || !exhausted {
		t.Fatalf("%d trials, %v; exhausted = %t", len(trials), err, exhausted)
	}
	for i, trial := range trials {
		if trial.Number != i || trial.Value != float64(i) {
			t.Errorf("trial %d = %+v", i, trial)
		}
	}
}

func adopt(t *testing.T, session *store.Session) []goptuna.Trial {
	t.Helper()
	trials, err := session.Adopt(t.Context())
	check(t, err)
	return trials
}

func testCancel(t *testing.T, s *store.Store) {
	_, session := join(t, s, submit(t, s, submission("cancel", 3)))
	finish(t, session, claim(t, session), 1, nil)
	interrupted := claim(t, session)
	check(t, s.Cancel(t.Context(), "cancel"))
	if _, err := session.Finish(t.Context(), interrupted, 1, nil); !errors.Is(err, store.ErrLost) {
		t.Errorf("finishing after a cancel: %v", err)
	}
	if trials := allTrials(t, s, "cancel"); len(trials) != 1 || len(adopt(t, session)) > 0 {
		t.Errorf("a cancelled study shows or runs unfinished trials: %+v", trials)
	}

	submit(t, s, submission("cancel", 3))
	if again := adopt(t, session); len(again) != 1 || again[0].ID != interrupted.ID {
		t.Errorf("after resuming, adopted %+v", again)
	}
	check(t, session.Close(t.Context()))
	if study := find(t, s, "cancel"); study.State != store.Queued || study.Finished != 1 || len(allTrials(t, s, "cancel")) != 1 {
		t.Errorf("after the only worker left: %+v", study)
	}
}

func testTakeover(t *testing.T, s *store.Store) {
	study := submit(t, s, submission("takeover", 3))
	_, slow := join(t, s, study)
	dying, dead := join(t, s, study)
	_, heir := join(t, s, study)
	slowTrial, orphan := claim(t, slow), claim(t, dead)
	check(t, dying.Close())

	var adopted []goptuna.Trial
	for len(adopted) == 0 { // A new PostgreSQL server gives workers time to come back.
		adopted = adopt(t, heir)
		time.Sleep(50 * time.Millisecond)
	}
	if adopted = append(adopted, adopt(t, heir)...); len(adopted) != 1 || adopted[0].ID != orphan.ID {
		t.Fatalf("adopted %+v, want only the dead worker's trial %d", adopted, orphan.ID)
	}
	finish(t, slow, slowTrial, 10, nil)
	finish(t, heir, adopted[0], 20, nil)
	if trials := allTrials(t, s, "takeover"); len(trials) != 2 || trials[0].Value != 10 || trials[1].Value != 20 {
		t.Errorf("trials = %+v", trials)
	}
}

// A worker that is wrongly taken for dead wastes its work, and no more.
func TestTrialIsFinishedOnce(t *testing.T) {
	dsn := filepath.Join(t.TempDir(), "test.db")
	s := open(t, dsn)
	study := submit(t, s, submission("once", 1))
	_, first := join(t, s, study)
	_, second := join(t, s, study)
	trial := claim(t, first)
	_, err := connect(t, dsn).Exec(`UPDATE critbatch_claims SET owner = 99`)
	check(t, err)
	again := adopt(t, second)
	if _, err := first.Finish(t.Context(), trial, 1, nil); !errors.Is(err, store.ErrLost) {
		t.Errorf("the first owner finished: %v", err)
	}
	finish(t, second, again[0], 2, nil)
	if trials := allTrials(t, s, "once"); len(trials) != 1 || trials[0].Value != 2 || find(t, s, "once").Finished != 1 {
		t.Errorf("trials = %+v", trials)
	}
}

func TestNewWorkerDoesNotShieldADeadOnesTrial(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	study := submit(t, s, submission("orphaned", 1))
	dying, dead := join(t, s, study)
	claim(t, dead)
	check(t, dying.Close())
	join(t, s, submit(t, s, submission("other", 1))) // It takes the dead worker's lock file.
	if _, heir := join(t, s, study); len(adopt(t, heir)) != 1 {
		t.Error("the trial was not taken over")
	}
}

func TestPaging(t *testing.T) {
	t.Parallel()
	const budget = store.MaxPage + 5
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	_, session := join(t, s, submit(t, s, submission("long", budget)))
	for range budget - 1 {
		finish(t, session, claim(t, session), 1, nil)
	}
	claim(t, session)
	history, err := session.Study.GetTrials()
	if got := len(allTrials(t, s, "long")); got != budget || len(history) != budget {
		t.Errorf("read %d trials, and the session %d (%v); want %d", got, len(history), err, budget)
	}
	if page, err := s.Page(t.Context(), "long", 998, 4); len(page) != 4 || page[0].Number != 998 || page[3].Number != 1001 {
		t.Errorf("Page = %+v, %v", page, err)
	}
	if latest, err := s.Latest(t.Context(), "long", 3); len(latest) != 3 || latest[2].Number != budget-2 {
		t.Errorf("Latest = %+v, %v", latest, err)
	}
}
