package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// isBadInput reports whether err would come again until the request or the data is changed.
func isBadInput(err error) bool { return invalid.Is(err) || errors.Is(err, objective.ErrNotConverged) }

// explain turns an error into a response. What is not the client's fault goes
// to the log, not to the client.
func (d *daemon) explain(ctx context.Context, err error) huma.StatusError {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return huma.Error404NotFound(err.Error())
	case errors.Is(err, store.ErrConflict):
		return huma.Error409Conflict(err.Error())
	case errors.Is(err, store.ErrFull):
		return huma.Error429TooManyRequests(err.Error())
	case errors.As(err, new(*http.MaxBytesError)):
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over the limit of %d bytes. %s", maxUpload, submitDirectly))
	case errors.Is(err, dataset.ErrTooLarge):
		return huma.NewError(http.StatusRequestEntityTooLarge, fmt.Sprintf("%v. %s", err, submitDirectly))
	case isBadInput(err):
		return huma.Error422UnprocessableEntity(err.Error())
	case ctx.Err() != nil:
		return huma.Error503ServiceUnavailable("the request ran out of time, or the daemon is stopping")
	}
	d.health.failed(err)
	return huma.Error503ServiceUnavailable("the daemon's database is failing: see its log, and try again")
}

// writeProblem answers with an error in the form that the API's own have.
func writeProblem(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(huma.NewError(status, detail)) // The client may have gone.
}

// appendCauses puts in an error's detail what huma only lists beside it.
func appendCauses(_ huma.Context, _ string, response any) (any, error) {
	if problem, ok := response.(*huma.ErrorModel); ok {
		for _, cause := range problem.Errors {
			problem.Detail += fmt.Sprintf("; %s: %s", cause.Location, cause.Message)
		}
	}
	return response, nil
}
