//go:build unix

package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
)

const exponentialSchedule = `package objective

import "math"

var exponential = schedule{
	name: "exponential", decreasing: true, formula: "{alpha} * 2^(-k/{half_life})",
	params:   []Param{{Name: "half_life", Usage: "steps that halve the step size", Default: fixed(4), Search: between(1, 64)}},
	stepSize: func(c Config, k int) float64 { return c.Alpha * math.Exp2(-float64(k)/c.HalfLife) },
}
`

// buildWithSchedule builds critbatch with one more file, one more list entry and two more
// fields, and returns the folder that holds it.
func buildWithSchedule(t *testing.T) string {
	root, dir, overlay := testenv.Root(t), t.TempDir(), map[string]string{}
	put := func(name, content string) {
		overlay[filepath.Join(root, name)] = filepath.Join(dir, filepath.Base(name))
		testenv.Check(t, os.WriteFile(filepath.Join(dir, filepath.Base(name)), []byte(content), 0o600))
	}
	insert := func(name, after, addition string) {
		content, err := os.ReadFile(filepath.Join(root, name))
		testenv.Check(t, err)
		put(name, strings.Replace(string(content), after, after+addition, 1))
	}
	put("objective/exponential.go", exponentialSchedule)
	insert("objective/schedule.go", "var schedules = []*schedule{", "&exponential, ")
	insert("objective/config.go", "type Config struct {\n", "HalfLife float64 `json:\"half_life,omitempty\"`\n")
	insert("tuner/spec.go", "type Spec struct {\n", "HalfLife Range `json:\"half_life,omitzero\" yaml:\"half_life,omitempty\"`\n")

	content, err := json.Marshal(map[string]any{"Replace": overlay})
	testenv.Check(t, err)
	testenv.Check(t, os.WriteFile(filepath.Join(dir, "overlay.json"), content, 0o600))
	build := shell{T: t, dir: root}.program(testenv.Program(t, "go"), "build", "-buildvcs=false", "-overlay", filepath.Join(dir, "overlay.json"), "-o", dir, "./cmd/critbatch")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, output)
	}
	return dir
}

func TestANewScheduleAppearsEverywhere(t *testing.T) {
	t.Setenv("PATH", buildWithSchedule(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	sh := shell{T: t, dir: t.TempDir()}
	const study = " --gap 0.3 --batch 2 --schedule exponential"
	sh.expect("tune --help", 0, "exponential: steps that halve the step size")
	sh.expect("run --steps 3"+study, 0, "half_life 4")
	sh.expect("sweep --runs 2 --csv --half-life 7"+study, 0, ",7,")
	sh.expect("run --half-life 7", exitBadInput, "half_life is not a parameter")
	sh.expect("tune --trials 8"+study, 0, "--schedule exponential --alpha")
	sh.expect("best", 0, "--half-life")
	sh.expect("export", 0, ",half_life,")
	sh.expect("export --format optuna", 0, `"half_life":"{\"attributes\":{\"high\":64,`)

	serve, url := sh.serve("--config /dev/stdin", "studies: [{study: yaml, gap: 0.3, batch: 2, trials: 2, schedule: exponential, half_life: 5}]")
	defer sh.stop(serve)
	response, err := http.Post(url+"/api/v1/studies", "application/json",
		strings.NewReader(`{"study": "api", "gap": 0.3, "batch": 2, "trials": 2, "schedule": ["exponential"], "half_life": 6}`))
	testenv.Check(t, err)
	testenv.Check(t, response.Body.Close())
	testenv.WaitFor(t, "both studies' metrics", func() bool {
		response, err := http.Get(url + "/metrics")
		testenv.Check(t, err)
		defer response.Body.Close()
		metrics, _ := io.ReadAll(response.Body)
		const gauge = `critbatch_best_parameter{parameter="half_life",schedule="exponential",study=`
		return strings.Contains(string(metrics), gauge+`"yaml"} 5`) && strings.Contains(string(metrics), gauge+`"api"} 6`)
	})
}
