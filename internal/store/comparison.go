package store

import (
	"context"
	"encoding/json"

	"github.com/critbatch/critbatch/tuner"
)

// RunOrder returns a study's place in its comparison.
func (w *Worker) RunOrder(ctx context.Context, study Study) (tuner.RunOrder, error) {
	var spec tuner.Spec
	err := w.retry(ctx, func(ctx context.Context) (err error) {
		spec, err = readSpec(ctx, w.store.reads, study)
		return err
	})
	return spec.RunOrder(), err
}

// Predecessors returns the brief answers of the finished studies that a stored spec follows.
func (w *Worker) Predecessors(ctx context.Context, spec tuner.Spec) (answers []tuner.Answer, err error) {
	order := spec.RunOrder()
	if order.Key == "" {
		return nil, nil
	}
	type record struct{ spec, brief []byte }
	var records []record
	err = w.retry(ctx, func(ctx context.Context) (err error) {
		records, err = collect(ctx, w.store.reads, func(r *record) []any { return []any{&r.spec, &r.brief} },
			`SELECT spec, brief`+detailTables+` WHERE hash = $1 AND state = 'done' AND spec LIKE '%"within"%' ORDER BY study_id`, spec.Data)
		return err
	})
	for _, r := range records {
		var other tuner.Spec
		var answer tuner.Answer
		// A damaged study must not fail this one.
		if json.Unmarshal(r.spec, &other) == nil && order.Follows(other.RunOrder()) && json.Unmarshal(r.brief, &answer) == nil {
			answers = append(answers, answer)
		}
	}
	return answers, err
}
