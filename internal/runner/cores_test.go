package runner

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// simulate runs studies whose trials have the given lengths, on a fake clock, each
// from its own start. It returns the core time that each had, and the most cores in use.
func simulate(t *testing.T, total int, horizon time.Duration, studies ...struct{ start, trial time.Duration }) (used []time.Duration, peak int) {
	spent := make([]atomic.Int64, len(studies))
	synctest.Test(t, func(t *testing.T) {
		busy := 0
		c := &cores{total: total, onBusy: func(delta int) { busy += delta; peak = max(peak, busy) }}
		ctx, cancel := context.WithTimeout(t.Context(), horizon)
		defer cancel()
		var all sync.WaitGroup
		for i, study := range studies {
			all.Go(func() {
				time.Sleep(study.start)
				request := c.request(new(share), true)
				defer request.withdraw()
				for ctx.Err() == nil {
					release, err := request.next(ctx)
					if err != nil {
						return
					}
					all.Go(func() {
						defer release()
						start := time.Now()
						_ = sleep(ctx, study.trial)
						spent[i].Add(int64(time.Since(start)))
					})
				}
			})
		}
		if all.Wait(); busy != 0 {
			t.Errorf("%d cores were never given back", busy)
		}
	})
	for i := range spent {
		used = append(used, time.Duration(spent[i].Load()))
	}
	return used, peak
}

type simulated = struct{ start, trial time.Duration }

func TestCoresAreSharedByTime(t *testing.T) {
	for _, total := range []int{1, 2, 8} {
		// The latecomer's trials are a fiftieth as long, and it has no claim on the past.
		used, peak := simulate(t, total, 20*time.Second,
			simulated{0, 500 * time.Millisecond}, simulated{10 * time.Second, 10 * time.Millisecond})
		if fair := time.Duration(total) * 5 * time.Second; (used[1]-fair).Abs() > fair/10 || peak != total {
			t.Errorf("%d cores: used %v with a peak of %d; want about %v for the second", total, used, peak, fair)
		}
	}
}

func TestSmallStudyIsNotStuckBehindLongTrials(t *testing.T) {
	small := simulated{time.Millisecond, 10 * time.Millisecond}
	used, peak := simulate(t, 2, 11*time.Second, simulated{0, time.Hour}, small, small)
	if used[1] < 4*time.Second || used[2] < 4*time.Second || peak != 3 {
		t.Errorf("used %v with a peak of %d; want the small ones to share one spare core", used, peak)
	}
}

func TestParallelWorkTakesOnlyIdleCores(t *testing.T) {
	c := &cores{total: 4, onBusy: func(int) {}}
	var got int
	check(t, c.withOne(t.Context(), new(share), func() error {
		return c.withIdle(t.Context(), new(share), func(cores int) error { got = cores; return nil })
	}))
	if got != 3 || len(c.held)+len(c.waiting) > 0 {
		t.Errorf("got %d of 3 free cores, and left %v held and %v waiting", got, c.held, c.waiting)
	}
}
