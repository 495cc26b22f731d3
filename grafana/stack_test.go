package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/testenv"
)

// TestStack runs what docker compose up would, short of Grafana: the daemons
// with their demo studies, and Prometheus scraping them. Only addresses and the
// volume's place differ from the containers'.
func TestStack(t *testing.T) {
	program := filepath.Join(t.TempDir(), "critbatch.exe")
	output(t, exec.Command("go", "build", "-buildvcs=false", "-o", program, "../cmd/critbatch"))

	t.Run("SQLite", func(t *testing.T) {
		t.Parallel()
		all := defaultServices(t)
		daemon := all["critbatch"]
		file, ok := strings.CutPrefix(daemon.Environment["CRITBATCH_DB"], daemon.Volumes[0].Target+"/")
		if !ok || daemon.Volumes[0].Type != "volume" {
			t.Fatalf("the store is not on a volume: %+v", daemon)
		}
		daemon.Environment["CRITBATCH_DB"] = filepath.Join(t.TempDir(), file)
		testStack(t, startStack(t, program, all["prometheus"], daemon))
	})
	t.Run("PostgreSQL and a worker", func(t *testing.T) {
		t.Parallel()
		all := services(t, withPostgres, "POSTGRES_PASSWORD="+pgtest.Password)
		_, database, _ := strings.Cut(pgtest.Start(t).URL, "@")
		daemons := []service{all["critbatch"], all["worker"]}
		for _, d := range daemons {
			user, _, _ := strings.Cut(d.Environment["CRITBATCH_DB"], "@")
			d.Environment["CRITBATCH_DB"] = user + "@" + database
		}
		testStack(t, startStack(t, program, all["prometheus"], daemons...))
	})
}

func testStack(t *testing.T, s stack) {
	// The demo's slow studies would take minutes.
	for _, study := range decode[[]struct{ Study string }](t, output(t, s.critbatch("studies", "--json"))) {
		if !slices.Contains([]string{"demo", "demo-gap0.1-rsgd", "demo-shuffle-gap0.1"}, study.Study) {
			output(t, s.critbatch("cancel", study.Study))
		}
	}
	output(t, s.critbatch("tune", "--study", "own", "--epsilon", "1", "--batch", "1:8", "--alpha", "0.1:1", "--max-runs", "30",
		"--", testenv.Program(t, "sh"), "-c", "echo step=1 loss=4; echo step=$((2 + 16 / {batch_size})) loss=0.5", "{alpha}"))

	// A rate needs two scrapes.
	settled := fmt.Sprintf(`min(count_over_time(critbatch_study_state{state="done"}[1m])) > 1
		and count(count by (instance) (critbatch_study_state)) == %d
		and count(critbatch_study_state{study="own"}) == %[1]d
		unless on () critbatch_study_state{state!~"done|cancelled"}`, len(s.daemons))
	eventually(t, "the studies to be done and scraped", func() bool {
		return len(s.query(t, target{Expr: settled, Instant: true}, "")) > 0
	})
	if studies := s.studies(t); len(studies) < 2 || studies[0] != "demo" {
		t.Fatalf("the selector offers %q, want several, and the main demo first", studies)
	}

	t.Run("metrics pass promtool", func(t *testing.T) {
		cmd := exec.Command(testenv.Program(t, "promtool"), "check", "metrics")
		cmd.Stdin = bytes.NewReader(mustGet(t, s.daemons[0], "/metrics"))
		output(t, cmd)
	})
	t.Run("alerts watch metrics that exist", func(t *testing.T) {
		for _, name := range regexp.MustCompile(`critbatch_\w+|up\{.*?\}`).FindAllString(string(readFile(t, "prometheus/alerts.yml")), -1) {
			if len(s.query(t, target{Expr: name, Instant: true}, "")) == 0 {
				t.Errorf("Prometheus has no %s", name)
			}
		}
		if loaded := mustGet(t, s.prometheus, "/api/v1/rules"); !bytes.Contains(loaded, []byte("CritbatchDown")) {
			t.Errorf("Prometheus did not load the alerts: %s", loaded)
		}
	})
	t.Run("every query has data", func(t *testing.T) { testQueries(t, s, "demo", allPanels(t)) })
	t.Run("a program has its answer", func(t *testing.T) { testQueries(t, s, "own", readDashboard(t, answerBoard()).Panels) })
	t.Run("a plot without data still has a line", func(t *testing.T) { testPlotsWait(t, s) })
	t.Run("transformations give the fields that panels name", func(t *testing.T) { testTransformations(t, s, "demo") })
}

