package daemon

import (
	"context"
	"io"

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
	// Studies lists the studies, the one last submitted at the end.
	Studies(ctx context.Context) ([]Summary, error)
	// Answer returns the answer so far. The empty name is the study last submitted.
	Answer(ctx context.Context, name string) (tuner.Answer, error)
	// Report writes a study's report as one HTML file. The name is as in Answer.
	Report(ctx context.Context, w io.Writer, name string) error
	// Export writes a study's trials in one of [export.Formats]. The name is as in Answer.
	Export(ctx context.Context, w io.Writer, name, format string) error
	Cancel(ctx context.Context, name string) (Summary, error)
	Delete(ctx context.Context, name string) error
}

// A Summary is a study's line in a list. Its fields are those of [tuner.Answer].
type Summary struct {
	Study             string  `json:"study"`
	State             string  `json:"state" enum:"queued,running,done,cancelled,failed"`
	Data              string  `json:"data"`
	Trials            int     `json:"trials" doc:"Trials that have finished"`
	Budget            int     `json:"budget"`
	Epsilon           float64 `json:"epsilon"`
	CriticalBatchSize int     `json:"critical_batch_size" doc:"Zero while there is none"`
	KneeBatchSize     float64 `json:"knee_batch_size"`
	Error             string  `json:"error,omitempty"`
}

func summarise(a tuner.Answer) Summary {
	return Summary{a.Study, a.State, a.Data, a.Trials, a.Budget, a.Epsilon, a.CriticalBatchSize, a.KneeBatchSize, a.Error}
}

// Local is the [Service] of a store. The runner need not be running: any daemon
// on the same store takes up the work.
type Local struct {
	Store  *store.Store
	Runner *runner.Runner
}

// Submit implements [Service].
func (l Local) Submit(ctx context.Context, spec tuner.Spec, set *dataset.Set) (Summary, error) {
	plan, err := l.Runner.Plan(ctx, spec, set)
	if err != nil {
		return Summary{}, err
	}
	study, err := l.Runner.Submit(ctx, plan)
	if err != nil {
		return Summary{}, err
	}
	return l.summary(ctx, study.Name)
}

// Studies implements [Service].
func (l Local) Studies(ctx context.Context) ([]Summary, error) {
	answers, err := l.Store.Answers(ctx)
	summaries := make([]Summary, len(answers))
	for i, answer := range answers {
		summaries[i] = summarise(answer)
	}
	return summaries, err
}

// Answer implements [Service].
func (l Local) Answer(ctx context.Context, name string) (tuner.Answer, error) {
	return l.Store.Answer(ctx, name)
}

// Report implements [Service].
func (l Local) Report(ctx context.Context, w io.Writer, name string) error {
	page, err := report.Load(ctx, l.Store, name)
	if err != nil {
		return err
	}
	return report.Write(w, page)
}

// Export implements [Service].
func (l Local) Export(ctx context.Context, w io.Writer, name, format string) error {
	study, err := l.Store.Study(ctx, name)
	if err != nil {
		return err
	}
	return export.Write(w, format, study.Name, l.Store.Trials(ctx, study.Name))
}

// Cancel implements [Service].
func (l Local) Cancel(ctx context.Context, name string) (Summary, error) {
	if err := l.Store.Cancel(ctx, name); err != nil {
		return Summary{}, err
	}
	l.Runner.Wake()
	return l.summary(ctx, name)
}

// Delete implements [Service].
func (l Local) Delete(ctx context.Context, name string) error {
	defer l.Runner.Wake()
	return l.Store.Delete(ctx, name)
}

func (l Local) summary(ctx context.Context, name string) (Summary, error) {
	answer, err := l.Store.Answer(ctx, name)
	return summarise(answer), err
}
