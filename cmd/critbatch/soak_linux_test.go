package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/critbatch/critbatch/daemon"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/testset"
	"github.com/critbatch/critbatch/tuner"
)

var runSoak = flag.Bool("soak", false, "run TestSoak, which needs two minutes of an idle machine")

const (
	soakStudies  = 200
	soakDuration = 2 * time.Minute
	soakMemory   = 2_000_000_000
)

// The figures that TestSoak bounds.
const (
	requestSeconds = "seconds for a request"
	smallSeconds   = "seconds from a small study's submission to its end, less the daemon's downtime"
	stopSeconds    = "seconds from SIGTERM to the exit"
	residentGB     = "GB of resident memory"
)

var soakLimits = map[string]float64{requestSeconds: 1, smallSeconds: 5, stopSeconds: 2, residentGB: soakMemory / 1e9}

// TestSoak submits a mix of studies and oversized uploads to a daemon that is killed at
// random. The daemon gets the memory limit that it would derive from a 2 GB container,
// and its peak of resident memory stands in for the container's cap.
func TestSoak(t *testing.T) {
	if !*runSoak {
		t.Skip("needs -soak")
	}
	s := &soak{
		shell:   shell{T: t, dir: t.TempDir(), env: []string{fmt.Sprint("GOMEMLIMIT=", soakMemory*9/10)}},
		address: "127.0.0.1:0", readings: map[string][]reading{}, finished: map[string]int{},
	}
	var heavy [][]byte // two sets of 100 matrices of 256 x 256, and two of 40 MB of small ones
	for seed := range uint64(2) {
		heavy = append(heavy, s.encode(seed, 100, 256), s.encode(seed, 333_333, 5))
	}
	oversized := testset.Ones(t, 1<<28)
	s.start()

	var users, background sync.WaitGroup
	over := make(chan struct{})
	background.Go(func() { s.killAtRandom(over) })
	background.Go(func() { s.watch(over) })
	for i := range soakStudies {
		users.Go(func() {
			switch name := fmt.Sprint("study-", i); {
			case i%5 != 0:
				s.runSmall(name, s.encode(uint64(i), 200, 4))
			case i%25 == 20: // It is withdrawn after a while.
				s.submit(name, heavy[i/5%len(heavy)], 0.001)
				time.Sleep(5 * time.Second)
				s.request("POST /studies/"+name+"/cancel", nil, http.StatusOK, nil)
			default:
				s.submit(name, heavy[i/5%len(heavy)], 0.001)
				s.request("POST /datasets", oversized, http.StatusRequestEntityTooLarge, nil)
			}
		})
		time.Sleep(soakDuration / soakStudies)
	}
	users.Wait()
	close(over)
	background.Wait()
	s.audit()
}

// A soak is the daemon under TestSoak, and what its users have seen.
type soak struct {
	shell
	address  string
	daemon   *exec.Cmd
	started  time.Time
	downtime atomic.Int64

	mu       sync.Mutex
	readings map[string][]reading // by figure
	finished map[string]int       // by study, the most trials that it was seen to have
}

type reading struct {
	value float64
	where string
}

func (s *soak) record(figure string, value float64, where string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value > soakLimits[figure] {
		s.Errorf("%.2f %s: %s", value, figure, where)
	}
	s.readings[figure] = append(s.readings[figure], reading{value, where})
}

func (s *soak) encode(seed uint64, n, dim int) []byte {
	content, _ := testset.Random(seed, n, dim).MarshalBinary()
	return content
}

func (s *soak) start() {
	testenv.Check(s, os.WriteFile(filepath.Join(s.dir, "empty.yaml"), []byte("studies: []"), 0o600))
	var url string
	s.started = time.Now()
	s.daemon, url = s.serve("--config empty.yaml --workers 2 --listen "+s.address, "")
	if strings.HasSuffix(s.address, ":0") {
		s.address = strings.TrimPrefix(url, "http://")
	}
}

func (s *soak) stop(signal syscall.Signal) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.daemon.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kB float64
	if _, err := fmt.Sscan(peak, &kB); err != nil {
		s.Errorf("the daemon has ended by itself: %v", err)
	}
	s.record(residentGB, kB*1024/1e9, "at its peak")
	start := time.Now()
	_ = s.daemon.Process.Signal(signal)
	if err := s.daemon.Wait(); signal == syscall.SIGTERM {
		s.record(stopSeconds, time.Since(start).Seconds(), "with every study that fits running")
		if err != nil {
			s.Errorf("after SIGTERM: %v", err)
		}
	}
	// Far fewer than two mean that other programs spoilt the timings.
	life, busy := time.Since(s.started), s.daemon.ProcessState.UserTime()+s.daemon.ProcessState.SystemTime()
	s.Logf("%v after %.1f s on %.2f cores", signal, life.Seconds(), busy.Seconds()/life.Seconds())
}

