package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/critbatch/critbatch/tuner"
)

// The states of a study.
const (
	Queued    = "queued"
	Running   = "running"
	Done      = "done"
	Cancelled = "cancelled"
	Failed    = "failed"
)

// isActive is [Study.Active] in SQL.
const isActive = `state IN ('queued', 'running')`

// A Study is the progress of a stored study. It changes whenever its answer does.
type Study struct {
	ID       int // goptuna's study ID; never reused
	Name     string
	State    string
	Budget   int
	Finished int
	Revision int
}

// Active reports whether the study has work left for a worker.
func (s Study) Active() bool { return s.State == Queued || s.State == Running }

func (s *Study) columns() []any {
	return []any{&s.ID, &s.Name, &s.State, &s.Budget, &s.Finished, &s.Revision}
}

const (
	studyColumns = `SELECT study_id, study_name, state, budget, finished, revision`
	studyTables  = ` FROM critbatch_studies JOIN studies USING (study_id)`
	oldestFirst  = ` ORDER BY touched, study_id`
)

// Studies lists the studies, the one last submitted at the end.
func (s *Store) Studies(ctx context.Context) (studies []Study, err error) {
	err = each(ctx, s.reads, func(rows *sql.Rows) error {
		studies = append(studies, Study{})
		return rows.Scan(studies[len(studies)-1].columns()...)
	}, studyColumns+studyTables+oldestFirst)
	return studies, err
}

// Study finds a study. Here and in the other readers, the empty name stands
// for the study last submitted.
func (s *Store) Study(ctx context.Context, name string) (study Study, err error) {
	if name != "" {
		return findStudy(ctx, s.reads, name)
	}
	err = s.reads.QueryRowContext(ctx, studyColumns+studyTables+` ORDER BY touched DESC LIMIT 1`).Scan(study.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoStore(s.backend)
	}
	return study, err
}

func findStudy(ctx context.Context, q querier, name string) (study Study, err error) {
	if !storable(name) {
		return study, errNoStudy(name)
	}
	err = q.QueryRowContext(ctx, studyColumns+studyTables+` WHERE study_name = $1`, name).Scan(study.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoStudy(name)
	}
	return study, err
}

func errNoStudy(name string) error {
	return refuse(ErrNotFound, "there is no study named %.80q: `critbatch studies` lists them", name)
}

// Spec returns a study's specification. Its Data is the hash of the data set,
// and its Trials the present budget.
func (s *Store) Spec(ctx context.Context, name string) (tuner.Spec, error) {
	study, err := s.Study(ctx, name)
	if err != nil {
		return tuner.Spec{}, err
	}
	return readSpec(ctx, s.reads, study)
}

func readSpec(ctx context.Context, q querier, study Study) (tuner.Spec, error) {
	spec, err := readSpecAsStored(ctx, q, study)
	return spec.Upgraded(), err
}

func readSpecAsStored(ctx context.Context, q querier, study Study) (spec tuner.Spec, err error) {
	var hash string
	err = q.QueryRowContext(ctx, `SELECT spec, hash FROM critbatch_details WHERE study_id = $1`, study.ID).Scan(asJSON{&spec}, &hash)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoStudy(study.Name)
	}
	spec.Name, spec.Data, spec.Trials = study.Name, hash, study.Budget
	return spec, err
}

// Answer returns the answer last stored for a study, with its present state
// and progress. It computes nothing.
func (s *Store) Answer(ctx context.Context, name string) (tuner.Answer, error) {
	study, err := s.Study(ctx, name)
	if err != nil {
		return tuner.Answer{}, err
	}
	answers, err := s.answers(ctx, ` WHERE study_id = $1`, study.ID)
	if err != nil {
		return tuner.Answer{}, err
	}
	if len(answers) == 0 {
		return tuner.Answer{}, errNoStudy(study.Name)
	}
	return answers[0], nil
}

// Answers returns every study's answer, in the order of [Store.Studies].
func (s *Store) Answers(ctx context.Context) ([]tuner.Answer, error) {
	return s.answers(ctx, oldestFirst)
}

func (s *Store) answers(ctx context.Context, clause string, args ...any) (answers []tuner.Answer, err error) {
	err = each(ctx, s.reads, func(rows *sql.Rows) error {
		var (
			study   Study
			answer  tuner.Answer
			spec    tuner.Spec
			data    label
			failure string
		)
		if err := rows.Scan(append(study.columns(), asJSON{&answer}, asJSON{&spec}, asJSON{&data}, &failure)...); err != nil {
			return err
		}
		answer.Study, answer.State, answer.Error = study.Name, study.State, failure
		answer.Trials, answer.Budget = study.Finished, study.Budget
		answer.Data, answer.Notes = data.Name, append(answer.Notes, data.Notes...)
		answers = append(answers, answer.Describe(spec.Upgraded(), data.Source))
		return nil
	}, studyColumns+`, answer, spec, label, error`+studyTables+` JOIN critbatch_details USING (study_id)`+clause, args...)
	return answers, err
}

// Cancel stops a study and keeps its finished trials; submitting it again
// resumes it. A study that has already stopped stays as it is.
func (s *Store) Cancel(ctx context.Context, name string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		study, err := findStudy(ctx, tx, name)
		if err != nil {
			return err
		}
		return stop(ctx, tx, study.ID, Cancelled, "")
	})
}

// stop ends an active study early. Its unfinished trials wait for it to resume.
func stop(ctx context.Context, tx *sql.Tx, id int, state, failure string) error {
	stopped, err := changed(tx.ExecContext(ctx,
		`UPDATE critbatch_studies SET state = $2, revision = revision + 1 WHERE study_id = $1 AND `+isActive, id, state))
	if !stopped {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE critbatch_details SET error = $2 WHERE study_id = $1`, id, clip(failure)); err != nil {
		return err
	}
	return release(ctx, tx, `study_id = $1`, id)
}

// release makes the trials of the matching claims wait for a new owner.
func release(ctx context.Context, tx *sql.Tx, claims string, args ...any) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE trials SET state = 'WAITING' WHERE trial_id IN (SELECT trial_id FROM critbatch_claims WHERE `+claims+`)`, args...)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_claims SET owner = NULL WHERE `+claims, args...)
	}
	return err
}

// Delete removes a study, its trials, and its data set unless another study uses it.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.exclusively(ctx, func(tx *sql.Tx) error {
		study, err := findStudy(ctx, tx, name)
		if err != nil {
			return err
		}
		if err := lockStudy(ctx, tx, study.ID); err != nil {
			return err
		}
		var hash string
		if err := tx.QueryRowContext(ctx, `DELETE FROM critbatch_details WHERE study_id = $1 RETURNING hash`, study.ID).Scan(&hash); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM studies WHERE study_id = $1`, study.ID); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx,
			`DELETE FROM critbatch_datasets WHERE hash = $1 AND hash NOT IN (SELECT hash FROM critbatch_details)`, hash)
		return err
	})
}

// lockStudy is SELECT FOR UPDATE in words that both databases know.
func lockStudy(ctx context.Context, tx *sql.Tx, id int) error {
	_, err := tx.ExecContext(ctx, `UPDATE critbatch_studies SET revision = revision WHERE study_id = $1`, id)
	return err
}

// changed reports whether a statement touched any row.
func changed(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}
