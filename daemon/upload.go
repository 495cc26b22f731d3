package daemon

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"golang.org/x/sync/semaphore"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset"
)

const (
	maxUpload        = 256 << 20
	maxUploadNumbers = 1 << 27
	// decodingBytes is what reading takes for each number: as it was stored, and in the set.
	decodingBytes = 16

	// An upload within these two limits is small, and never waits for a large one.
	smallBody, smallNumbers = 4 << 20, 1 << 20

	submitDirectly = "Submit larger data straight to the database, with `db`"
)

// uploads bounds the memory of the uploads in progress. How much a body decodes to is not
// known beforehand, so each is tried as a small one, and otherwise waits its turn as a large one.
type uploads struct {
	maxNumbers   int
	stallTimeout time.Duration
	smallBodies  *semaphore.Weighted // by their bytes
	small, large *semaphore.Weighted // turns to decode and store
}

func newUploads(memory int64) *uploads {
	return &uploads{
		maxNumbers:   int(min(maxUploadNumbers, max(memory/decodingBytes, smallNumbers))),
		stallTimeout: stallTimeout,
		smallBodies:  semaphore.NewWeighted(16 * smallBody),
		small:        semaphore.NewWeighted(2),
		large:        semaphore.NewWeighted(1),
	}
}

// admit calls load with the body, of the given length or -1, and the most numbers that it
// may decode to. It may call it again, with a higher limit.
func (u *uploads) admit(ctx context.Context, body io.Reader, length int64, load func(body io.Reader, numbers int) error) error {
	large := func(body io.Reader) error {
		return holding(ctx, u.large, 1, func() error { return load(body, u.maxNumbers) })
	}
	switch {
	case length > maxUpload:
		return &http.MaxBytesError{Limit: maxUpload}
	case length < 0 || length > smallBody:
		return large(body)
	}
	return holding(ctx, u.smallBodies, length, func() error {
		content := make([]byte, length)
		if _, err := io.ReadFull(body, content); err != nil {
			return invalid.Errorf("the upload was cut short (%w): send it again", err)
		}
		file := func() io.Reader { return io.NewSectionReader(bytes.NewReader(content), 0, length) }
		err := holding(ctx, u.small, 1, func() error { return load(file(), smallNumbers) })
		if errors.Is(err, dataset.ErrTooLarge) {
			return large(file())
		}
		return err
	})
}

func holding(ctx context.Context, s *semaphore.Weighted, weight int64, f func() error) error {
	if err := s.Acquire(ctx, weight); err != nil {
		return err
	}
	defer s.Release(weight)
	return f()
}

type upload struct {
	Name        string  `query:"name" default:"upload" maxLength:"255" doc:"What to call the data, such as its file's name. It is never opened"`
	Manifold    string  `query:"manifold"`
	Var         string  `query:"var"`
	Layout      string  `query:"layout"`
	DropInvalid bool    `query:"drop_invalid"`
	Shrink      float64 `query:"shrink"`

	request  *http.Request
	response http.ResponseWriter
}

// Resolve takes the body as a stream. As a field, huma would make a copy of it.
func (in *upload) Resolve(ctx huma.Context) []error {
	in.request, in.response = humago.Unwrap(ctx)
	return nil
}

// A timedBody fails once its client stalls, because other uploads wait for it. Its
// time-outs run from the first read, so waiting for a turn does not use them up.
type timedBody struct {
	body       io.Reader
	controller *http.ResponseController
	stall      time.Duration
	start      time.Time
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.start = cmp.Or(b.start, time.Now())
	timeout := min(b.stall, uploadTimeout-time.Since(b.start))
	_ = b.controller.SetReadDeadline(time.Now().Add(timeout)) // Failing that, the server's shorter one holds.
	return b.body.Read(p)
}

type storedDataset struct {
	Hash     string   `json:"hash" doc:"The value for a study's data key"`
	Name     string   `json:"name"`
	Manifold string   `json:"manifold"`
	N        int      `json:"n"`
	Dim      int      `json:"dim"`
	Notes    []string `json:"notes,omitempty"`
}

func (d *daemon) upload(ctx context.Context, in *upload) (out body[storedDataset], err error) {
	options := dataset.Options{Manifold: in.Manifold, Var: in.Var, Layout: in.Layout, DropInvalid: in.DropInvalid, Shrink: in.Shrink}
	content := &timedBody{
		body:       http.MaxBytesReader(in.response, in.request.Body, maxUpload),
		controller: http.NewResponseController(in.response),
		stall:      d.uploads.stallTimeout,
	}
	err = d.uploads.admit(ctx, content, in.request.ContentLength, func(content io.Reader, numbers int) error {
		set, err := dataset.ReadLimited(ctx, content, in.Name, options, numbers)
		if err != nil {
			return err
		}
		data, err := d.store.PutDataset(ctx, set)
		out.Body = storedDataset{data.Hash, set.Name, set.Kind, set.Len(), set.Dim, set.Notes}
		return err
	})
	return out, err
}
