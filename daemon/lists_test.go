package daemon

import (
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
)

func TestListsInAConfigMakeAComparison(t *testing.T) {
	config, err := parseConfig("c.yaml", []byte("studies:\n- {study: a, data: x.npy, gap: [0.1, '1e-8'], optimizer: 'rsgd, svrg', sampling: [shuffle]}"))
	testenv.Check(t, err)
	var names []string
	for _, s := range config.studies {
		if names = append(names, s.spec.Name); s.paths[0] != "x.npy" || s.spec.Sampling != "shuffle" || s.spec.Within == 0 {
			t.Errorf("%+v", s)
		}
	}
	if got := strings.Join(names, " "); got != "a-gap0.1-rsgd a-gap0.1-svrg a-gap1e-08-svrg a-gap1e-08-rsgd" {
		t.Error(got)
	}
	for entry, want := range map[string]string{
		"gap: []":          "c.yaml:2: gap: the list is empty",
		"gap: [0.1, x]":    `c.yaml:2: gap: "x" is not a number`,
		"gap: [0.1, null]": "zero entry",
		"{study: a, gap: [0.1, 0.2]}\n- study: a-gap0.2": "c.yaml:3: study a-gap0.2 is already defined at line 2",
	} {
		if _, err := parseConfig("c.yaml", []byte("studies:\n- "+entry)); !invalid.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", entry, err, want)
		}
	}
}
