package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"strings"
	"time"

	"github.com/critbatch/critbatch/tuner"
)

// Limits on the studies of a store.
const (
	MaxActive  = 256 // queued or running
	MaxStudies = 10_000
)

// A Submission asks for a study.
type Submission struct {
	// Spec is what [Store.Resolve] returned.
	Spec tuner.Spec
	// Data is the stored data set that the spec names, or zero for a study without one.
	Data Data
	// Answer is shown until a worker stores a better one. Its Budget is the
	// number of trials to run, or zero to leave that to [Session.Start].
	Answer tuner.Answer
	// FromConfig marks a submission that a daemon repeats at every start.
	// It neither resumes a stopped study nor lowers a budget.
	FromConfig bool
}

// Submit creates a study. If the name is taken by the same study, it resumes
// that one and sets its budget, though to no less than the trials begun. If it
// is taken by another, Submit returns [ErrConflict].
func (s *Store) Submit(ctx context.Context, sub Submission) (study Study, err error) {
	err = s.exclusively(ctx, func(tx *sql.Tx) error {
		before, err := findStudy(ctx, tx, sub.Spec.Name)
		switch {
		case errors.Is(err, ErrNotFound):
			err = create(ctx, tx, sub)
		case err == nil:
			err = resubmit(ctx, tx, before, sub)
		}
		if err != nil {
			return err
		}
		if study, err = findStudy(ctx, tx, sub.Spec.Name); err != nil {
			return err
		}
		if before.ID == 0 || !sub.FromConfig {
			_, err = tx.ExecContext(ctx,
				`UPDATE critbatch_studies SET position = (SELECT max(position) + 1 FROM critbatch_studies) WHERE study_id = $1`, study.ID)
		}
		return cmp.Or(err, checkLimits(ctx, tx))
	})
	return study, err
}

func create(ctx context.Context, tx *sql.Tx, sub Submission) error {
	var id int
	err := tx.QueryRowContext(ctx,
		`INSERT INTO studies (study_name, direction) VALUES ($1, 'MINIMIZE') ON CONFLICT DO NOTHING RETURNING study_id`, sub.Spec.Name).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return refuse(ErrConflict, "another program keeps a goptuna study named %s in this database: choose another name", sub.Spec.Name)
	} else if err != nil {
		return err
	}
	hash := sql.NullString{String: sub.Data.Hash, Valid: sub.Data.Hash != ""}
	if hash.Valid {
		if _, err := findData(ctx, tx, hash.String); err != nil { // It may have been removed since.
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO critbatch_studies (study_id, state, budget) VALUES ($1, 'queued', $2)`, id, sub.Answer.Budget)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO critbatch_details (study_id, hash, created, label, spec) VALUES ($1, $2, $3, $4, $5)`,
		id, hash, time.Now().Unix(), asJSON{sub.Data.Label}, asJSON{sub.Spec})
	if err != nil {
		return err
	}
	return writeAnswer(ctx, tx, id, sub.Answer)
}

// CheckSame returns [ErrConflict] unless a resolved spec asks for the stored one's study.
func CheckSame(stored, spec tuner.Spec) error {
	if differences := stored.Differences(spec); len(differences) > 0 {
		return refuse(ErrConflict, "study %s exists with other settings (%s), and trials are never mixed: choose another name, or run `critbatch delete %[1]s`",
			stored.Name, strings.Join(differences, ", "))
	}
	return nil
}

func resubmit(ctx context.Context, tx *sql.Tx, study Study, sub Submission) error {
	stored, err := readSpec(ctx, tx, study)
	if err != nil {
		return err
	}
	if err := CheckSame(stored, sub.Spec); err != nil {
		return err
	}
	if err := lockStudy(ctx, tx, study.ID); err != nil {
		return err
	}
	if sub.Data.Source != nil { // The answer's command names the data as the user last did.
		if _, err := tx.ExecContext(ctx, `UPDATE critbatch_details SET label = $2 WHERE study_id = $1`, study.ID, asJSON{sub.Data.Label}); err != nil {
			return err
		}
	}
	var started int
	err = tx.QueryRowContext(ctx, `SELECT state, started FROM critbatch_studies WHERE study_id = $1`, study.ID).Scan(&study.State, &started)
	if err != nil {
		return err
	}
	budget := max(sub.Answer.Budget, started)
	if sub.FromConfig || sub.Spec.Trials == 0 {
		budget = max(budget, study.Budget)
	}
	if !sub.requeues(study, budget, stored.Time) {
		return nil
	}
	if sub.Spec.Time != stored.Time {
		if err := setTime(ctx, tx, study, sub.Spec.Time); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx,
		`UPDATE critbatch_studies SET state = 'queued', budget = $2, revision = revision + 1 WHERE study_id = $1`, study.ID, budget)
	if err == nil {
		_, err = tx.ExecContext(ctx, `UPDATE critbatch_details SET error = '' WHERE study_id = $1`, study.ID)
	}
	return err
}

// requeues reports whether the submission, with its budget, changes a study that has a time limit or none.
func (sub Submission) requeues(study Study, budget int, limit tuner.Duration) bool {
	switch {
	case study.State == Cancelled || study.State == Failed:
		return !sub.FromConfig
	case budget != study.Budget:
		return true
	case study.State == Done: // Only more time can take it further.
		return limit > 0 && (sub.Spec.Time == 0 || sub.Spec.Time > limit)
	}
	return sub.Spec.Time != limit
}

func setTime(ctx context.Context, tx *sql.Tx, study Study, limit tuner.Duration) error {
	spec, err := readSpecAsStored(ctx, tx, study)
	if err != nil {
		return err
	}
	spec.Time = limit
	_, err = tx.ExecContext(ctx, `UPDATE critbatch_details SET spec = $2 WHERE study_id = $1`, study.ID, asJSON{spec})
	return err
}

func checkLimits(ctx context.Context, tx *sql.Tx) error {
	var all, active int
	err := tx.QueryRowContext(ctx, `SELECT count(*), count(*) FILTER (WHERE `+isActive+`) FROM critbatch_studies`).Scan(&all, &active)
	switch {
	case active > MaxActive:
		return refuse(ErrFull, "%d studies are unfinished, which is the limit: wait for one, or cancel one", MaxActive)
	case all > MaxStudies:
		return refuse(ErrFull, "the database holds %d studies, which is the limit: delete some, or use another", MaxStudies)
	}
	return err
}

// Resolve is [tuner.Spec.Resolve] on this store's studies. The spec's Data must be a hash.
func (s *Store) Resolve(ctx context.Context, spec tuner.Spec, dataName string) (tuner.Spec, error) {
	return spec.Resolve(dataName, func(name string) (*tuner.Spec, error) {
		study, err := findStudy(ctx, s.reads, name)
		if errors.Is(err, ErrNotFound) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		stored, err := readSpecAsStored(ctx, s.reads, study)
		return &stored, err
	})
}
