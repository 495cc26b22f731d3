package daemon

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/internal/store"
)

// A Summary is a study's line in a list.
type Summary struct {
	Study             string    `json:"study"`
	State             string    `json:"state" enum:"queued,running,done,cancelled,failed"`
	Status            string    `json:"status" doc:"The state as the pages show it. In place of done: found nothing, some runs miss or ended early, if the study has no answer that holds"`
	Target            string    `json:"target,omitempty" doc:"In words, such as gap 0.01"`
	Data              string    `json:"data"`
	Created           time.Time `json:"created,omitzero"`
	Trials            int       `json:"trials" doc:"Trials that have finished"`
	Budget            int       `json:"budget" doc:"Zero while the default is not yet known"`
	SecondsLeft       float64   `json:"seconds_left,omitempty" doc:"A rough estimate"`
	Epsilon           float64   `json:"epsilon" doc:"Zero until the centroid is known"`
	CriticalBatchSize int       `json:"critical_batch_size" doc:"Zero while there is none"`
	KneeBatchSize     float64   `json:"knee_batch_size"`
	Error             string    `json:"error,omitempty" doc:"Why the study failed, or why a daemon rejected it from its config"`
}

func summarise(b store.Brief) Summary {
	return Summary{
		Study: b.Study, State: b.State, Status: b.Status(), Target: report.TargetOf(b),
		Data: b.Data, Created: b.Created, Error: b.Error,
		Trials: b.Trials, Budget: b.Budget, SecondsLeft: b.SecondsLeft,
		Epsilon: b.Epsilon, CriticalBatchSize: b.CriticalBatchSize, KneeBatchSize: b.KneeBatchSize,
	}
}

func (l *Local) summary(ctx context.Context, name string) (Summary, error) {
	brief, err := l.store.Brief(ctx, name)
	return summarise(brief), err
}

type studyPage struct {
	Studies []Summary `json:"studies"`
	Next    int       `json:"next,omitempty" doc:"The before of the page of earlier studies; absent if there are none"`
}

// studyPage returns the last limit studies before a position. Zero is the end of the list.
func (l *Local) studyPage(ctx context.Context, before, limit int) (page studyPage, err error) {
	briefs, err := l.store.Briefs(ctx, cmp.Or(before, math.MaxInt), limit+1)
	if err != nil {
		return page, err
	}
	if len(briefs) > limit {
		briefs, page.Next = briefs[1:], briefs[1].Position
	}
	page.Studies = make([]Summary, len(briefs))
	for i, brief := range briefs {
		page.Studies[i] = summarise(brief)
	}
	return page, l.addRejections(ctx, &page)
}

// addRejections gives a rejected study its error. One that was never stored gets a line
// at the very start of the list.
func (l *Local) addRejections(ctx context.Context, page *studyPage) error {
	rejections, err := l.store.Rejections(ctx)
	for _, r := range slices.Backward(rejections) {
		if i := slices.IndexFunc(page.Studies, func(s Summary) bool { return s.Study == r.Study }); i >= 0 {
			page.Studies[i].Error = r.Reason
		} else if page.Next == 0 {
			if _, err := l.store.Brief(ctx, r.Study); errors.Is(err, store.ErrNotFound) {
				page.Studies = slices.Insert(page.Studies, 0, Summary{Study: r.Study, State: store.Failed, Status: store.Failed, Error: r.Reason})
			}
		}
	}
	return err
}

// allPages returns the whole list, the study last submitted at the end.
func allPages(read func(before int) (studyPage, error)) (all []Summary, err error) {
	for before := 0; ; {
		page, err := read(before)
		all = append(page.Studies, all...)
		if page.Next == 0 || err != nil {
			return all, err
		}
		before = page.Next
	}
}
