package parallel

import (
	"context"
	"errors"
	"runtime"
	"sync"
)

var errEarlierFailure = errors.New("an earlier item failed")

// InOrder takes items from next, one call at a time, and gives each to do, on as many
// goroutines as there are cores. Once do has called await, all earlier items are done and
// no later one is past its own await; do must return any error from it. The result is the
// error of the earliest item that failed. Panics are as in [For]. It must not run inside [Share.Do],
// as waiting for an earlier item would hold a core.
func InOrder[T any](ctx context.Context, next func() (T, bool), do func(item T, await func() error) error) error {
	// Each item has a channel that tells the next one whether it and all before it succeeded.
	var mu sync.Mutex
	latest := make(chan error, 1)
	latest <- nil
	take := func(done chan error) (item T, ok bool, earlier chan error) {
		mu.Lock()
		defer mu.Unlock()
		if item, ok = next(); ok {
			earlier, latest = latest, done
		}
		return item, ok, earlier
	}
	return For(ctx, runtime.GOMAXPROCS(0), 0, func(int) error {
		done := make(chan error, 1)
		defer func() { done <- errEarlierFailure }()
		for ctx.Err() == nil {
			item, ok, earlier := take(done)
			if !ok {
				break
			}
			await := sync.OnceValue(func() error { return <-earlier })
			if err := do(item, await); await() != nil {
				break
			} else if err != nil {
				return err
			}
			done <- nil
			done = make(chan error, 1)
		}
		return nil
	})
}
