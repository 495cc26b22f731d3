package daemon

import (
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/metrics"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/tuner"
)

const sampleConfig = `studies:
  - &base
    study: 2024
    data: scalars.csv
    epsilon: "5e-1"
    batch: 16:59
    schedule: constant, inverse
    drop_invalid: yes
    max_steps: 1e3
  - <<: *base
    study: second
    alpha: 0.5
    schedule: [constant]
    epsilon: null
    data: [a.csv, 1.10]
`

func TestConfigValues(t *testing.T) {
	first := tuner.Spec{
		Name: "2024", Epsilon: 0.5, Batch: tuner.Range{Low: 16, High: 59}, Schedule: []string{"constant", "inverse"},
	}
	first.DropInvalid, first.MaxSteps = true, 1000
	second := first
	second.Name, second.Alpha, second.Schedule = "second", tuner.Fixed(0.5), []string{"constant"}
	second.Epsilon = 0
	for _, text := range []string{sampleConfig, "\ufeff" + strings.ReplaceAll(sampleConfig, "\n", "\r\n"), sampleConfig + "---\n"} {
		config, err := parseConfig("c.yaml", []byte(text))
		if want := []configured{{first, paths{"scalars.csv"}, 2, 0}, {second, paths{"a.csv", "1.10"}, 10, 0}}; !reflect.DeepEqual(config.studies, want) {
			t.Errorf("got %+v, %v\nwant %+v", config.studies, err, want)
		}
	}
}

var configMistakes = map[string]string{
	"":                                     "c.yaml: it is empty",
	"- study: a":                           "c.yaml:1: the file must hold one key",
	"studies: []\nlisten: x":               `c.yaml:2: unknown key "listen"`,
	"studies:\n  study: a":                 "c.yaml:1: the file must hold one key",
	"studies: []\n---\nstudies: []":        "c.yaml:2: a second YAML document",
	"studies:\n- a.npy":                    "c.yaml:2: a study is a set of keys",
	"studies:\n- study: a\n  max-steps: 5": `c.yaml:3: unknown key "max-steps": a study takes alpha,`,
	"studies:\n- study: a\n  schedules:\n  - x": `c.yaml:3: unknown key "schedules"`,
	"studies:\n- study: a\n  gap: 0,01":         `c.yaml:3: gap: "0,01" is not a number`,
	"studies:\n- study: a\n  trials: 2.5":       `c.yaml:3: trials: "2.5" is not a whole number`,
	"studies:\n- study: a\n  batch: [1, 8]":     "c.yaml:3: batch: give a number or LO:HI",
	"studies:\n- study: a\n  alpha: 1-2":        `c.yaml:3: alpha: "1-2" is not a positive number`,
	"studies:\n- study: a\n  schedule: fast":    `c.yaml:2: unknown schedule "fast"`,
	"studies:\n- study: a\n- study: a":          "c.yaml:3: study a is already defined at line 2",
	"studies:\n- gap: 1\n  gap: 2":              `line 3: mapping key "gap" already defined`,
	"studies:\n- study: a\n  data:":             "c.yaml:3: data: the value is missing",
	"studies:\n- study: a\n  gap: \"\"":         "c.yaml:3: gap: the value is missing",
	"studies:\n- data: []":                      "c.yaml:2: data: give a path",
	"studies:\n- data: [a.npy, '']":             "c.yaml:2: data: give a path",
	"studies:\n\t- study: a":                    "not tabs",
}

func TestConfigMistakes(t *testing.T) {
	for text, want := range configMistakes {
		if _, err := parseConfig("c.yaml", []byte(text)); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v\nwant %s", text, err, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte(sampleConfig))
	for text := range configMistakes {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		config, err := parseConfig("c.yaml", text)
		if err != nil && !invalid.Is(err) {
			t.Errorf("%v is not marked as bad input", err)
		}
		for _, study := range config.studies {
			check(t, study.spec.Validate())
		}
	})
}

func TestConfigAcrossRestarts(t *testing.T) {
	t.Parallel()
	dir, f := t.TempDir(), new(fixture)
	data := filepath.Join(dir, "scalars.csv")
	check(t, os.WriteFile(data, []byte(scalars), 0o600))
	configure := func(settings string) {
		var err error
		f.options.Config, err = parseConfig(filepath.Join(dir, "c.yaml"), []byte(`studies:
- {study: stopped, data: scalars.csv, gap: 0.5, max_steps: 20, trials: 1000000}
- {study: mine, data: scalars.csv, max_steps: 20, `+settings+`}`))
		check(t, err)
	}

	configure("gap: 0.5, trials: 5")
	f.start(t).waitDone("mine")
	call[Summary](f, "POST /api/v1/studies/stopped/cancel", "")
	check(t, f.stop())

	check(t, os.Remove(data))
	configure("gap: 0.5, trials: 9")
	if answer := f.start(t).waitDone("mine"); answer.Trials != 9 || f.answer("stopped").State != store.Cancelled {
		t.Errorf("without the file: %+v; and the cancelled study is %s", answer, f.answer("stopped").State)
	}
}

