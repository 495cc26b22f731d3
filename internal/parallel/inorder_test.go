package parallel_test

import (
	"errors"
	"runtime"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/parallel"
)

// endless counts up from 0.
func endless() func() (int, bool) {
	taken := -1
	return func() (int, bool) { taken++; return taken, true }
}

func TestInOrderStopsAtTheFirstFailure(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	failure, finished := errors.New("failure"), 0
	err := parallel.InOrder(t.Context(), endless(), func(i int, await func() error) error {
		time.Sleep(time.Duration(i%3) * 100 * time.Microsecond)
		switch i {
		case 50:
			return failure
		case 51:
			return errors.New("a later failure, which is quicker")
		}
		if err := await(); err != nil {
			return err
		}
		if i != finished {
			t.Errorf("item %d finished in place %d", i, finished)
		}
		finished++
		return nil
	})
	if !errors.Is(err, failure) || finished != 50 {
		t.Errorf("finished %d items, with the error %v", finished, err)
	}
}

func TestInOrderRaisesAPanicOnTheCaller(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	_ = parallel.InOrder(t.Context(), endless(), func(i int, await func() error) error {
		if i == 9 {
			panic("broken")
		}
		return await()
	})
}
