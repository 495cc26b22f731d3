// Package parallel divides jobs among goroutines, and cores among bodies of work.
package parallel

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// For calls do for 0 to n-1, in that order, on that many goroutines, or on one for
// each core if workers is 0. It starts no more calls after one fails or ctx ends.
// A panic in do is raised again on the caller's goroutine, where it can be recovered.
// Inside [Share.Do], each goroutine takes a core of that share.
func For(ctx context.Context, n, workers int, do func(i int) error) error {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	var next atomic.Int64
	var panicked atomic.Pointer[error]
	group, running := errgroup.WithContext(ctx)
	// The first goroutine takes over the caller's core, and the last to end hands one back.
	share := shareOf(ctx)
	var ended atomic.Int64
	workers = min(workers, n)
	for worker := range workers {
		group.Go(func() (err error) {
			if worker > 0 {
				share.acquire(running, 0)
			}
			defer func() {
				if ended.Add(1) < int64(workers) {
					share.release()
				}
			}()
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("%v\n\n%s", cause, debug.Stack())
					panicked.Store(&err)
				}
			}()
			for Yield(running) == nil {
				i := int(next.Add(1)) - 1
				if i >= n {
					break
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	if cause := panicked.Load(); cause != nil {
		panic(*cause)
	}
	return cmp.Or(err, ctx.Err())
}
