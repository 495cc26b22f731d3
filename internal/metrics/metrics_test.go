package metrics

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

func point(schedule string, batch int, steps float64) objective.Point {
	return objective.Point{
		Config: objective.Config{Schedule: schedule, BatchSize: batch, Alpha: 0.5},
		Steps:  steps, SFO: steps * float64(batch), FinalLoss: 0.24, Reached: 0.95,
	}
}

func trial(number int) tuner.Trial {
	schedules := objective.Schedules()
	return tuner.Trial{
		Number: number, State: []string{tuner.Complete, tuner.Pruned, tuner.Failed}[number%3],
		Point:       point(schedules[number%len(schedules)], 1+number%500, float64(1+number)),
		OracleCalls: 10, Duration: time.Duration(number) * time.Millisecond,
	}
}

// scrape returns the lines of /metrics that start with prefix.
func scrape(tb testing.TB, m *Metrics, prefix string) []string {
	w := httptest.NewRecorder()
	m.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	if w.Code != http.StatusOK {
		tb.Errorf("status %d: %s", w.Code, w.Body)
	}
	return slices.DeleteFunc(strings.Split(w.Body.String(), "\n"), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func TestScrape(t *testing.T) {
	m := New("v1.2.3")
	m.SetWorkers(4, 1)
	m.StoreError()
	m.SetStoreUp(false)
	best := point("constant", 3, 20)
	band := tuner.Band{Steps: []int{20}, Low: []float64{0.21}, Median: []float64{0.22}, High: []float64{0.25}}
	m.SetAnswer(tuner.Answer{Study: "waiting", Data: "train.py", State: "queued", Budget: 50})
	m.SetAnswer(tuner.Answer{
		Study: "eeg", State: "running", Trials: 103, Budget: 300, MinLoss: 0.2, Epsilon: 0.25, Gap: 0.25,
		DataHash: "0123456789abcdef0123", Optimizer: "adam", Method: objective.Method{Sampling: "shuffle"},
		CriticalBatchSize: 3, KneeBatchSize: 22.5, Best: &best,
		Frontier: []objective.Point{point("constant", 4, 16), point("inverse", 4, 18)},
		Curves:   []tuner.Curve{{Schedule: "constant", Steps: []int{0, 1, 6, 7}, Loss: []float64{9, 4, 0.3, 0.24}, Band: &band}},
	})
	m.RestoreTrials("eeg", []tuner.Trial{{Number: 100, State: tuner.Complete, Point: point("inverse", 4, 18)}, {Number: 103, State: tuner.Running}})
	m.ObserveTrial("eeg", tuner.Trial{Number: 101, State: tuner.Complete, Point: best, OracleCalls: 960, Duration: time.Second / 4})
	m.ObserveTrial("eeg", tuner.Trial{Number: 102, State: tuner.Pruned, Point: objective.Point{Config: best.Config}, OracleCalls: 40, Duration: time.Second / 8})

	lines := slices.DeleteFunc(scrape(t, m, "critbatch_"), func(line string) bool { return strings.Contains(line, "_bucket{") })
	want, err := os.ReadFile("testdata/scrape.txt")
	if err != nil {
		t.Fatal(err)
	}
	if d := diff.Diff("want", want, "got", []byte(strings.Join(lines, "\n")+"\n")); d != nil {
		t.Errorf("%s", d)
	}
	if problems, err := testutil.GatherAndLint(m.registry); err != nil || len(problems) > 0 {
		t.Errorf("lint: %v %v", problems, err)
	}
}

func TestSeriesDoNotGrowWithTrials(t *testing.T) {
	m, next := New(""), 0
	seriesAfter := func(trials int) (names []string) {
		for ; next < trials; next++ {
			m.ObserveTrial("s", trial(next))
		}
		for _, line := range scrape(t, m, "critbatch_") {
			names = append(names, line[:strings.LastIndexByte(line, ' ')])
		}
		return names
	}
	if early, late := seriesAfter(RingSize), seriesAfter(100_000); !slices.Equal(early, late) {
		t.Errorf("the %d series after %d trials are not the %d after 100,000", len(early), RingSize, len(late))
	}
	if got := scrape(t, m, "critbatch_oracle_calls_total"); !slices.Equal(got, []string{"critbatch_oracle_calls_total 1e+06"}) {
		t.Errorf("not every trial was counted: %q", got)
	}
}

func TestSlowTrialDoesNotReplaceLaterOne(t *testing.T) {
	m := New("")
	m.ObserveTrial("s", trial(RingSize+7))
	m.ObserveTrial("s", trial(7))
	want := []string{fmt.Sprintf(`critbatch_trial_number{slot="7",study="s"} %d`, RingSize+7)}
	if got := scrape(t, m, "critbatch_trial_number"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEveryAnswerIsExportedAndTheLatestInDetail(t *testing.T) {
	const total = 3 * MaxDetailed
	m := New("")
	check := func(first int, others ...int) {
		t.Helper()
		for n := first; n < total; n++ {
			others = append(others, n)
		}
		for _, heavy := range []string{"critbatch_frontier_sfo", "critbatch_best_loss", "critbatch_trial_number", "critbatch_trials_total"} {
			got := map[int]bool{}
			for _, match := range regexp.MustCompile(`study="(\d+)"`).FindAllStringSubmatch(strings.Join(scrape(t, m, heavy), "\n"), -1) {
				n, _ := strconv.Atoi(match[1])
				got[n] = true
			}
			if exported := slices.Sorted(maps.Keys(got)); !slices.Equal(exported, others) {
				t.Errorf("%s is exported for %v, want %v", heavy, exported, others)
			}
		}
	}
	fill(m, "0", "running")
	for n := 1; n < total; n++ {
		fill(m, strconv.Itoa(n), "done")
	}
	fill(m, "1", "done") // no news
	check(total-MaxDetailed+1, 0)
	if answers := scrape(t, m, "critbatch_critical_batch_size"); len(answers) != total {
		t.Errorf("%d of %d studies have a critical batch size", len(answers), total)
	}
	m.Forget("0")
	check(total - MaxDetailed)
}

func TestScrapeWhileTuning(t *testing.T) {
	m := New("")
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			for n := range 20 {
				m.ObserveTrial("s", trial(n))
				m.SetAnswer(tuner.Answer{Study: "s", State: "running", Trials: n})
				scrape(t, m, "")
				m.Forget("s")
			}
		})
	}
	wg.Wait()
}

// fill gives a study a full ring, and a frontier and curves larger than usual.
func fill(m *Metrics, name, state string) {
	a := tuner.Answer{Study: name, State: state, CriticalBatchSize: 1, KneeBatchSize: 8, Budget: 9, Epsilon: 1, Best: new(point("constant", 1, 60))}
	for _, schedule := range objective.Schedules() {
		curve := tuner.Curve{Schedule: schedule}
		for i := range 21 {
			a.Frontier = append(a.Frontier, point(schedule, 1<<i, 60))
		}
		for i := 2; i <= 40; i++ {
			curve.Steps, curve.Loss = append(curve.Steps, int(math.Round(math.Exp2(float64(i)/2)))), append(curve.Loss, 1)
		}
		a.Curves = append(a.Curves, curve)
	}
	m.SetAnswer(a)
	for n := range RingSize {
		m.ObserveTrial(name, trial(n))
	}
}

func TestLargestScrapeFitsTheSampleLimit(t *testing.T) {
	config, err := os.ReadFile("../../grafana/prometheus/prometheus.yml")
	if err != nil {
		t.Fatal(err)
	}
	limit, _ := strconv.Atoi(string(regexp.MustCompile(`sample_limit: (\d+)`).FindSubmatch(config)[1]))
	m := New("")
	fill(m, "s", "done")
	const spare = 10 // for a best configuration with more parameters, and the config's series
	detailed, brief := len(scrape(t, m, "critbatch_")), spare
	for n := range MaxDetailed {
		fill(m, strconv.Itoa(n), "done")
	}
	brief += strings.Count(strings.Join(scrape(t, m, "critbatch_"), "\n"), `study="s"`)
	if largest := MaxDetailed*detailed + store.MaxStudies*brief; largest > limit {
		t.Errorf("Prometheus refuses more than %d samples, but a scrape can have %d", limit, largest)
	}
}

func BenchmarkScrape(b *testing.B) {
	for _, studies := range []int{1, 4, MaxDetailed} {
		m := New("")
		for n := range studies {
			fill(m, strconv.Itoa(n), "done")
		}
		b.Run(fmt.Sprint("studies=", studies), func(b *testing.B) {
			for b.Loop() {
				scrape(b, m, "")
			}
		})
	}
}
