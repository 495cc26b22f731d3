package text

import "testing"

func TestAsFlagsRewritesSettingsAndNothingElse(t *testing.T) {
	got := AsFlags("raise `max_steps`, give `stop=first-hit`, or run `critbatch delete a`")
	if want := "raise --max-steps, give --stop first-hit, or run `critbatch delete a`"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALossShowsItsExcess(t *testing.T) {
	for v, want := range map[float64]string{1.23456789: "1.23457", 1.0000000123: "1.000000012", 1: "1"} {
		if got := Loss(v, 1); got != want {
			t.Errorf("Loss(%v, 1) = %s, want %s", v, got, want)
		}
	}
}