// A stack is the addresses of the running servers, and a way to run a command beside a daemon.
type stack struct {
	critbatch  func(args ...string) *exec.Cmd
	daemons    []string
	prometheus string
}

func startStack(t *testing.T, program string, prometheus service, daemons ...service) (s stack) {
	for _, d := range daemons {
		var address string
		address, s.critbatch = startDaemon(t, program, d)
		s.daemons = append(s.daemons, address)
	}
	s.prometheus = startPrometheus(t, prometheus.hostPath(t, prometheusConfigPath), s.daemons)
	return s
}

func startDaemon(t *testing.T, program string, s service) (address string, command func(...string) *exec.Cmd) {
	dir, address := t.TempDir(), freeAddress(t)
	s.Environment["CRITBATCH_LISTEN"] = address
	command = func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		for name, value := range s.Environment {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		return cmd
	}
	start(t, command(s.Command...))
	eventually(t, "the image's health check to pass", func() bool { return command("health").Run() == nil })
	return address, command
}

// startPrometheus runs the shipped configuration, with the daemons' addresses in
// place of Docker's DNS.
func startPrometheus(t *testing.T, configPath string, daemons []string) (address string) {
	dir, address := t.TempDir(), freeAddress(t)
	config := readYAML[map[string]any](t, configPath)
	job := config["scrape_configs"].([]any)[0].(map[string]any)
	delete(job, "dns_sd_configs")
	job["static_configs"] = []any{map[string]any{"targets": daemons}}
	text, err := yaml.Marshal(config)
	err = errors.Join(err, os.CopyFS(dir, os.DirFS(filepath.Dir(configPath))), os.WriteFile(filepath.Join(dir, "test.yml"), text, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	start(t, exec.CommandContext(t.Context(), testenv.Program(t, "prometheus"), "--web.listen-address="+address,
		"--config.file="+filepath.Join(dir, "test.yml"), "--storage.tsdb.path="+filepath.Join(dir, "data")))
	eventually(t, "Prometheus to be ready", func() bool {
		_, err := get(address, "/-/ready")
		return err == nil
	})
	return address
}

// start runs cmd until its context ends, and shows its log if the test fails.
func start(t *testing.T, cmd *exec.Cmd) {
	var log bytes.Buffer
	cmd.Stderr = &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cmd.Wait(); t.Failed() {
			t.Logf("%s: %v\n%s", cmd, err, &log)
		}
	})
}

func freeAddress(t *testing.T) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	return l.Addr().String()
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !done(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func get(address, path string) ([]byte, error) {
	resp, err := http.Get("http://" + address + path)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s: %s", path, resp.Status, body)
	}
	return body, err
}

func mustGet(t *testing.T, address, path string) []byte {
	t.Helper()
	body, err := get(address, path)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// A sample is one series of a reply. A value is a time and a number in a string.
type sample struct {
	Metric map[string]string `json:"metric"`
	Value  [2]any            `json:"value"`
	Values [][2]any          `json:"values"`
}

// query asks Prometheus as Grafana would, with the given study selected.
func (s stack) query(t *testing.T, q target, study string) []sample {
	t.Helper()
	path, params := "/api/v1/query", url.Values{
		"query": {strings.NewReplacer("$study", study, "$__rate_interval", "20s").Replace(q.Expr)},
	}
	if !q.Instant {
		now := time.Now().Unix() + 1
		path += "_range"
		params.Set("start", strconv.FormatInt(now-15*60, 10))
		params.Set("end", strconv.FormatInt(now, 10))
		params.Set("step", "5")
	}
	return decode[struct{ Data struct{ Result []sample } }](t, mustGet(t, s.prometheus, path+"?"+params.Encode())).Data.Result
}

// studies returns the options of the dashboards' study selector.
func (s stack) studies(t *testing.T) []string {
	selector := readDashboard(t, boards[0]).Templating.List[0]
	expr := strings.TrimSuffix(strings.TrimPrefix(selector.Query, "query_result("), ")")
	pattern := regexp.MustCompile(strings.Trim(selector.Regex, "/"))
	var names []string
	for _, r := range s.query(t, target{Expr: expr, Instant: true}, "") {
		// query_result gives the pattern each series as text.
		if match := pattern.FindStringSubmatch(fmt.Sprintf(`{study="%s"} 1 0`, r.Metric["study"])); match != nil {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return names
}