func TestRejectedStudiesLeaveTheRestRunning(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "run [1]")
	check(t, os.Mkdir(dir, 0o700))
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	const first = "studies:\n- &base {study: changed, data: a.csv, gap: 0.5, max_steps: 20, trials: 3}\n"
	write("a.csv", scalars)
	write("c.yaml", first)
	load := func() Config {
		config, err := LoadConfig(filepath.Join(dir, "c.yaml"))
		check(t, err)
		return config
	}
	reload := make(chan os.Signal)
	f := (&fixture{options: Options{Config: load(), Reload: reload}}).start(t)
	f.waitDone("changed")
	check(t, f.stop())

	write("a.csv", scalars+"5\n")
	write("b.csv", scalars)
	write("c.yaml", first+"- {<<: *base, study: missing, data: d.csv}\n- {<<: *base, study: both, data: '?.csv'}\n")
	f.options.Config = load()
	if rejections, err := f.options.Config.Check(t.Context(), f.dsn); len(rejections) != 2 {
		t.Errorf("Check = %v, %v", rejections, err)
	}
	if answer := f.start(t).waitDone("both"); answer.Data != "a.csv and 1 more" {
		t.Errorf("the pattern gave %q", answer.Data)
	}
	rejected := func() (lines []string) {
		for _, s := range call[studyPage](f, "GET /api/v1/studies", "").Studies {
			if s.Error != "" {
				lines = append(lines, s.Study+" "+s.State+" "+s.Error)
			}
		}
		return lines
	}
	want := `(?s)^missing failed .*c.yaml:3: cannot read .*\nchanged done .*c.yaml:2: study changed exists with other settings \(data\)`
	if got := strings.Join(rejected(), "\n"); !regexp.MustCompile(want).MatchString(got) || strings.Count(f.log.String(), "rejected from the config") != 2 {
		t.Errorf("the list has:\n%s\nand the log:\n%s", got, &f.log)
	}
	f.waitMetric(`critbatch_config_error{study="changed"}`, 1)
	for _, route := range []string{"GET /api/v1/studies/missing/best", "GET /studies/missing"} {
		if status, body := f.do(route, ""); status != http.StatusNotFound || !strings.Contains(body, "c.yaml:3: cannot read") {
			t.Errorf("%s: %d, %s", route, status, body)
		}
	}

	write("a.csv", scalars)
	write("d.csv", scalars)
	reload <- os.Interrupt
	f.waitMetric(`critbatch_config_error{study="changed"}`, 0)
	f.waitMetric(`critbatch_study_state{state="done",study="missing"}`, 1)

	write("c.yaml", "studies: [")
	reload <- os.Interrupt
	testenv.WaitFor(t, "the broken file to be listed", func() bool { return strings.Contains(strings.Join(rejected(), ""), "YAML needs") })
	f.waitReady(true)
}

func TestDemoGivesWayToAStudyOfItsName(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	f.submit("demo", 1)
	check(t, f.stop())

	var err error
	f.options.Config, err = LoadConfig("")
	check(t, err)
	ended := f.launch(t)
	testenv.WaitFor(t, "a demo study to run", func() bool {
		select {
		case <-ended:
			t.Fatal(f.stop())
		default:
		}
		return strings.Contains(f.log.String(), `"study":"demo-gap0.1-rsgd"`) && strings.Count(f.log.String(), "config applied") == 2
	})
	if data := f.answer("demo").Data; data != "scalars.csv" || !strings.Contains(f.log.String(), "leaving out a demo study") {
		t.Errorf("demo is on %s, and the log is:\n%s", data, &f.log)
	}
}

func TestDemoEndsWithTheDefaultSearch(t *testing.T) {
	config, err := LoadConfig("")
	check(t, err)
	last := config.studies[len(config.studies)-1].spec
	if differences := last.Differences(tuner.Spec{}); last.Name != "demo" || len(differences) > 0 {
		t.Errorf("the last study is %s, with its own %v", last.Name, differences)
	}
	if len(config.studies) > metrics.MaxDetailed {
		t.Errorf("the dashboards cannot show all of %d studies", len(config.studies))
	}
}

func TestCheckLeavesAnEarlierFormatAsItIs(t *testing.T) {
	t.Parallel()
	before, err := os.ReadFile("../internal/store/testdata/format1.db")
	check(t, err)
	dsn := filepath.Join(t.TempDir(), "test.db")
	check(t, os.WriteFile(dsn, before, 0o600))
	config, err := parseConfig("c.yaml", []byte("studies:\n- {study: pair-7747275a, data: gone.csv, seed: 99}\n"))
	check(t, err)
	rejections, err := config.Check(t.Context(), dsn)
	if check(t, err); len(rejections) != 1 || !strings.Contains(rejections[0].Error(), "c.yaml:2: study pair-7747275a exists with other settings") {
		t.Errorf("rejections = %v", rejections)
	}
	after, err := os.ReadFile(dsn)
	if check(t, err); string(after) != string(before) {
		t.Error("the database has changed")
	}
}
