package testenv

import (
	"testing"
	"time"
)

// WaitFor polls until done. Its deadline only keeps a broken test from hanging.
func WaitFor(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for start := time.Now(); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > 3*time.Minute {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}
