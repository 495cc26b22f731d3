package main

import (
	"encoding/json"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/critbatch/critbatch/internal/testenv"
)

// The tests read the committed JSON as Grafana would, not the SDK's types.
type (
	dashboardFile struct {
		Templating struct {
			List []struct{ Name, Query, Regex string }
		}
		Panels []panel
	}
	panel struct {
		Type, Title, Description string
		Datasource               struct{ UID string }
		GridPos                  struct{ X, Y, W, H int }
		Targets                  []target
		Transformations          []json.RawMessage
		Options                  struct{ Series []struct{ X matched } }
		FieldConfig              struct {
			Defaults struct {
				Unit   string
				Custom struct{ ScaleDistribution struct{ Type string } }
			}
			Overrides []matched
		}
	}
	target struct {
		Expr, Format, LegendFormat string
		Instant                    bool
	}
	matched struct{ Matcher struct{ Options string } }
)

func readFile(t *testing.T, path string) []byte {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func decode[T any](t *testing.T, text []byte) (v T) {
	if err := json.Unmarshal(text, &v); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return v
}

func readYAML[T any](t *testing.T, path string) (v T) {
	if err := yaml.Unmarshal(readFile(t, path), &v); err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	return v
}

func readDashboard(t *testing.T, b board) dashboardFile {
	return decode[dashboardFile](t, readFile(t, b.path()))
}

// output runs cmd, which must succeed, and returns its standard output.
func output(t *testing.T, cmd *exec.Cmd) []byte {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return out
}

func TestDashboardsAreCurrent(t *testing.T) {
	for _, b := range boards {
		want, err := b.json()
		if err != nil {
			t.Fatal(err)
		}
		if string(readFile(t, b.path())) != string(want) {
			t.Errorf("%s is stale: run go generate ./grafana", b.path())
		}
	}
	if files, _ := filepath.Glob("dashboards/*"); len(files) != len(boards) {
		t.Errorf("Grafana would load %v, but %d dashboards are generated", files, len(boards))
	}
}

func TestPanelsAreDescribedAndFillTheGrid(t *testing.T) {
	for _, b := range boards {
		var covered int
		var bounds image.Rectangle
		var placed []image.Rectangle
		for _, p := range readDashboard(t, b).Panels {
			if p.Description == "" || p.FieldConfig.Defaults.Unit == "" {
				t.Errorf("%q needs a description and a unit", p.Title)
			}
			at := p.GridPos
			area := image.Rect(at.X, at.Y, at.X+at.W, at.Y+at.H)
			for _, other := range placed {
				if area.Overlaps(other) {
					t.Errorf("%q at %v overlaps %v", p.Title, area, other)
				}
			}
			placed, bounds, covered = append(placed, area), bounds.Union(area), covered+at.W*at.H
		}
		if bounds.Dx() != 24 || covered != 24*bounds.Dy() {
			t.Errorf("the panels of %s cover %d cells of %v", b.name, covered, bounds)
		}
	}
}

func TestAlertRules(t *testing.T) {
	promtool := testenv.Program(t, "promtool")
	output(t, exec.Command(promtool, "check", "config", "prometheus/prometheus.yml"))
	output(t, exec.Command(promtool, "test", "rules", "testdata/alerts_test.yml"))
}
