package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// body is a request or response that is all body.
type body[T any] struct{ Body T }

func reply[T any](value T, err error) (body[T], error) { return body[T]{value}, err }

type named struct {
	Name string `path:"name"`
}

// A submission is a spec that tells an empty data key, as from an unset variable, from none.
type submission struct{ spec tuner.Spec }

func (s *submission) UnmarshalJSON(text []byte) error {
	var given struct{ Data json.RawMessage }
	if err := cmp.Or(json.Unmarshal(text, &s.spec), json.Unmarshal(text, &given)); err != nil {
		return err
	}
	if given.Data != nil && s.spec.Data == "" {
		return errors.New("`data` is empty: give the hash of an upload, or leave the key out to use the built-in set")
	}
	return nil
}

func (d *daemon) create(ctx context.Context, in *body[submission]) (body[Summary], error) {
	data, err := d.dataOf(ctx, in.Body.spec)
	if err != nil {
		return reply(Summary{}, err)
	}
	return reply(d.submit(ctx, in.Body.spec, data))
}

// dataOf finds the data of a spec whose Data is a hash, or empty. It is never a path.
func (d *daemon) dataOf(ctx context.Context, spec tuner.Spec) (store.Data, error) {
	if err := validateSubmitted(spec); err != nil {
		return store.Data{}, err
	}
	if spec.Data == "" {
		set, err := dataset.LoadAll(ctx, nil, spec.Options, nil)
		if err != nil {
			return store.Data{}, err
		}
		return d.store.PutDataset(ctx, set)
	}
	if spec.Options != (dataset.Options{Manifold: spec.Manifold}) {
		return store.Data{}, invalid.Errorf("`var`, `layout`, `drop_invalid` and `shrink` apply as data is read: give them with the upload")
	}
	data, err := d.store.Data(ctx, spec.Data)
	if err == nil && spec.Manifold != "" && spec.Manifold != data.Kind {
		err = invalid.Errorf("the data was uploaded for the %s manifold: upload it again with `manifold=%s`", data.Kind, spec.Manifold)
	}
	return data, err
}

type listRequest struct {
	Before int `query:"before" minimum:"0" doc:"The next of the page before. Without it, the page ends with the study last submitted"`
	Limit  int `query:"limit" minimum:"1" maximum:"1000" default:"1000"`
}

func (d *daemon) list(ctx context.Context, in *listRequest) (body[studyPage], error) {
	return reply(d.studyPage(ctx, in.Before, in.Limit))
}

type studyDetails struct {
	Summary
	Spec tuner.Spec `json:"spec"`
}

func (d *daemon) describe(ctx context.Context, in *named) (out body[studyDetails], err error) {
	if out.Body.Summary, err = d.summary(ctx, in.Name); err == nil {
		out.Body.Spec, err = d.store.Spec(ctx, in.Name)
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
	spec, err := d.store.Spec(ctx, in.Name)
	if err != nil {
		return reply(Summary{}, err)
	}
	spec.Trials = in.Body.Trials
	var data store.Data
	if !spec.IsProgram() {
		if data, err = d.store.Data(ctx, spec.Data); err != nil {
			return reply(Summary{}, err)
		}
	}
	return reply(d.submit(ctx, spec, store.Data{Shape: data.Shape})) // The study keeps its own label.
}

func (d *daemon) cancel(ctx context.Context, in *named) (body[Summary], error) {
	return reply(d.Cancel(ctx, in.Name))
}

func (d *daemon) delete(ctx context.Context, in *named) (struct{}, error) {
	return struct{}{}, d.markDeleted(ctx, in.Name) // The daemon purges its trials in the background.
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
	trials, err := d.store.Page(ctx, in.Name, in.From, in.Limit+1)
	if len(trials) > in.Limit {
		return reply(trialPage{trials[:in.Limit], trials[in.Limit].Number}, err)
	}
	return reply(trialPage{Trials: trials}, err)
}

func (d *daemon) best(ctx context.Context, in *named) (body[tuner.Answer], error) {
	return reply(d.Answer(ctx, in.Name))
}
