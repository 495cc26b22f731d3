package daemon

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/internal/testset"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

func TestUploadIsLimitedByWhatItDecodesTo(t *testing.T) {
	t.Parallel()
	const limit = smallNumbers + 1<<16
	f := (&fixture{options: Options{Memory: 3 * decodingBytes * limit}}).start(t)
	if stored := call[storedDataset](f, "POST /api/v1/datasets", string(testset.Ones(t, limit))); stored.N != limit {
		t.Errorf("stored %+v", stored)
	}
	if status, text := f.do("POST /api/v1/datasets", string(testset.Ones(t, limit+1))); status != http.StatusRequestEntityTooLarge || !strings.Contains(text, fmt.Sprint(limit)) {
		t.Errorf("one number too many: %d %s", status, text)
	}
	if most := newUploads(1 << 40).maxNumbers; most != 1<<27 {
		t.Errorf("with memory to spare, the limit is %d", most)
	}
}

func TestStalledUploadsHoldUpNoOtherRequest(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	for range 4 {
		body, feed := io.Pipe()
		defer feed.Close()
		go func() {
			if response, err := http.Post(f.url+"/api/v1/datasets", binaryType, body); err == nil {
				response.Body.Close()
			}
		}()
		_, err := io.WriteString(feed, "1,")
		check(t, err)
	}
	f.submit("small", 3)
	f.waitDone("small")
}

func TestStalledUploadLosesItsTurn(t *testing.T) {
	t.Parallel()
	db, err := Open(t.Context(), filepath.Join(t.TempDir(), "test.db"))
	check(t, err)
	defer db.Close()
	d := &daemon{Local: db, uploads: newUploads(1 << 30)}
	d.uploads.stallTimeout = time.Second
	mux := http.NewServeMux()
	d.addAPI(mux, "test")
	server := httptest.NewServer(mux)
	defer server.Close()
	post := func(body io.Reader) int { // Without a length, it is a large one.
		response, err := http.Post(server.URL+"/api/v1/datasets", binaryType, struct{ io.Reader }{body})
		if err != nil {
			return 0
		}
		defer response.Body.Close()
		return response.StatusCode
	}

	body, feed := io.Pipe()
	defer feed.Close()
	stalled := make(chan int, 1)
	go func() { stalled <- post(body) }()
	_, err = io.WriteString(feed, scalars)
	check(t, err)
	select {
	case status := <-stalled:
		if status != http.StatusServiceUnavailable {
			t.Errorf("the stalled upload got %d", status)
		}
	case <-time.After(uploadTimeout / 2):
		t.Fatal("the stalled upload still has its turn")
	}
	if status := post(strings.NewReader(scalars)); status != http.StatusCreated {
		t.Errorf("the next upload got %d", status)
	}
}

func TestListIsPaged(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	want := []string{"e", "d", "c", "b", "a"}
	for _, name := range want {
		f.submit(name, 1)
	}
	pages := 0
	all, _ := allPages(func(before int) (studyPage, error) {
		pages++
		return call[studyPage](f, fmt.Sprint("GET /api/v1/studies?limit=2&before=", before), ""), nil
	})
	if !slices.EqualFunc(all, want, func(s Summary, name string) bool { return s.Study == name && !s.Created.IsZero() }) || pages != 3 {
		t.Errorf("%d pages gave %+v", pages, all)
	}
}

func TestEveryStudyHasItsAnswerInTheMetrics(t *testing.T) {
	t.Parallel()
	const studies = 20
	f := new(fixture).start(t)
	for i := range studies {
		f.submit(fmt.Sprint("s", i), 8)
	}
	for range 2 { // A restart rebuilds them.
		f.waitMetric(`critbatch_study_state{state="done"`, studies)
		testenv.WaitFor(t, "every answer, and the latest studies' trials", func() bool {
			_, answers := f.metric("critbatch_best_sfo")
			_, detailed := f.metric(`critbatch_trial_number{slot="0"`)
			return answers == studies && detailed == 16
		})
		check(t, f.stop())
		f.start(t)
	}
}

// TestChangesFromAnotherProcess works on the database directly, as the commands do.
func TestChangesFromAnotherProcess(t *testing.T) {
	t.Parallel()
	f, ctx := new(fixture).start(t), t.Context()
	db, err := OpenExisting(ctx, f.dsn)
	check(t, err)
	defer db.Close()
	logged := func(message string) {
		testenv.WaitFor(t, "the log to say "+message, func() bool { return strings.Contains(f.log.String(), `"study":"direct","message":"`+message) })
	}
	f.submit("first", 1)
	f.waitMetric(`critbatch_study_state{state="done"`, 1) // What was there at the start is no news.

	set, err := dataset.Read(ctx, strings.NewReader(scalars), "mine.csv", dataset.Options{})
	check(t, err)
	_, err = db.Submit(ctx, tuner.Spec{Name: "direct", Gap: 0.5, Trials: tuner.MaxTrials}, set)
	check(t, err)
	logged("study submitted")
	f.waitProgress("direct")

	// The daemon's trials and this data set's parts take turns at the file's lock.
	large := &dataset.Set{Kind: dataset.SPD, Dim: 1, Points: slices.Repeat([]float64{2}, 1<<22)}
	stored := make(chan error)
	go func() { _, err := db.store.PutDataset(ctx, large); stored <- err }()
	other, err := OpenExisting(ctx, f.dsn)
	check(t, err)
	defer other.Close()
	_, err = other.Cancel(ctx, "direct")
	check(t, err)
	answer := f.answer("direct")
	check(t, <-stored)
	var calls int64
	for trial, err := range db.store.Trials(ctx, "direct") {
		check(t, err)
		calls += tuner.TrialOf(trial).OracleCalls
	}
	if answer.State != store.Cancelled || answer.OracleCalls != calls {
		t.Errorf("straight after the cancel, the answer is %s and rests on %d oracle calls of %d", answer.State, answer.OracleCalls, calls)
	}
	logged("study cancelled")
	check(t, db.Delete(ctx, "direct"))
	logged("study deleted")
}

func TestRequestsAreLoggedWithTheirClient(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	f.submit("mine", tuner.MaxTrials)
	f.do("POST /api/v1/studies/mine/cancel", "")
	f.do("DELETE /api/v1/studies/mine", "")
	var actions []string
	for line := range strings.Lines(f.log.String()) {
		var entry struct{ Client, Action, Study string }
		if check(t, json.Unmarshal([]byte(line), &entry)); strings.HasPrefix(entry.Client, "127.0.0.1:") && entry.Study == "mine" {
			actions = append(actions, entry.Action)
		}
	}
	if !slices.Equal(actions, []string{"submit", "cancel", "delete"}) {
		t.Errorf("the log is:\n%s", &f.log)
	}
}

func TestRemovedFileIsNoticed(t *testing.T) {
	t.Parallel()
	f := new(fixture).start(t)
	f.submit("before", 2)
	f.waitDone("before")
	if err := os.Remove(f.dsn); err != nil {
		t.Skip("this system keeps an open file from being removed")
	}
	for _, request := range []string{"GET /readyz", "POST /api/v1/studies"} {
		if status, text := f.do(request, "{}"); status != http.StatusServiceUnavailable {
			t.Errorf("%s: %d %s", request, status, text)
		}
	}
	if _, err := os.Stat(f.dsn); err == nil || !strings.Contains(f.log.String(), "was removed") {
		t.Errorf("an empty file took its place, or the log does not say why:\n%s", &f.log)
	}
}
