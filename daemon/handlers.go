package daemon

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// body is a request or response that is all body.
type body[T any] struct{ Body T }

func reply[T any](value T, err error) (body[T], error) { return body[T]{value}, err }

type named struct {
	Name string `path:"name"`
}

type upload struct {
	Name        string  `query:"name" default:"upload" maxLength:"255" doc:"What to call the data, such as its file's name. It is never opened"`
	Manifold    string  `query:"manifold"`
	Var         string  `query:"var"`
	Layout      string  `query:"layout"`
	DropInvalid bool    `query:"drop_invalid"`
	Shrink      float64 `query:"shrink"`

	content io.Reader
}

// Resolve takes the body as a stream. As a field, huma would make a copy of it.
func (in *upload) Resolve(ctx huma.Context) []error {
	r, w := humago.Unwrap(ctx)
	in.content = http.MaxBytesReader(w, r.Body, maxUpload)
	_ = ctx.SetReadDeadline(time.Now().Add(uploadTimeout)) // Failing that, the server's shorter one holds.
	return nil
}

type storedDataset struct {
	Hash     string   `json:"hash" doc:"The value for a study's data key"`
	Name     string   `json:"name"`
	Manifold string   `json:"manifold"`
	N        int      `json:"n"`
	Dim      int      `json:"dim"`
	Notes    []string `json:"notes,omitempty"`
}

func (d *daemon) upload(ctx context.Context, in *upload) (body[storedDataset], error) {
	set, err := dataset.Read(ctx, in.content, in.Name, dataset.Options{
		Manifold: in.Manifold, Var: in.Var, Layout: in.Layout, DropInvalid: in.DropInvalid, Shrink: in.Shrink,
	})
	if err != nil {
		return reply(storedDataset{}, err)
	}
	hash, err := d.Store.PutDataset(ctx, set)
	return reply(storedDataset{hash, set.Name, set.Kind, set.Len(), set.Dim, set.Notes}, err)
}

func (d *daemon) create(ctx context.Context, in *body[tuner.Spec]) (body[Summary], error) {
	spec := in.Body
	if spec.Data != "" && spec.Options != (dataset.Options{Manifold: spec.Manifold}) {
		return reply(Summary{}, invalid.Errorf("var, layout, drop_invalid and shrink apply as data is read: give them with the upload"))
	}
	return reply(d.submitStored(ctx, spec))
}

// submitStored submits a spec whose Data is a hash, or empty. It is never a path.
func (d *daemon) submitStored(ctx context.Context, spec tuner.Spec) (_ Summary, err error) {
	if err := spec.Validate(); err != nil {
		return Summary{}, err
	}
	var set *dataset.Set
	if spec.Data == "" {
		set, err = dataset.Load(ctx, "", spec.Options, nil)
	} else {
		set, err = d.Store.Dataset(ctx, spec.Data)
	}
	if err != nil {
		return Summary{}, err
	}
	if spec.Data != "" && spec.Manifold != "" && spec.Manifold != set.Kind {
		return Summary{}, invalid.Errorf("the data was uploaded for the %s manifold: upload it again with manifold=%s", set.Kind, spec.Manifold)
	}
	return d.Submit(ctx, spec, set)
}

type studyList struct {
	Studies []Summary `json:"studies"`
}

func (d *daemon) list(ctx context.Context, _ *struct{}) (body[studyList], error) {
	studies, err := d.Studies(ctx)
	return reply(studyList{studies}, err)
}

type studyDetails struct {
	Summary
	Spec tuner.Spec `json:"spec"`
}

func (d *daemon) describe(ctx context.Context, in *named) (out body[studyDetails], err error) {
	if out.Body.Summary, err = d.summary(ctx, in.Name); err == nil {
		out.Body.Spec, err = d.Store.Spec(ctx, in.Name)
	}
	return out, err
}

type extension struct {
	Name string `path:"name"`
	Body struct {
		Trials int `json:"trials" minimum:"1" doc:"The new budget, counting the trials already run"`
	}
}

func (d *daemon) extend(ctx context.Context, in *extension) (body[Summary], error) {
	spec, err := d.Store.Spec(ctx, in.Name)
	if err != nil {
		return reply(Summary{}, err)
	}
	spec.Trials = in.Body.Trials
	return reply(d.submitStored(ctx, spec))
}

func (d *daemon) cancel(ctx context.Context, in *named) (body[Summary], error) {
	return reply(d.Cancel(ctx, in.Name))
}

func (d *daemon) delete(ctx context.Context, in *named) (struct{}, error) {
	return struct{}{}, d.Delete(ctx, in.Name)
}

type pageRequest struct {
	Name  string `path:"name"`
	From  int    `query:"from" minimum:"0" maximum:"1000000" doc:"The first trial number"`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

type trialPage struct {
	Trials []tuner.Trial `json:"trials"`
	Next   int           `json:"next,omitempty" doc:"The from of the next page; absent on the last"`
}

func (d *daemon) trials(ctx context.Context, in *pageRequest) (body[trialPage], error) {
	trials, err := d.Store.Page(ctx, in.Name, in.From, in.Limit+1)
	if len(trials) > in.Limit {
		return reply(trialPage{trials[:in.Limit], trials[in.Limit].Number}, err)
	}
	return reply(trialPage{Trials: trials}, err)
}

func (d *daemon) best(ctx context.Context, in *named) (body[tuner.Answer], error) {
	return reply(d.Answer(ctx, in.Name))
}
