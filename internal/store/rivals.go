package store

import (
	"context"
	"encoding/json"

	"github.com/critbatch/critbatch/tuner"
)

// Heat returns a study's place among its rivals.
func (w *Worker) Heat(ctx context.Context, study Study) (tuner.Heat, error) {
	var spec tuner.Spec
	err := w.retry(ctx, func(ctx context.Context) (err error) {
		spec, err = readSpec(ctx, w.store.reads, study)
		return err
	})
	return spec.Heat(), err
}

// Rivals returns the brief answers of the finished studies that a stored spec follows.
func (w *Worker) Rivals(ctx context.Context, spec tuner.Spec) (rivals []tuner.Answer, err error) {
	heat := spec.Heat()
	if heat.Key == "" {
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
		// A damaged study is no rival, and must not fail this one.
		if json.Unmarshal(r.spec, &other) == nil && heat.Follows(other.Heat()) && json.Unmarshal(r.brief, &answer) == nil {
			rivals = append(rivals, answer)
		}
	}
	return rivals, err
}
