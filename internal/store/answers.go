package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

const detailTables = studyTables + ` JOIN critbatch_details USING (study_id)`

// A storedAnswer is an answer and what has changed since it was stored.
type storedAnswer struct {
	study   Study
	answer  tuner.Answer
	label   Label
	failure string
}

// columns are studyColumns, the answer or the brief, the label and the error.
func (a *storedAnswer) columns() []any {
	return append(a.study.columns(), asJSON{&a.answer}, asJSON{&a.label}, &a.failure)
}

func (a *storedAnswer) current(running runningSet) tuner.Answer {
	running.mark(&a.study)
	answer := a.answer
	answer.Study, answer.State, answer.Error = a.study.Name, a.study.State, a.failure
	answer.AnsweredAt, answer.Trials, answer.Budget, answer.Data = answer.Trials, a.study.Finished, a.study.Budget, a.label.Name
	if !a.study.Active() {
		answer.SecondsLeft = 0
	}
	return answer
}

// Answer returns the answer last stored for a study, with its present state
// and progress. It computes nothing.
func (s *Store) Answer(ctx context.Context, name string) (tuner.Answer, error) {
	running, err := s.running(ctx)
	if err != nil {
		return tuner.Answer{}, err
	}
	study, err := s.findOrLatest(ctx, name)
	if err != nil {
		return tuner.Answer{}, err
	}
	var stored storedAnswer
	var spec tuner.Spec
	err = s.reads.QueryRowContext(ctx, `SELECT `+studyColumns+`, answer, label, error, spec`+detailTables+` WHERE study_id = $1`,
		study.ID).Scan(append(stored.columns(), asJSON{&spec})...)
	if errors.Is(err, sql.ErrNoRows) {
		return tuner.Answer{}, errNoStudy(study.Name)
	} else if err != nil {
		return tuner.Answer{}, err
	}
	answer := stored.current(running)
	answer.Notes = append(answer.Notes, stored.label.Notes...)
	return answer.Describe(spec.Upgraded(), stored.label.Source), nil
}

// A Brief is a study's line in a list: its answer without the frontier, the curves,
// the notes and the commands.
type Brief struct {
	tuner.Answer
	Spec     tuner.Spec
	Source   *dataset.Source // nil if it is not known
	Created  time.Time       // zero if it is not known
	Position int             // in the order of submission
}

// Briefs returns the last count studies before a position, oldest first.
func (s *Store) Briefs(ctx context.Context, before, count int) ([]Brief, error) {
	briefs, err := s.briefs(ctx, ` WHERE position < $1 ORDER BY position DESC LIMIT $2`, before, count)
	slices.Reverse(briefs)
	return briefs, err
}

// BriefsOn returns the last count studies on the data with a hash, the latest first.
func (s *Store) BriefsOn(ctx context.Context, hash string, count int) ([]Brief, error) {
	return s.briefs(ctx, ` WHERE coalesce(hash, '') = $1 ORDER BY position DESC LIMIT $2`, hash, count)
}

// Brief returns one study's line.
func (s *Store) Brief(ctx context.Context, name string) (Brief, error) {
	if !storable(name) {
		return Brief{}, errNoStudy(name)
	}
	briefs, err := s.briefs(ctx, ` WHERE study_name = $1`, name)
	if err != nil {
		return Brief{}, err
	} else if len(briefs) == 0 {
		return Brief{}, errNotStored(ctx, s.reads, name)
	}
	return briefs[0], nil
}

func (s *Store) briefs(ctx context.Context, clause string, args ...any) (briefs []Brief, err error) {
	running, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	err = each(ctx, s.reads, func(rows *sql.Rows) error {
		var stored storedAnswer
		var brief Brief
		var created sql.NullInt64
		var spec []byte
		err := rows.Scan(append(stored.columns(), &created, &brief.Position, &spec)...)
		_ = json.Unmarshal(spec, &brief.Spec) // A damaged spec must not keep the others from being listed.
		brief.Answer = stored.current(running)
		if created.Valid {
			brief.Created = time.Unix(created.Int64, 0).UTC()
		}
		brief.Spec, brief.Source, brief.DataHash = brief.Spec.Upgraded(), stored.label.Source, brief.Spec.Data
		if brief.Stop == "" { // The answer does not hold its settings.
			brief.Answer = brief.Describe(brief.Spec, brief.Source)
		}
		briefs = append(briefs, brief)
		return err
	}, `SELECT `+studyColumns+`, brief, label, error, created, position, spec`+detailTables+clause, args...)
	return briefs, err
}

func writeAnswer(ctx context.Context, tx *sql.Tx, id int, answer tuner.Answer) error {
	text, err := json.Marshal(answer)
	if err != nil {
		return damaged("answer", err)
	}
	_, err = tx.ExecContext(ctx, `UPDATE critbatch_details SET answer = $2, brief = $3 WHERE study_id = $1`, id, string(text), briefOf(text))
	return err
}

// briefOf returns an answer's JSON without its long parts.
func briefOf(answer []byte) string {
	var keys map[string]json.RawMessage
	_ = json.Unmarshal(answer, &keys) // A damaged answer must not keep the others from being listed.
	for _, long := range []string{"frontier", "curves", "notes"} {
		delete(keys, long)
	}
	brief, _ := json.Marshal(keys)
	return string(brief)
}
