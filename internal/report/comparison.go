package report

import (
	"context"
	"io"
	"slices"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// A Comparison is the page of several studies side by side.
type Comparison struct {
	Daemon
	Answers []tuner.Answer
}

// Alike returns an answer, and those of the latest studies that it can be compared with.
func Alike(ctx context.Context, s *store.Store, a tuner.Answer) ([]tuner.Answer, error) {
	briefs, err := s.BriefsOn(ctx, a.DataHash, store.MaxPage)
	answers := []tuner.Answer{a}
	for _, b := range briefs {
		if b.Study != a.Study && compare.Group(b.Answer) == compare.Group(a) && len(answers) < compare.MaxStudies {
			answers = append(answers, b.Answer)
		}
	}
	return answers, err
}

// Write writes the figures and the table. It refuses studies whose costs do not mean the same.
func (c Comparison) Write(w io.Writer) error {
	table, err := compare.New(c.Answers)
	if err != nil {
		return err
	}
	figures, err := draw(comparisonFigures(table))
	if err != nil {
		return err
	}
	return templates.ExecuteTemplate(w, "comparison.html", struct {
		Daemon
		compare.Table
		Title   string
		Figures []figure
		HasFit  bool
	}{c.Daemon, table, "Comparison", figures, slices.ContainsFunc(table.Methods, func(m compare.Method) bool { return m.Cost != nil })})
}
