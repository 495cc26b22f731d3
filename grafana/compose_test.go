package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
)

var withPostgres = []string{"docker-compose.yml", "docker-compose.postgres.yml"}

// A service is one of those that docker-compose config prints.
type service struct {
	Build       struct{ Context, Target string }
	Healthcheck struct{ Test []string }
	Command     []string
	Environment map[string]string
	Networks    map[string]struct{ Aliases []string }
	Volumes     []struct {
		Type, Source, Target string
		Bind                 struct{ SELinux string }
	}
	Ports []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
}

// composeConfig resolves compose files under env alone, whatever the
// developer's own variables and .env hold.
func composeConfig(t *testing.T, files []string, env ...string) *exec.Cmd {
	args := []string{"--env-file", os.DevNull}
	for _, file := range files {
		args = append(args, "--file", filepath.Join("..", file))
	}
	cmd := exec.Command(testenv.Program(t, "docker-compose", "/usr/lib*/docker/cli-plugins/docker-compose"),
		append(args, "config", "--format", "json")...)
	cmd.Env = append([]string{"HOME=" + t.TempDir()}, env...)
	return cmd
}

func services(t *testing.T, files []string, env ...string) map[string]service {
	return decode[struct{ Services map[string]service }](t, output(t, composeConfig(t, files, env...))).Services
}

func defaultServices(t *testing.T) map[string]service { return services(t, withPostgres[:1]) }

// stage returns the lines of the Dockerfile that build the service's image, split into words.
func (s service) stage(t *testing.T) (lines [][]string) {
	inside := false
	for line := range strings.Lines(string(readFile(t, filepath.Join(s.Build.Context, "Dockerfile")))) {
		words := strings.Fields(line)
		if strings.HasPrefix(line, "FROM ") {
			inside = words[len(words)-1] == s.Build.Target
		}
		if inside && len(words) > 0 {
			lines = append(lines, words)
		}
	}
	return lines
}

// hostPath is where a path in the service's container comes from: a copy that everyone
// may read, or a mount.
func (s service) hostPath(t *testing.T, path string) string {
	t.Helper()
	for _, words := range s.stage(t) {
		if rest, ok := strings.CutPrefix(path+"/", words[len(words)-1]+"/"); ok && words[0] == "COPY" && words[1] == "--chmod=755" {
			return filepath.Join(s.Build.Context, words[2], rest)
		}
	}
	for _, v := range s.Volumes {
		if rest, ok := strings.CutPrefix(path+"/", v.Target+"/"); ok && v.Type == "bind" {
			return filepath.Join(v.Source, rest)
		}
	}
	t.Fatalf("%s does not come from the host", path)
	return ""
}

type prometheusConfig struct {
	Global struct {
		Interval string `yaml:"scrape_interval"`
	}
	Jobs []struct {
		DNS []struct {
			Names []string
			Port  int
		} `yaml:"dns_sd_configs"`
	} `yaml:"scrape_configs"`
}

// The place where the Prometheus image looks for its configuration.
const prometheusConfigPath = "/etc/prometheus/prometheus.yml"

func TestPortsArePublishedOnLoopbackOnly(t *testing.T) {
	var published []string
	for name, s := range services(t, withPostgres, "POSTGRES_PASSWORD=x") {
		for _, p := range s.Ports {
			published = append(published, fmt.Sprintf("%s %s %d", name, p.HostIP, p.Target))
		}
	}
	slices.Sort(published)
	if want := []string{"critbatch 127.0.0.1 8642", "grafana 127.0.0.1 3000", "prometheus 127.0.0.1 9090"}; !slices.Equal(published, want) {
		t.Errorf("published %q, want %q", published, want)
	}
}

func TestStackWorksBehindAProxyAndUnderSELinux(t *testing.T) {
	all := services(t, withPostgres, "POSTGRES_PASSWORD=x", "CRITBATCH_STUDIES="+t.TempDir())
	for name, s := range all {
		if check := strings.Join(s.Healthcheck.Test, " "); strings.Contains(check, "wget") && !strings.Contains(check, "wget -Y off") {
			t.Errorf("%s would send its health check to a proxy: %s", name, check)
		}
		for _, v := range s.Volumes {
			if v.Type == "bind" && v.Bind.SELinux != "z" {
				t.Errorf("%s cannot read %s under SELinux", name, v.Target)
			}
		}
	}
	if bypassed := all["grafana"].Environment["NO_PROXY"]; bypassed != "prometheus" {
		t.Errorf("Grafana bypasses a proxy for %q, not for its data source", bypassed)
	}
}

