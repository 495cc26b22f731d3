package daemon

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/critbatch/critbatch/tuner"
)

const (
	apiRoot = "/api/v1"

	maxJSONBody = 64 << 10
)

func (d *daemon) addAPI(mux *http.ServeMux, version string) {
	config := huma.DefaultConfig("critbatch", version)
	config.Info.Description = "Finds the batch size and step schedule with which Riemannian SGD reaches a target in the fewest gradient evaluations."
	config.OpenAPIPath = ""                      // huma would also serve a conversion to OpenAPI 3.0, which is not valid.
	config.DocsPath, config.SchemasPath = "", "" // The viewer would load scripts from another site.
	config.CreateHooks = nil                     // They would add a $schema key to every answer.
	config.RejectUnknownQueryParameters = true
	config.Transformers = []huma.Transformer{appendCauses}
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tuner.Range](), reflect.TypeFor[rangeSchema]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[submission](), reflect.TypeFor[tuner.Spec]())
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[tuner.Duration](), reflect.TypeFor[string]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
	config.Security = []map[string][]string{{}, {"token": {}}}
	api := humago.New(mux, config)

	route(d, api, d.upload, huma.Operation{
		OperationID: "upload-dataset", Method: http.MethodPost, Path: "/datasets", DefaultStatus: http.StatusCreated,
		Summary:      "Store a data file, and get the hash by which a study names it",
		MaxBodyBytes: maxUpload,
		RequestBody:  &huma.RequestBody{Required: true, Content: binaryContent()},
	})
	route(d, api, d.create, huma.Operation{
		OperationID: "submit-study", Method: http.MethodPost, Path: "/studies", DefaultStatus: http.StatusCreated,
		Summary:     "Create a study, or resume the same one",
		Description: "`data` is the hash of an uploaded data set. Without it, the study uses the built-in one.",
	})
	route(d, api, d.list, huma.Operation{
		OperationID: "list-studies", Method: http.MethodGet, Path: "/studies", Summary: "Page back through the studies, each page with its latest at the end",
	})
	route(d, api, d.describe, huma.Operation{
		OperationID: "get-study", Method: http.MethodGet, Path: "/studies/{name}", Summary: "Get a study's progress and specification",
	})
	route(d, api, d.extend, huma.Operation{
		OperationID: "extend-study", Method: http.MethodPatch, Path: "/studies/{name}", Summary: "Set a study's budget, and resume it",
	})
	route(d, api, d.cancel, huma.Operation{
		OperationID: "cancel-study", Method: http.MethodPost, Path: "/studies/{name}/cancel", Summary: "Stop a study, keeping its trials",
	})
	route(d, api, d.delete, huma.Operation{
		OperationID: "delete-study", Method: http.MethodDelete, Path: "/studies/{name}", Summary: "Delete a study and its trials",
		DefaultStatus: http.StatusNoContent,
	})
	route(d, api, d.trials, huma.Operation{
		OperationID: "list-trials", Method: http.MethodGet, Path: "/studies/{name}/trials", Summary: "Page through a study's trials",
	})
	route(d, api, d.best, huma.Operation{
		OperationID: "get-answer", Method: http.MethodGet, Path: "/studies/{name}/best", Summary: "Get the answer so far",
	})
	route(d, api, d.downloadReport, huma.Operation{
		OperationID: "download-report", Method: http.MethodGet, Path: "/studies/{name}/report", Summary: "Get the report as one HTML file",
		Responses: fileResponse(),
	})
	route(d, api, d.downloadTrials, huma.Operation{
		OperationID: "download-trials", Method: http.MethodGet, Path: "/studies/{name}/export", Summary: "Get all trials as one file",
		Responses: fileResponse(),
	})

	// huma cannot tell from a pointer to a struct that it may be null.
	answer := config.Components.Schemas.Map()["Answer"].Properties
	answer["best"] = &huma.Schema{AnyOf: []*huma.Schema{answer["best"], {Type: "null"}}}

	document := sync.OnceValues(api.OpenAPI().MarshalJSON)
	mux.HandleFunc("GET "+apiRoot+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		text, _ := document() // TestOpenAPIDocument shows that it marshals.
		w.Header().Set("Content-Type", "application/openapi+json")
		_, _ = w.Write(text) // The client may have gone.
	})
}

// route registers a handler, with the limits and the error mapping that all share.
func route[In, Out any](d *daemon, api huma.API, handle func(context.Context, *In) (Out, error), op huma.Operation) {
	op.Path = apiRoot + op.Path
	op.MaxBodyBytes, op.BodyReadTimeout = cmp.Or(op.MaxBodyBytes, maxJSONBody), readTimeout
	huma.Register(api, op, func(ctx context.Context, in *In) (*Out, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		out, err := handle(ctx, in)
		if err != nil {
			return nil, d.explain(ctx, err)
		}
		return &out, nil
	})
}

// rangeSchema describes [tuner.Range] in the OpenAPI document.
type rangeSchema struct{}

func (rangeSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{
		Description: `A number fixes the parameter, and "LO:HI" searches it`,
		OneOf:       []*huma.Schema{{Type: huma.TypeNumber}, {Type: huma.TypeString}},
	}
}
