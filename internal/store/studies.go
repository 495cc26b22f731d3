package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/critbatch/critbatch/tuner"
)

// The states of a study. Running is never stored, since a killed process could not reset it.
const (
	Queued    = "queued"
	Running   = "running"
	Done      = "done"
	Cancelled = "cancelled"
	Failed    = "failed"
)

// isActive is [Study.Active] in SQL.
const isActive = `state = 'queued'`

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
	studyColumns  = `study_id, study_name, state, budget, finished, revision`
	studyTables   = ` FROM critbatch_studies JOIN studies USING (study_id)`
	selectStudies = `SELECT ` + studyColumns + studyTables
)

// Studies lists the studies, the one last submitted at the end.
func (s *Store) Studies(ctx context.Context) ([]Study, error) {
	running, err := s.running(ctx)
	if err != nil {
		return nil, err
	}
	studies, err := collect(ctx, s.reads, (*Study).columns, selectStudies+` ORDER BY position`)
	for i := range studies {
		running.mark(&studies[i])
	}
	return studies, err
}

// Study finds a study. Here and in the other readers, the empty name stands
// for the study last submitted.
func (s *Store) Study(ctx context.Context, name string) (Study, error) {
	running, err := s.running(ctx)
	if err != nil {
		return Study{}, err
	}
	study, err := s.findOrLatest(ctx, name)
	running.mark(&study)
	return study, err
}

// findOrLatest is [Store.Study] without telling running from queued.
func (s *Store) findOrLatest(ctx context.Context, name string) (study Study, err error) {
	if name != "" {
		return findStudy(ctx, s.reads, name)
	}
	err = s.reads.QueryRowContext(ctx, selectStudies+` ORDER BY position DESC LIMIT 1`).Scan(study.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoStore(s.backend)
	}
	return study, err
}

func findStudy(ctx context.Context, q querier, name string) (study Study, err error) {
	if !storable(name) {
		return study, errNoStudy(name)
	}
	err = q.QueryRowContext(ctx, selectStudies+` WHERE study_name = $1`, name).Scan(study.columns()...)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNotStored(ctx, q, name)
	}
	return study, err
}

// runningSet holds the IDs of the studies on which a living worker has a session.
type runningSet map[int]bool

func (a runningSet) mark(study *Study) {
	if study.State == Queued && a[study.ID] {
		study.State = Running
	}
}

// running must be read before the studies, or one that ends in between would look queued.
func (s *Store) running(ctx context.Context) (runningSet, error) {
	ids, err := collectLiving(ctx, s, oneColumn[int], `SELECT owner, study_id FROM critbatch_sessions`)
	running := runningSet{}
	for _, id := range ids {
		running[id] = true
	}
	return running, err
}

// collectLiving is [collect] for a query whose first column is an owner. It leaves
// out the rows of dead workers.
func collectLiving[T any](ctx context.Context, s *Store, columns func(*T) []any, query string, args ...any) (living []T, err error) {
	type owned struct {
		owner int64
		value T
	}
	rows, err := collect(ctx, s.reads, func(row *owned) []any { return append([]any{&row.owner}, columns(&row.value)...) }, query, args...)
	dead := map[int64]bool{}
	for _, row := range rows {
		if _, known := dead[row.owner]; !known && err == nil {
			dead[row.owner], err = s.backend.isDead(ctx, s.reads, row.owner)
		}
		if !dead[row.owner] {
			living = append(living, row.value)
		}
	}
	return living, err
}

// Spec returns a study's specification. Its Data is the hash of the data set,
// and its Trials the present budget.
func (s *Store) Spec(ctx context.Context, name string) (tuner.Spec, error) {
	study, err := s.findOrLatest(ctx, name)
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
	var hash sql.NullString
	err = q.QueryRowContext(ctx, `SELECT spec, hash FROM critbatch_details WHERE study_id = $1`, study.ID).Scan(asJSON{&spec}, &hash)
	if errors.Is(err, sql.ErrNoRows) {
		err = errNoStudy(study.Name)
	}
	spec.Name, spec.Data, spec.Trials = study.Name, hash.String, study.Budget
	return spec, err
}

// lockStudy stands in for SELECT FOR UPDATE, which SQLite lacks.
func lockStudy(ctx context.Context, tx *sql.Tx, id int) error {
	_, err := tx.ExecContext(ctx, `UPDATE critbatch_studies SET revision = revision WHERE study_id = $1`, id)
	return err
}
