package runner

import (
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

// A killTest is a study whose workers are killed at random moments.
type killTest struct {
	ledger
	t      *testing.T
	dsn    string
	store  *store.Store
	random *rand.Rand
	// witnessed holds the trials seen finished after a kill, up to the first gap.
	witnessed   []tuner.Trial
	interrupted int // kills that left a trial running
}

func newKillTest(t *testing.T, dsn string) *killTest {
	m := &killTest{ledger: ledger{counts: map[int]int{}}, t: t, dsn: dsn, store: open(t, dsn), random: rand.New(rand.NewPCG(6, 9))}
	// However fast the machine, the study outlasts the kills. Its real budget is set after them.
	submit(t, m.store, quickSpec("victim", tuner.MaxTrials))
	return m
}

// kill ends a process, mostly once the study has moved on, and otherwise while it starts.
func (m *killTest) kill(p *process) {
	if m.random.IntN(5) == 0 {
		time.Sleep(time.Duration(m.random.Int64N(int64(30 * time.Millisecond))))
	} else {
		testenv.WaitFor(m.t, "a trial", func() bool { return p.finished.Load() > 0 })
		time.Sleep(time.Duration(m.random.Int64N(int64(2 * time.Millisecond))))
	}
	p.kill()
	for _, trial := range trialsOf(m.t, m.store, "victim", len(m.witnessed)) {
		if trial.State == tuner.Running {
			m.interrupted++
			break
		}
		if trial.Number == len(m.witnessed) {
			m.witnessed = append(m.witnessed, trial)
		}
	}
}

// audit lets the study end, and compares it with one that nothing disturbed.
func (m *killTest) audit(survivors int) {
	t := m.t
	budget := submit(t, m.store, quickSpec("victim", len(trialsOf(t, m.store, "victim", 0))+20)).Budget
	var workers []*process
	for range survivors {
		workers = append(workers, m.spawn(t, m.dsn, 2))
	}
	testenv.WaitFor(t, "the study's end", func() bool {
		study, err := m.store.Study(t.Context(), "victim")
		check(t, err)
		return !study.Active()
	})
	for _, p := range workers {
		p.kill()
	}

	stored := trialsOf(t, m.store, "victim", 0)
	for i, trial := range m.witnessed {
		if stored[i] != trial {
			t.Errorf("a finished trial was changed or run again: %#v\nwas %#v", stored[i], trial)
		}
	}
	for number, count := range m.counts {
		if count != 1 {
			t.Errorf("trial %d was finished %d times", number, count)
		}
	}
	if m.interrupted == 0 {
		t.Error("no kill fell inside a trial")
	}
	t.Logf("%d trials; %d kills left one running", budget, m.interrupted)
	complete(t, m.store, 2, quickSpec("undisturbed", budget))
	sameResults(t, m.store, "victim", "undisturbed", budget)
}

func TestHundredKillsOnSQLite(t *testing.T) {
	t.Parallel()
	m := newKillTest(t, filepath.Join(t.TempDir(), "test.db"))
	for range 100 {
		m.kill(m.spawn(t, m.dsn, 1+m.random.IntN(3)))
	}
	m.audit(2)
}

func TestThirtyKillsAndACrashOnPostgres(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	m := newKillTest(t, server.URL)
	workers := make([]*process, 4)
	for i := range workers {
		workers[i] = m.spawn(t, m.dsn, 2)
	}
	for kill := range 30 {
		if kill == 29 {
			m.crash(server, workers)
		}
		i := m.random.IntN(len(workers))
		m.kill(workers[i])
		workers[i] = m.spawn(t, m.dsn, 2)
	}
	for _, p := range workers {
		p.kill()
	}
	m.audit(4)
}

// crash restarts the database under working processes, which must all carry on.
func (m *killTest) crash(server *pgtest.Server, workers []*process) {
	carryOn := func() {
		for _, p := range workers {
			before := p.finished.Load()
			testenv.WaitFor(m.t, "a worker to carry on", func() bool { return p.finished.Load() > before+2 })
		}
	}
	carryOn()
	server.Crash()
	server.Recover()
	carryOn()
	m.store = open(m.t, m.dsn) // The test's own connections are broken too.
}
