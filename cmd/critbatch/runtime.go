package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// limitGarbage keeps the heap near the size of the data, unless GOGC is set. Collecting
// often is cheap, because numbers hold no pointers to follow, but a small heap still
// needs room. So the limit is set anew after each collection.
func limitGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const leastPercent, leastRoom = 20, 16 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastPercent, int(100*leastRoom/max(live[0].Value.Uint64(), leastRoom/4))))
	runtime.AddCleanup(&live[0], func(struct{}) { limitGarbage() }, struct{}{})
}

// limitCores applies --workers to loading and to estimates of time, which go by the cores that the process has.
func limitCores(workers int) (restore func()) {
	before := runtime.GOMAXPROCS(min(workers, runtime.NumCPU()))
	return func() { runtime.GOMAXPROCS(before) }
}
