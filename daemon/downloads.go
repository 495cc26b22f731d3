package daemon

import (
	"context"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

const binaryType = "application/octet-stream"

// binaryContent describes a file in the OpenAPI document.
func binaryContent() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{binaryType: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}

func fileResponse() map[string]*huma.Response {
	return map[string]*huma.Response{"200": {Description: "The file", Content: binaryContent()}}
}

func (d *daemon) downloadReport(_ context.Context, in *named) (huma.StreamResponse, error) {
	return d.download(in.Name+".html", func(ctx context.Context, w io.Writer) error { return d.Report(ctx, w, in.Name) }), nil
}

type exportRequest struct {
	Name   string `path:"name"`
	Format string `query:"format" default:"csv" doc:"csv, json or optuna"`
}

func (d *daemon) downloadTrials(_ context.Context, in *exportRequest) (huma.StreamResponse, error) {
	name := in.Name + "." + strings.Replace(in.Format, "optuna", "log", 1)
	return d.download(name, func(ctx context.Context, w io.Writer) error { return d.Export(ctx, w, in.Name, in.Format) }), nil
}

// download streams the file that write makes.
func (d *daemon) download(name string, write func(context.Context, io.Writer) error) huma.StreamResponse {
	return huma.StreamResponse{Body: func(ctx huma.Context) {
		r, w := humago.Unwrap(ctx)
		file := &attachment{response: w, name: name}
		switch err := write(r.Context(), file); {
		case err == nil:
		case file.begun:
			d.log.Warn().Err(err).Str("file", name).Msg("a download was cut short")
			panic(http.ErrAbortHandler) // After a clean end, the client would take the file for complete.
		default:
			failure := d.explain(r.Context(), err)
			writeProblem(w, failure.GetStatus(), failure.Error())
		}
	}}
}

// An attachment is a response that a browser saves and does not show. Until its
// first byte, an error can take its place.
type attachment struct {
	response http.ResponseWriter
	name     string
	begun    bool
}

func (a *attachment) Write(p []byte) (int, error) {
	if !a.begun {
		a.begun = true
		a.response.Header().Set("Content-Type", binaryType)
		a.response.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": a.name}))
	}
	return a.response.Write(p)
}
