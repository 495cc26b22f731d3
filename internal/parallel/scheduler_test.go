package parallel_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/critbatch/critbatch/internal/parallel"
)

// A machine simulates work on a fake clock.
type machine struct {
	*parallel.Scheduler
	ctx        context.Context
	jobs       sync.WaitGroup
	busy, peak atomic.Int64
}

// simulate runs the jobs that setUp starts, and cancels them at the horizon.
func simulate(t *testing.T, cores int, horizon time.Duration, setUp func(*machine)) (peak int) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), horizon)
		defer cancel()
		m := &machine{Scheduler: parallel.NewScheduler(cores), ctx: ctx}
		setUp(m)
		if m.jobs.Wait(); m.Busy() != 0 {
			t.Errorf("%d cores were never given back", m.Busy())
		}
		peak = int(m.peak.Load())
	})
	return peak
}

// start runs a job, from the given time, on so many goroutines of a share of its own.
// One that comes later than the first has a head start.
func (m *machine) start(at time.Duration, goroutines int, work func(context.Context) error) {
	m.jobs.Go(func() {
		time.Sleep(at)
		share, ctx := m.NewShare(m.ctx, at > 0)
		_ = share.Do(ctx, func() error {
			return parallel.For(ctx, goroutines, goroutines, func(int) error { return work(ctx) })
		})
	})
}

// compute returns work that yields after each slice, until spent has reached total.
func (m *machine) compute(spent *atomic.Int64, slice, total time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		for parallel.Yield(ctx) == nil && spent.Load() < int64(total) {
			busy := m.busy.Add(1)
			for peak := m.peak.Load(); busy > peak && !m.peak.CompareAndSwap(peak, busy); {
				peak = m.peak.Load()
			}
			time.Sleep(slice)
			m.busy.Add(-1)
			spent.Add(int64(slice))
		}
		return nil
	}
}

func TestCoresAreSharedByTime(t *testing.T) {
	for _, cores := range []int{1, 2, 8} {
		var early, late atomic.Int64
		peak := simulate(t, cores, time.Minute, func(m *machine) {
			m.start(0, cores, m.compute(&early, 100*time.Millisecond, time.Hour))
			m.start(30*time.Second, cores, m.compute(&late, 5*time.Millisecond, time.Hour))
		})
		// The latecomer has a head start, but no claim on the past.
		used, fair := time.Duration(late.Load()), time.Duration(cores)*15*time.Second
		if total := used + time.Duration(early.Load()); (used-fair).Abs() > fair/8 || total < 4*fair*9/10 || peak > 2*cores {
			t.Errorf("%d cores: the latecomer had %v of %v, with a peak of %d; want about %v", cores, used, total, peak, fair)
		}
	}
}

func TestShortWorkOvertakesWhateverHoldsTheCores(t *testing.T) {
	for name, other := range map[string]func(*machine) func(context.Context) error{
		"long work": func(m *machine) func(context.Context) error {
			return m.compute(new(atomic.Int64), 10*time.Millisecond, time.Hour)
		},
		"long slices": func(m *machine) func(context.Context) error {
			return m.compute(new(atomic.Int64), 200*time.Millisecond, time.Hour)
		},
		"waiting": func(*machine) func(context.Context) error {
			return func(ctx context.Context) error { return parallel.Sleep(ctx, time.Hour) }
		},
		"work that was idle until now": func(m *machine) func(context.Context) error {
			return func(ctx context.Context) error {
				_ = parallel.Sleep(ctx, 3*time.Second)
				return m.compute(new(atomic.Int64), 10*time.Millisecond, time.Hour)(ctx)
			}
		},
		"a call that never yields": func(*machine) func(context.Context) error {
			return func(ctx context.Context) error { <-ctx.Done(); return nil }
		},
	} {
		var short atomic.Int64
		simulate(t, 2, 4*time.Second, func(m *machine) {
			m.start(0, 2, m.compute(new(atomic.Int64), 10*time.Millisecond, time.Hour))
			for range 20 {
				m.start(0, 2, other(m))
			}
			m.start(3*time.Second, 2, func(ctx context.Context) error {
				for part := range 10 { // with pauses, as between the phases of a study
					_ = m.compute(&short, time.Millisecond, time.Duration(part+1)*time.Second/10)(ctx)
					_ = parallel.Sleep(ctx, time.Millisecond)
				}
				return nil
			})
		})
		if done := time.Duration(short.Load()); done < time.Second {
			t.Errorf("behind %s, two cores did %v of a second's work in a second", name, done)
		}
	}
}

func TestNoMoreCoresAreUsedThanGiven(t *testing.T) {
	peak := simulate(t, 3, 10*time.Second, func(m *machine) {
		for i := range 5 {
			m.start(0, 4, m.compute(new(atomic.Int64), time.Duration(1+40*i)*time.Millisecond, time.Hour))
		}
	})
	if peak != 3 {
		t.Errorf("%d of 3 cores were in use at once", peak)
	}
}

func TestSleepHoldsNoCore(t *testing.T) {
	simulate(t, 2, time.Minute, func(m *machine) {
		m.start(0, 2, func(ctx context.Context) error { return parallel.Sleep(ctx, time.Hour) })
		if synctest.Wait(); m.Busy() != 0 {
			t.Errorf("sleepers hold %d cores", m.Busy())
		}
	})
}

func BenchmarkYield(b *testing.B) {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	share, ctx := parallel.NewScheduler(1).NewShare(ctx, false)
	_ = share.Do(ctx, func() error {
		for b.Loop() {
			_ = parallel.Yield(ctx)
		}
		return nil
	})
}
