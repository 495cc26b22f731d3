package daemon

import (
	"context"
	"io"
	"time"

	"github.com/rs/zerolog"

	"github.com/critbatch/critbatch/internal/report"
	"github.com/critbatch/critbatch/internal/runner"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
	"github.com/critbatch/critbatch/tuner/export"
)

// A Service manages studies: [Local] in a database, [Client] through a daemon.
type Service interface {
	// Submit creates a study, or resumes or extends the same one.
	Submit(ctx context.Context, spec tuner.Spec, set *dataset.Set) (Summary, error)
	// SubmitAll is Submit for each spec, and stores the data once. With an error, it returns the studies before that.
	SubmitAll(ctx context.Context, specs []tuner.Spec, set *dataset.Set) ([]Summary, error)
	// Studies lists the studies, the one last submitted at the end.
	Studies(ctx context.Context) ([]Summary, error)
	// Answer returns the answer so far. The empty name is the study last submitted.
	Answer(ctx context.Context, name string) (tuner.Answer, error)
	// Report writes a study's report as one HTML file. The name is as in Answer.
	Report(ctx context.Context, w io.Writer, name string) error
	// Export writes a study's trials in one of [export.Formats]. The name is as in Answer.
	Export(ctx context.Context, w io.Writer, name, format string) error
	// Cancel stops a study. Its answer then rests on all of its finished trials.
	Cancel(ctx context.Context, name string) (Summary, error)
	// Delete removes a study and its trials.
	Delete(ctx context.Context, name string) error
}

// Local is the [Service] of a database. Any daemon on it takes up the studies.
type Local struct {
	store    *store.Store
	onChange func()
}

// Open opens the database at dsn, a SQLite path or a postgres:// URL, and creates its
// tables if need be.
func Open(ctx context.Context, dsn string) (*Local, error) { return newLocal(store.Open(ctx, dsn)) }

// OpenExisting is like [Open], but creates nothing.
func OpenExisting(ctx context.Context, dsn string) (*Local, error) {
	return newLocal(store.OpenExisting(ctx, dsn))
}

func newLocal(s *store.Store, err error) (*Local, error) {
	if err != nil {
		return nil, err
	}
	return &Local{store: s, onChange: func() {}}, nil
}

// String names the database. It holds no password.
func (l *Local) String() string { return l.store.String() }

// Close closes the database.
func (l *Local) Close() error { return l.store.Close() }

// Submit implements [Service].
func (l *Local) Submit(ctx context.Context, spec tuner.Spec, set *dataset.Set) (Summary, error) {
	return onlySummary(l.SubmitAll(ctx, []tuner.Spec{spec}, set))
}

func onlySummary(summaries []Summary, err error) (Summary, error) {
	if err != nil {
		return Summary{}, err
	}
	return summaries[0], nil
}

// SubmitAll implements [Service].
func (l *Local) SubmitAll(ctx context.Context, specs []tuner.Spec, set *dataset.Set) (summaries []Summary, err error) {
	for _, spec := range specs {
		if err := validateSubmitted(spec); err != nil {
			return nil, err
		}
	}
	data, err := l.store.PutDataset(ctx, set)
	if err != nil {
		return nil, err
	}
	for _, spec := range specs {
		summary, err := l.submit(ctx, spec, data)
		if err != nil {
			return summaries, err
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

func (l *Local) submit(ctx context.Context, spec tuner.Spec, data store.Data) (Summary, error) {
	study, err := runner.Submit(ctx, l.store, runner.Request{Spec: spec, Data: data})
	if err != nil {
		return Summary{}, err
	}
	l.changed(ctx, "submit", study.Name)
	return l.summary(ctx, study.Name)
}

// changed tells a daemon's runner, and the log of a daemon's request, of a change.
func (l *Local) changed(ctx context.Context, action, study string) {
	l.onChange()
	zerolog.Ctx(ctx).Info().Str("action", action).Str("study", study).Msg("request")
}

// Studies implements [Service].
func (l *Local) Studies(ctx context.Context) ([]Summary, error) {
	return allPages(func(before int) (studyPage, error) { return l.studyPage(ctx, before, store.MaxPage) })
}

// Answer implements [Service].
func (l *Local) Answer(ctx context.Context, name string) (tuner.Answer, error) {
	return l.store.Answer(ctx, name)
}

// Report implements [Service].
func (l *Local) Report(ctx context.Context, w io.Writer, name string) error {
	page, err := report.Load(ctx, l.store, name)
	if err != nil {
		return err
	}
	return page.Write(w)
}

// Export implements [Service].
func (l *Local) Export(ctx context.Context, w io.Writer, name, format string) error {
	study, err := l.store.Study(ctx, name)
	if err != nil {
		return err
	}
	return export.Write(w, format, study.Name, l.store.Trials(ctx, study.Name))
}

// cancelTimeout is how long a cancel waits for the study's workers to store their last answer.
const cancelTimeout = 2 * time.Second

// Cancel implements [Service].
func (l *Local) Cancel(ctx context.Context, name string) (Summary, error) {
	if err := l.store.Cancel(ctx, name); err != nil {
		return Summary{}, err
	}
	l.changed(ctx, "cancel", name)
	if err := l.store.AwaitAnswer(ctx, name, cancelTimeout); err != nil {
		return Summary{}, err
	}
	return l.summary(ctx, name)
}

// Delete implements [Service].
func (l *Local) Delete(ctx context.Context, name string) error {
	if err := l.markDeleted(ctx, name); err != nil {
		return err
	}
	return l.store.Purge(ctx)
}

// markDeleted is Delete without waiting for the trials to be removed.
func (l *Local) markDeleted(ctx context.Context, name string) error {
	err := l.store.Delete(ctx, name)
	if err == nil {
		l.changed(ctx, "delete", name)
	}
	return err
}
