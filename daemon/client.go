package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// A Client is the [Service] of a running daemon.
type Client struct {
	server *url.URL
	token  string
	http   *http.Client
}

// NewClient returns a client of the daemon at a URL, or at HOST:PORT. The token may be empty.
func NewClient(server, token string) (*Client, error) {
	if !strings.Contains(server, "://") {
		server = "http://" + server
	}
	u, err := url.Parse(server)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, invalid.Errorf("`server` takes a daemon's URL, such as http://%s", DefaultAddress)
	}
	return &Client{server: u, token: token, http: &http.Client{
		Timeout: requestTimeout,
		// A redirect would turn a POST into a GET, which looks like success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Submit implements [Service].
func (c *Client) Submit(ctx context.Context, spec tuner.Spec, set *dataset.Set) (Summary, error) {
	return onlySummary(c.SubmitAll(ctx, []tuner.Spec{spec}, set))
}

// SubmitAll implements [Service]. It uploads the data set first.
func (c *Client) SubmitAll(ctx context.Context, specs []tuner.Spec, set *dataset.Set) (summaries []Summary, err error) {
	if size := set.BinarySize(); size > maxUpload {
		return nil, invalid.Errorf("the data takes %d MiB, and a daemon accepts %d. %s", size>>20, maxUpload>>20, submitDirectly)
	}
	content, err := set.MarshalBinary()
	if err != nil {
		return nil, err
	}
	var stored storedDataset
	if err := c.send(ctx, http.MethodPost, apiRoot+"/datasets", binaryType, content, &stored); err != nil {
		return nil, err
	}
	for _, spec := range specs {
		spec.Data, spec.Options = stored.Hash, dataset.Options{}
		if content, err = json.Marshal(spec); err != nil {
			return summaries, err
		}
		var summary Summary
		if err := c.send(ctx, http.MethodPost, apiRoot+"/studies", "application/json", content, &summary); err != nil {
			return summaries, err
		}
		summaries = append(summaries, summary)
	}
	return summaries, nil
}

// Studies implements [Service].
func (c *Client) Studies(ctx context.Context) ([]Summary, error) {
	return allPages(func(before int) (page studyPage, err error) {
		err = c.send(ctx, http.MethodGet, fmt.Sprintf("%s/studies?before=%d", apiRoot, before), "", nil, &page)
		return page, err
	})
}

// Answer implements [Service].
func (c *Client) Answer(ctx context.Context, name string) (answer tuner.Answer, err error) {
	err = c.read(ctx, name, "/best", &answer)
	return answer, err
}

// Report implements [Service].
func (c *Client) Report(ctx context.Context, w io.Writer, name string) error {
	return c.read(ctx, name, "/report", w)
}

// Export implements [Service].
func (c *Client) Export(ctx context.Context, w io.Writer, name, format string) error {
	return c.read(ctx, name, "/export?format="+url.QueryEscape(format), w)
}

// Cancel implements [Service].
func (c *Client) Cancel(ctx context.Context, name string) (summary Summary, err error) {
	err = c.study(ctx, http.MethodPost, name, "/cancel", &summary)
	return summary, err
}

// Delete implements [Service].
func (c *Client) Delete(ctx context.Context, name string) error {
	return c.study(ctx, http.MethodDelete, name, "", nil)
}

// Ready returns nil if the daemon is running and its database works.
func (c *Client) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*probeTimeout)
	defer cancel()
	return c.send(ctx, http.MethodGet, "/readyz", "", nil, nil)
}

// read gets a part of the named study, or of the one last submitted.
func (c *Client) read(ctx context.Context, name, part string, result any) error {
	if name == "" {
		var latest studyPage
		err := c.send(ctx, http.MethodGet, apiRoot+"/studies?limit=1", "", nil, &latest)
		if len(latest.Studies) == 0 {
			return cmp.Or(err, invalid.Errorf("the daemon has no studies: create one with `critbatch submit`"))
		}
		name = latest.Studies[len(latest.Studies)-1].Study
	}
	return c.study(ctx, http.MethodGet, name, part, result)
}

func (c *Client) study(ctx context.Context, method, name, action string, result any) error {
	// A valid name needs no escaping, and cannot lead to another path.
	if err := (tuner.Spec{Name: name}).Validate(); err != nil {
		return err
	}
	return c.send(ctx, method, apiRoot+"/studies/"+name+action, "", nil, result)
}

// send copies the response to result if that is a writer, and otherwise decodes it as JSON.
func (c *Client) send(ctx context.Context, method, path, contentType string, content []byte, result any) error {
	path, query, _ := strings.Cut(path, "?")
	address := c.server.JoinPath(path)
	address.RawQuery = query
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(content))
	if err != nil {
		return err
	}
	if contentType != "" {
		request.Header.Set("Content-Type", contentType)
		request.Header.Set("Expect", "100-continue") // Hear of a refusal before sending the data.
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("cannot reach a daemon at %s (%w): start one with `critbatch serve`, or check the address", c.server.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return c.failure(response)
	}
	w, wantsFile := result.(io.Writer)
	if wantsFile && response.Header.Get("Content-Type") == binaryType {
		if _, err := io.Copy(w, response.Body); err != nil {
			return fmt.Errorf("the file from %s is incomplete: %w", c.server.Host, err)
		}
		return nil
	}
	if wantsFile || result != nil && json.NewDecoder(response.Body).Decode(result) != nil {
		return fmt.Errorf("%s did not answer as a critbatch daemon does: check the address", c.server.Host)
	}
	return nil
}

// failure returns the daemon's own message where there is one.
func (c *Client) failure(response *http.Response) error {
	var problem huma.ErrorModel
	if json.NewDecoder(io.LimitReader(response.Body, maxJSONBody)).Decode(&problem) != nil || problem.Detail == "" {
		return fmt.Errorf("%s answered %d %s: check the address", c.server.Host, response.StatusCode, http.StatusText(response.StatusCode))
	}
	if response.StatusCode < http.StatusInternalServerError {
		return invalid.Errorf("%s", problem.Detail)
	}
	return errors.New(problem.Detail)
}