func TestImageGetsAllOfTheSource(t *testing.T) {
	admitted := strings.Fields(string(readFile(t, "../.dockerignore")))
	for pkg := range strings.Lines(string(output(t, exec.Command("go", "list", "-deps", "../cmd/critbatch")))) {
		path, ours := strings.CutPrefix(strings.TrimSpace(pkg), "github.com/critbatch/critbatch/")
		if top, _, _ := strings.Cut(path, "/"); ours && !slices.Contains(admitted, "!"+top) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

func TestGrafanaFindsItsDashboards(t *testing.T) {
	grafana := defaultServices(t)["grafana"]
	if want := "grafana/grafana:" + grafanaVersion; grafana.stage(t)[0][1] != want {
		t.Errorf("the image is %s, but the panels are made for %s", grafana.stage(t)[0][1], want)
	}
	provisioned := readYAML[struct {
		Providers []struct{ Options struct{ Path string } }
	}](t, grafana.hostPath(t, "/etc/grafana/provisioning/dashboards/critbatch.yml"))
	folder := provisioned.Providers[0].Options.Path

	for _, b := range boards {
		if _, err := os.Stat(grafana.hostPath(t, folder+"/"+filepath.Base(b.path()))); err != nil {
			t.Error(err)
		}
	}
	if home := grafana.Environment["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]; home != folder+"/answer.json" {
		t.Errorf("Grafana opens on %s, want the answer in %s", home, folder)
	}
}

func TestGrafanaFindsPrometheus(t *testing.T) {
	all := defaultServices(t)
	source := readYAML[struct {
		Datasources []struct {
			UID, URL string
			JSONData map[string]string `yaml:"jsonData"`
		}
	}](t, all["grafana"].hostPath(t, "/etc/grafana/provisioning/datasources/prometheus.yml")).Datasources[0]

	if want := fmt.Sprintf("http://prometheus:%d", all["prometheus"].Ports[0].Target); source.URL != want {
		t.Errorf("the data source is %s, want %s", source.URL, want)
	}
	scrape := readYAML[prometheusConfig](t, all["prometheus"].hostPath(t, prometheusConfigPath)).Global.Interval
	if got := source.JSONData["timeInterval"]; got != scrape {
		t.Errorf("Grafana assumes a scrape every %q, but it is every %q", got, scrape)
	}
	for _, b := range boards {
		for _, p := range readDashboard(t, b).Panels {
			if p.Datasource.UID != source.UID {
				t.Errorf("%q uses data source %q, want %q", p.Title, p.Datasource.UID, source.UID)
			}
		}
	}
}

func TestPrometheusFindsEveryWorker(t *testing.T) {
	all := services(t, withPostgres, "POSTGRES_PASSWORD=x")
	dns := readYAML[prometheusConfig](t, all["prometheus"].hostPath(t, prometheusConfigPath)).Jobs[0].DNS[0]
	for _, name := range []string{"critbatch", "worker"} {
		s := all[name]
		if names := append([]string{name}, s.Networks["default"].Aliases...); !slices.Contains(names, dns.Names[0]) {
			t.Errorf("%s answers to %v, but Prometheus looks for %s", name, names, dns.Names[0])
		}
		if got, want := s.Environment["CRITBATCH_LISTEN"], fmt.Sprintf("0.0.0.0:%d", dns.Port); got != want {
			t.Errorf("%s listens on %s, want %s", name, got, want)
		}
	}
}

func TestWorkersSharePostgres(t *testing.T) {
	const password = "p@ss/word #1"
	all := services(t, withPostgres, "POSTGRES_PASSWORD="+password, "CRITBATCH_TOKEN=secret")
	daemon, database := all["critbatch"].Environment, all["postgres"].Environment
	if worker := all["worker"].Environment; !maps.Equal(worker, daemon) {
		t.Errorf("a worker has %v, the daemon %v", worker, daemon)
	}
	url := fmt.Sprintf("postgres://%s@postgres:5432/%s?", database["POSTGRES_USER"], database["POSTGRES_DB"])
	if !strings.HasPrefix(daemon["CRITBATCH_DB"], url) || daemon["PGPASSWORD"] != password || database["POSTGRES_PASSWORD"] != password {
		t.Errorf("the daemon has %v, which does not fit %v", daemon, database)
	}

	if out, err := composeConfig(t, withPostgres).CombinedOutput(); err == nil || !strings.Contains(string(out), "choose a password") {
		t.Errorf("without a password: %v\n%s", err, out)
	}
}

func TestOwnStudiesAreMounted(t *testing.T) {
	folder := t.TempDir()
	daemon := services(t, withPostgres[:1], "CRITBATCH_STUDIES="+folder)["critbatch"]
	if got, want := daemon.hostPath(t, daemon.Environment["CRITBATCH_CONFIG"]), filepath.Join(folder, "studies.yaml"); got != want {
		t.Errorf("the daemon reads %s, want %s", got, want)
	}
}