func (s *soak) killAtRandom(over <-chan struct{}) {
	for kills := 0; ; kills++ {
		select {
		case <-over:
			return
		case <-time.After(time.Second + rand.N(25*time.Second)):
		}
		start := time.Now()
		s.stop([]syscall.Signal{syscall.SIGKILL, syscall.SIGKILL, syscall.SIGTERM}[kills%3])
		s.start()
		s.downtime.Add(int64(time.Since(start)))
	}
}

// request repeats a request that the daemon's end cuts short. It reports whether the
// reply had the wanted status, and decodes it into result.
func (s *soak) request(route string, body []byte, want int, result any) bool {
	method, path, _ := strings.Cut(route, " ")
	if path != "/metrics" {
		path = "/api/v1" + path
	}
	for first := time.Now(); time.Since(first) < time.Minute; time.Sleep(20 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(s.Context(), method, "http://"+s.address+path, bytes.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		start := time.Now()
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			continue
		}
		reply, err := io.ReadAll(response.Body)
		if response.Body.Close(); err != nil || bytes.Contains(reply, []byte("the daemon is stopping")) {
			continue
		}
		if len(body) < 1<<20 { // A large upload takes what it takes.
			s.record(requestSeconds, time.Since(start).Seconds(), route)
		}
		if response.StatusCode != want || result != nil && json.Unmarshal(reply, result) != nil {
			s.Errorf("%s: %d %.300s", route, response.StatusCode, reply)
			return false
		}
		return true
	}
	s.Errorf("%s: no reply in a minute", route)
	return false
}

// submit asks for a study that has the default settings but for its gap.
func (s *soak) submit(name string, data []byte, gap float64) bool {
	var stored struct{ Hash string }
	return s.request("POST /datasets", data, http.StatusCreated, &stored) &&
		s.request("POST /studies", fmt.Appendf(nil, `{"study": %q, "data": %q, "gap": %g}`, name, stored.Hash, gap), http.StatusCreated, nil)
}

func (s *soak) runSmall(name string, data []byte) {
	if !s.submit(name, data, 0.1) {
		return
	}
	start, downtime := time.Now(), s.downtime.Load()
	var answer tuner.Answer
	for answer.State != "done" && time.Since(start) < time.Minute && s.request("GET /studies/"+name+"/best", nil, http.StatusOK, &answer) {
		time.Sleep(50 * time.Millisecond)
	}
	s.record(smallSeconds, (time.Since(start) - time.Duration(s.downtime.Load()-downtime)).Seconds(), name)
	var page struct{ Trials []tuner.Trial }
	s.request("GET /studies/"+name+"/trials?limit=1000", nil, http.StatusOK, &page)
	for i, trial := range page.Trials {
		if trial.Number != i || trial.State != tuner.Complete && trial.State != tuner.Pruned {
			s.Errorf("%s: trial %d is number %d, and %s", name, i, trial.Number, trial.State)
			break
		}
	}
	if answer.Best == nil || len(page.Trials) != min(answer.Budget, 1000) {
		s.Errorf("%s has %d trials of %d, and the best %v", name, len(page.Trials), answer.Budget, answer.Best)
	}
}

// watch scrapes the daemon and lists its studies until the test is over.
func (s *soak) watch(over <-chan struct{}) {
	for {
		select {
		case <-over:
			return
		case <-time.After(time.Second):
			s.request("GET /metrics", nil, http.StatusOK, nil)
			s.list()
		}
	}
}

// list checks that no study has failed or lost a trial.
func (s *soak) list() []daemon.Summary {
	var page struct{ Studies []daemon.Summary }
	s.request("GET /studies", nil, http.StatusOK, &page)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, study := range page.Studies {
		if study.State == "failed" || study.Trials < s.finished[study.Study] {
			s.Errorf("after %d trials: %+v", s.finished[study.Study], study)
		}
		s.finished[study.Study] = study.Trials
	}
	return page.Studies
}

func (s *soak) audit() {
	studies, states := s.list(), map[string]int{}
	for _, study := range studies {
		states[study.State]++
	}
	if len(studies) != soakStudies {
		s.Errorf("%d studies are left of %d", len(studies), soakStudies)
	}
	s.stop(syscall.SIGTERM)
	s.Logf("studies at the end: %v", states)
	for figure, all := range s.readings {
		slices.SortFunc(all, func(a, b reading) int { return cmp.Compare(b.value, a.value) })
		s.Logf("%s: median %.3f of %d, at most %.3f (%s)", figure, all[len(all)/2].value, len(all), all[0].value, all[0].where)
	}
}
