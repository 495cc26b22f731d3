package daemon

import (
	"net/http"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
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

// uploadCounter counts the data sets that a client sends.
type uploadCounter int

func (n *uploadCounter) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/datasets") {
		*n++
	}
	return http.DefaultTransport.RoundTrip(r)
}

func TestStudiesOfOneDataSetShareAnUpload(t *testing.T) {
	t.Parallel()
	f := (&fixture{}).start(t)
	set, err := dataset.Read(t.Context(), strings.NewReader(scalars), "mine.csv", dataset.Options{})
	testenv.Check(t, err)
	client, err := NewClient(f.url, "")
	testenv.Check(t, err)
	var uploads uploadCounter
	client.http.Transport = &uploads
	specs := []tuner.Spec{{Name: "a", Gap: 0.5, Trials: 1}, {Name: "b", Gap: 0.4, Trials: 1}, {Name: "a", Gap: 0.3}}
	summaries, err := client.SubmitAll(t.Context(), specs, set)
	if !invalid.Is(err) || len(summaries) != 2 || summaries[1].Study != "b" || uploads != 1 {
		t.Errorf("%d uploads, summaries %+v, error %v", uploads, summaries, err)
	}
}
