package parallel

import (
	"context"
	"time"
)

// Yield marks the end of a slice of work, which should take milliseconds. Inside
// [Share.Do] it waits there while the core is another share's, so hold no lock
// across it. It returns the context's error if the work is to stop.
func Yield(ctx context.Context) error {
	if s := shareOf(ctx); s != nil && s.mustYield.Load() {
		s.acquire(ctx, 1)
	}
	return ctx.Err()
}

// Sleep waits for d, or until ctx ends, and holds no core meanwhile.
func Sleep(ctx context.Context, d time.Duration) error {
	return Wait(ctx, func() error { return Delay(ctx, d) })
}

// Delay is [Sleep] for a goroutine that has no core to give up, or must keep it.
func Delay(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Wait calls f, which waits for something else, and holds no core meanwhile.
func Wait(ctx context.Context, f func() error) error {
	s := shareOf(ctx)
	s.release()
	defer s.acquire(ctx, 0)
	return f()
}
