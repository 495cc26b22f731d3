package store_test

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/critbatch/critbatch/internal/store"
)

func TestTrialsOfADeletedStudyEndInAnError(t *testing.T) {
	s := open(t, filepath.Join(t.TempDir(), "test.db"))
	_, session := join(t, s, submit(t, s, submission("study", 1)))
	finish(t, session, claim(t, session), 1, nil)
	var last error
	for _, last = range s.Trials(t.Context(), "study") {
		if last == nil {
			check(t, s.Delete(t.Context(), "study"))
		}
	}
	if !errors.Is(last, store.ErrNotFound) {
		t.Errorf("the trials ended with %v", last)
	}
}
