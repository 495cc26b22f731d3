package report

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/tuner"
)

// ListLength is how many studies a page of the list has.
const ListLength = 50

// A List is one page of a daemon's studies.
type List struct {
	Daemon
	Studies    []store.Brief // the latest first
	Rejections []store.Rejection
	// First is the answer to look at first: the latest that is worth running. Only the first page has one.
	First *tuner.Answer
	// Before is this page's position, or zero for the first, and Older the next one's, or zero for none.
	Before, Older int
}

// LoadList reads the page of the studies before a position, or the first page if that is zero.
func LoadList(ctx context.Context, s *store.Store, before int) (l List, err error) {
	l.Before = before
	if l.Studies, err = s.Briefs(ctx, cmp.Or(before, math.MaxInt), ListLength+1); err != nil {
		return l, err
	}
	slices.Reverse(l.Studies)
	if len(l.Studies) > ListLength {
		l.Studies, l.Older = l.Studies[:ListLength], l.Studies[ListLength-1].Position
	}
	if before > 0 {
		return l, nil
	}
	if i := slices.IndexFunc(l.Studies, l.worthRunning); i >= 0 {
		l.First = new(l.Studies[i].Describe(l.Studies[i].Spec, l.Studies[i].Source))
	}
	l.Rejections, err = s.Rejections(ctx)
	return l, err
}

// worthRunning reports whether an answer holds, and no other on the same data reaches its target for under half as much.
func (l List) worthRunning(b store.Brief) bool {
	return b.Holds() && !slices.ContainsFunc(l.Studies, func(other store.Brief) bool {
		return other.Holds() && other.Epsilon <= b.Epsilon && compare.Group(other.Answer) == compare.Group(b.Answer) &&
			2*other.Cost(*other.Best) < b.Cost(*b.Best)
	})
}

// TargetOf names a study's target as a comparison does. Until the centroid is known, it is the one asked for.
func TargetOf(b store.Brief) string {
	return compare.Target{Epsilon: cmp.Or(b.Epsilon, b.Spec.Epsilon), Gap: cmp.Or(b.Gap, b.Spec.Gap), Excess: b.Spec.Excess}.String()
}

// Title is that of the page.
func (List) Title() string { return "Studies" }

// Comparisons returns the latest study of each group that has several on the page.
func (l List) Comparisons() (latest []store.Brief) {
	sizes := map[string]int{}
	for _, b := range l.Studies {
		sizes[compare.Group(b.Answer)]++
	}
	for _, b := range l.Studies {
		if group := compare.Group(b.Answer); sizes[group] > 1 {
			latest, sizes[group] = append(latest, b), 0
		}
	}
	return latest
}

// Write writes the page.
func (l List) Write(w io.Writer) error { return templates.ExecuteTemplate(w, "list.html", l) }
