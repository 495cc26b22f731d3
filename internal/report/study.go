package report

import (
	"context"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// MaxTrials is how many of a study's latest trials a report shows.
const MaxTrials = 1000

// A Page is the report of one study.
type Page struct {
	Daemon
	store.Brief     // with the whole answer
	Alike       int // how many studies a live page's comparison has
	// latest reads the trials, in order of number. That takes most of the time, so it waits until they are needed.
	latest func() ([]tuner.Trial, error)
}

// Load reads the named study, or the one last submitted if name is empty.
func Load(ctx context.Context, s *store.Store, name string) (Page, error) {
	answer, err := s.Answer(ctx, name)
	if err != nil {
		return Page{}, err
	}
	brief, err := s.Brief(ctx, answer.Study)
	brief.Answer = answer
	return Page{Brief: brief, latest: func() ([]tuner.Trial, error) { return s.Latest(ctx, answer.Study, MaxTrials) }}, err
}

// Write writes what to run, the answer in words, the plots, the settings, the frontier and the trials.
func (p Page) Write(w io.Writer) error {
	trials, err := p.latest()
	if err != nil {
		return err
	}
	slices.Reverse(trials)
	figures, err := draw(studyFigures(p.Answer, trials))
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "study.html", struct {
		Page
		Title   string
		Figures []figure
		Latest  []tuner.Trial
	}{p, p.Study, figures, trials})
}
