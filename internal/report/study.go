package report

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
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
		Rows    []row
		Latest  []tuner.Trial
	}{p, p.Study, figures, rows(p.Answer), trials})
}

// A row is a point of the frontier.
type row struct {
	objective.Point
	IsBest, IsKnee bool
}

// rows returns the frontier with the best point and the knee, which may lie between its batch sizes.
func rows(a tuner.Answer) (rows []row) {
	is := func(marked *objective.Point, p objective.Point) bool {
		return marked != nil && marked.Config == p.Config
	}
	points := slices.Clone(a.Frontier)
	for _, marked := range []*objective.Point{a.Best, a.Knee} {
		if marked != nil && !slices.ContainsFunc(points, func(p objective.Point) bool { return is(marked, p) }) {
			points = append(points, *marked)
		}
	}
	for _, p := range points {
		rows = append(rows, row{p, is(a.Best, p), is(a.Knee, p)})
	}
	slices.SortStableFunc(rows, func(p, q row) int {
		return cmp.Or(cmp.Compare(p.Schedule, q.Schedule), cmp.Compare(p.BatchSize, q.BatchSize))
	})
	return rows
}
