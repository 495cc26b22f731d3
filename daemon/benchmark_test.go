package daemon

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// BenchmarkLongStudy runs one study past 100,000 trials. It reports memory and
// the number of series on the way, and then the latency of a scrape and of
// the answer while every core tunes. Run it with -benchtime 1x.
func BenchmarkLongStudy(b *testing.B) {
	pgtest.Each(b, func(b *testing.B, dsn string) {
		f := (&fixture{dsn: dsn, options: Options{Workers: runtime.NumCPU()}}).start(b)
		for run := 0; b.Loop(); run++ {
			name := fmt.Sprint("long", run)
			call[Summary](f, "POST /api/v1/studies", fmt.Sprintf(`{"study": %q, "gap": 0.1, "trials": %d}`, name, tuner.MaxTrials))
			for _, trials := range []int{10_000, 50_000, 100_000} {
				for answer := f.answer(name); answer.Trials < trials; answer = f.answer(name) {
					if answer.State == store.Failed {
						b.Fatal(answer.Error)
					}
					time.Sleep(100 * time.Millisecond)
				}
				_, series := f.metric("critbatch_")
				b.ReportMetric(float64(series), fmt.Sprint("series@", trials))
				b.ReportMetric(liveHeap()/(1<<20), fmt.Sprint("heap-MiB@", trials))
				resident, _ := f.metric("process_resident_memory_bytes") // SQLite allocates outside Go's heap.
				b.ReportMetric(resident/(1<<20), fmt.Sprint("resident-MiB@", trials))
			}
			b.ReportMetric(f.latency99("GET /metrics"), "metrics-p99-ms")
			b.ReportMetric(f.latency99("GET /api/v1/studies/"+name+"/best"), "best-p99-ms")
			if summary := call[Summary](f, "POST /api/v1/studies/"+name+"/cancel", ""); summary.State != store.Cancelled {
				b.Error("the study ended before the latencies were measured")
			}
		}
	})
}

// liveHeap is the least of a few readings, since trials allocate during each.
func liveHeap() float64 {
	var readings [5]uint64
	for i := range readings {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		readings[i] = stats.HeapAlloc
	}
	return float64(slices.Min(readings[:]))
}

func (f *fixture) latency99(request string) (milliseconds float64) {
	times := make([]time.Duration, 1000)
	for i := range times {
		time.Sleep(5 * time.Millisecond)
		start := time.Now()
		if status, response := f.do(request, ""); status != 200 {
			f.t.Fatalf("%s: %d %s", request, status, response)
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[len(times)*99/100].Seconds() * 1e3
}
