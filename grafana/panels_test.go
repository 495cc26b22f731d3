package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

func allPanels(t *testing.T) (panels []panel) {
	for _, b := range boards {
		panels = append(panels, readDashboard(t, b).Panels...)
	}
	return panels
}

func testQueries(t *testing.T, s stack, study string, panels []panel) {
	for _, p := range panels {
		for _, q := range p.Targets {
			results := s.query(t, q, study)
			if len(results) == 0 || strings.Contains(fmt.Sprint(results), waiting) {
				t.Errorf("%q has no data for %s: %s", p.Title, study, q.Expr)
			}
			for _, r := range results {
				checkSample(t, p, q, r)
			}
		}
	}
}

var legendLabel = regexp.MustCompile(`\{\{(\w+)\}\}`)

func checkSample(t *testing.T, p panel, q target, r sample) {
	last := r.Value
	if !q.Instant {
		last = r.Values[len(r.Values)-1]
	}
	if v, err := strconv.ParseFloat(last[1].(string), 64); err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		t.Errorf("%q shows %v for %v", p.Title, last[1], r.Metric)
	}
	for _, match := range legendLabel.FindAllStringSubmatch(q.LegendFormat, -1) {
		if r.Metric[match[1]] == "" {
			t.Errorf("the legend of %q names %s, which %v lacks", p.Title, match[1], r.Metric)
		}
	}
}

// A field is a column of the frame that a panel is given. A value may be nil.
type field struct {
	Name, Type string
	Values     []any
}

func fieldNamed(t *testing.T, fields []field, name string) field {
	t.Helper()
	i := slices.IndexFunc(fields, func(f field) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("no field %q in %v", name, fields)
	}
	return fields[i]
}

// transform passes each panel's data through its transformations, in Grafana's own library.
func transform(t *testing.T, s stack, study string, panels []panel) [][]field {
	node := testenv.Program(t, "node")
	const dir = "testdata/transform"
	resolve := exec.Command(node, "--eval", `require.resolve("@grafana/data")`)
	resolve.Dir = dir
	if resolve.Run() != nil {
		testenv.Missing(t, "@grafana/data is not installed: run npm ci --prefix grafana/%s", dir)
	}

	var jobs []map[string]any
	for _, p := range panels {
		if q := p.Targets[0]; len(p.Targets) != 1 || !q.Instant || q.Format != "table" {
			t.Fatalf("transform.cjs builds the frame of one instant table query, but %q has %+v", p.Title, p.Targets)
		}
		jobs = append(jobs, map[string]any{"series": s.query(t, p.Targets[0], study), "transformations": p.Transformations})
	}
	input, err := json.Marshal(jobs)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(node, dir+"/transform.cjs")
	cmd.Stdin = bytes.NewReader(input)
	return decode[[][]field](t, output(t, cmd))
}

func testTransformations(t *testing.T, s stack, study string) {
	panels := slices.DeleteFunc(allPanels(t), func(p panel) bool { return p.Transformations == nil })
	shown := map[string][]field{}
	for i, fields := range transform(t, s, study, panels) {
		p := panels[i]
		shown[p.Title] = fields
		t.Run(p.Title, func(t *testing.T) {
			for _, override := range p.FieldConfig.Overrides {
				if name := override.Matcher.Options; name != waiting {
					fieldNamed(t, fields, name)
				}
			}
			if p.Type == "xychart" {
				checkPlot(t, p, fields, 2)
			}
		})
	}

	// The long way round must give what the API says.
	answer := decode[tuner.Answer](t, mustGet(t, s.daemons[0], "/api/v1/studies/"+study+"/best"))
	cell := func(title string, row any, column string) any {
		i := slices.Index(shown[title][0].Values, row)
		if i < 0 {
			t.Fatalf("%q has no row %v: %v", title, row, shown[title])
		}
		return fieldNamed(t, shown[title], column).Values[i]
	}
	for _, p := range answer.Frontier {
		b := float64(p.BatchSize)
		if sfo, steps := cell("Cost against batch size", b, p.Schedule), cell("Steps against batch size", b, p.Schedule); sfo != p.SFO || steps != p.Steps {
			t.Errorf("the panels show %v evaluations and %v steps for %+v", sfo, steps, p)
		}
	}
	if got := cell("Best configuration", answer.Best.Schedule, "alpha"); got != answer.Best.Alpha {
		t.Errorf("the best alpha is shown as %v, want %v", got, answer.Best.Alpha)
	}
	band := answer.Curves[slices.IndexFunc(answer.Curves, func(c tuner.Curve) bool { return c.Band != nil })].Band
	if got, want := cell("Loss against steps", float64(band.Steps[1]), "high"), band.High[1]-answer.MinLoss; got != want {
		t.Errorf("the band's top is plotted as %v, want %v", got, want)
	}
	for name, method := range map[string]string{study: "rsgd", "demo-shuffle-gap0.1": "rsgd/shuffle"} {
		a := decode[tuner.Answer](t, mustGet(t, s.daemons[0], "/api/v1/studies/"+name+"/best"))
		cost, batch := cell("Cost against the gap", a.Gap, method), cell("Critical batch size against the gap", a.Gap, method)
		if cost != a.Best.SFO || batch != float64(a.CriticalBatchSize) {
			t.Errorf("%s is plotted with cost %v at batch size %v, want %+v", name, cost, batch, a.Best)
		}
	}
}

func testPlotsWait(t *testing.T, s stack) {
	plots := slices.DeleteFunc(allPanels(t), func(p panel) bool { return p.Type != "xychart" })
	for i, fields := range transform(t, s, "absent", plots) {
		checkPlot(t, plots[i], fields, 1)
		fieldNamed(t, fields, waiting)
	}
}

// checkPlot checks what an XY chart needs and does not report: an x of
// ascending numbers, and beside it numbers that its y axis can show.
func checkPlot(t *testing.T, p panel, fields []field, fewestPoints int) {
	x := fieldNamed(t, fields, p.Options.Series[0].X.Matcher.Options)
	previous := math.Inf(-1)
	for _, v := range x.Values {
		n, ok := v.(float64)
		if !ok || n < previous || x.Type != "number" {
			t.Fatalf("x is not ascending numbers: %v", x)
		}
		previous = n
	}

	logarithmic := p.FieldConfig.Defaults.Custom.ScaleDistribution.Type == "log"
	points := 0
	for _, y := range fields {
		if y.Name == x.Name || y.Type != "number" {
			continue
		}
		for _, v := range y.Values {
			// A gap would be drawn at zero on a linear axis.
			if n, ok := v.(float64); ok && (n > 0 || !logarithmic) {
				points++
			} else if v != nil || !logarithmic {
				t.Errorf("the y axis cannot show %#v in %s", v, y.Name)
			}
		}
	}
	if points < fewestPoints {
		t.Errorf("%d points to plot in %v", points, fields)
	}
}
