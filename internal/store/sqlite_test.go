package store_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
)

func TestLogStaysSmall(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	s := open(t, path)
	checkLog := func() {
		t.Helper()
		info, err := os.Stat(path + "-wal")
		if check(t, err); info.Size() > 6<<20 {
			t.Fatalf("the log has %d bytes", info.Size())
		}
	}
	sub := submission("long", 400)
	sub.Set = scalars(1, 1<<21)
	_, session := join(t, s, submit(t, s, sub))
	for range sub.Answer.Budget {
		checkLog()
		finish(t, session, claim(t, session), 1, nil)
	}
	check(t, s.Delete(t.Context(), "long"))
	check(t, s.Purge(t.Context()))
	checkLog()
}

func TestLargeDataSetLetsOtherWritersIn(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	s, db := open(t, path), connect(t, path+"?_pragma=busy_timeout(10000)")
	stored := make(chan error, 1)
	go func() { _, err := s.PutDataset(t.Context(), scalars(1, 1<<22)); stored <- err }()
	// Another connection sees some of the parts only if they are committed one by one.
	parts := 0
	testenv.WaitFor(t, "a part", func() bool {
		check(t, db.QueryRow(`SELECT count(*) FROM critbatch_dataset_parts`).Scan(&parts))
		return parts > 0
	})
	if check(t, <-stored); parts > 32 {
		t.Error("all of the data set came in one transaction")
	}
}

func TestWriterWaitsForAnotherProcess(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "test.db")
	s := open(t, path)
	submit(t, s, submission("study", 1))
	lock, err := connect(t, path+"?_txlock=immediate").Begin()
	check(t, err)
	time.AfterFunc(100*time.Millisecond, func() { _ = lock.Rollback() })
	if check(t, s.Cancel(t.Context(), "study")); find(t, s, "study").State != store.Cancelled {
		t.Error("the study was not cancelled")
	}
}
