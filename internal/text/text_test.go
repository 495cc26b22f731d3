package text

import "testing"

func TestAsFlagsRewritesSettingsAndNothingElse(t *testing.T) {
	got := AsFlags("raise `max_steps`, give `stop=first-hit`, or run `critbatch delete a`")
	if want := "raise --max-steps, give --stop first-hit, or run `critbatch delete a`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
