package parallel

import (
	"context"
	"time"
)

// Yield marks the end of a slice of work, which should take milliseconds. It returns
// the context's error if the work is to stop.
func Yield(ctx context.Context) error { return ctx.Err() }

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
