package daemon

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/invalid"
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
`

func TestConfigValues(t *testing.T) {
	first := tuner.Spec{
		Name: "2024", Data: "scalars.csv", Epsilon: 0.5, Batch: tuner.Range{Low: 16, High: 59}, Schedule: []string{"constant", "inverse"},
	}
	first.DropInvalid, first.MaxSteps = true, 1000
	second := first
	second.Name, second.Alpha, second.Schedule = "second", tuner.Fixed(0.5), []string{"constant"}
	second.Epsilon = 0
	for _, text := range []string{sampleConfig, "\ufeff" + strings.ReplaceAll(sampleConfig, "\n", "\r\n"), sampleConfig + "---\n"} {
		config, err := parseConfig("c.yaml", []byte(text))
		if want := []configured{{first, 2}, {second, 10}}; !reflect.DeepEqual(config.studies, want) {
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
	check(t, f.stop())

	configure("gap: 0.25")
	<-f.launch(t)
	if err := f.stop(); !invalid.Is(err) || !strings.Contains(err.Error(), "c.yaml:3: study mine exists with other settings (gap)") {
		t.Errorf("with another target: %v", err)
	}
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
		return strings.Contains(f.log.String(), `"study":"demo-gap-0.04"`)
	})
	if data := f.answer("demo").Data; data != "scalars.csv" || !strings.Contains(f.log.String(), "leaving out a demo study") {
		t.Errorf("demo is on %s, and the log is:\n%s", data, &f.log)
	}
}

func TestDemoShowsTheCriticalBatchSizeMoving(t *testing.T) {
	t.Parallel()
	config, err := LoadConfig("")
	check(t, err)
	// The two loosest targets and a short search are enough to show it.
	config.studies = config.studies[:2]
	for i := range config.studies {
		config.studies[i].spec.Trials = 40
	}
	f := (&fixture{options: Options{Config: config}}).start(t)
	loose, tight := f.waitDone("demo-gap-0.04"), f.waitDone("demo-gap-0.02")
	if ratio := float64(tight.CriticalBatchSize) / float64(loose.CriticalBatchSize); !(ratio > 1.3 && ratio < 3.5) {
		t.Errorf("halving the gap moved the critical batch size from %d to %d", loose.CriticalBatchSize, tight.CriticalBatchSize)
	}
}
