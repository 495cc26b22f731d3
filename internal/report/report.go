// Package report renders studies as self-contained HTML pages, which run no
// script and load nothing.
package report

import (
	"context"
	"embed"
	"html/template"
	"io"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/tuner"
)

// MaxTrials is how many of a study's latest trials a report shows.
const MaxTrials = 1000

// ContentSecurityPolicy is a strict policy under which the pages work.
const ContentSecurityPolicy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

//go:embed templates
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"figure":     text.Figure,
	"asFlags":    text.AsFlags,
	"words":      func(command string) []string { return strings.Split(command, " ") },
	"stepFlags":  tuner.StepFlags,
	"percent":    text.Percent,
	"rounded":    func(d time.Duration) time.Duration { return d.Round(100 * time.Microsecond) },
	"pathEscape": url.PathEscape,
}).ParseFS(files, "templates/*"))

// A Page is the report of one study.
type Page struct {
	Answer tuner.Answer
	Trials []tuner.Trial // in order of number; the last MaxTrials are shown
	// Live marks a page that a daemon serves: it links to the list of studies,
	// and reloads itself until the study ends.
	Live bool
}

// Load reads the page of the named study, or of the one last submitted if name is empty.
func Load(ctx context.Context, s *store.Store, name string) (p Page, err error) {
	if p.Answer, err = s.Answer(ctx, name); err == nil {
		p.Trials, err = s.Latest(ctx, p.Answer.Study, MaxTrials)
	}
	return p, err
}

// Write writes a study's report: the answer in words, the plots, the frontier
// and the latest trials.
func Write(w io.Writer, p Page) error {
	p.Trials = slices.Clone(p.Trials[max(0, len(p.Trials)-MaxTrials):])
	slices.Reverse(p.Trials)
	figures, err := drawFigures(p)
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "study.html", struct {
		Page
		head
		Figures []figure
	}{p, head{p.Answer.Study, p.Live && unfinished(p.Answer)}, figures})
}

// WriteIndex writes a list of studies that links each to /studies/{name}.
func WriteIndex(w io.Writer, studies []tuner.Answer) error {
	return templates.ExecuteTemplate(w, "index.html", struct {
		head
		Studies []tuner.Answer
	}{head{"Studies", len(studies) == 0 || slices.ContainsFunc(studies, unfinished)}, studies})
}

type head struct {
	Title  string
	Reload bool
}

func unfinished(a tuner.Answer) bool { return a.State == store.Queued || a.State == store.Running }
