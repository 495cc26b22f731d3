package main

import (
	"testing"

	"github.com/critbatch/critbatch/objective"
)

func TestEffortCountsFromTheLastRelapse(t *testing.T) {
	good, bad := objective.Config{BatchSize: 1}, objective.Config{BatchSize: 2}
	isGood := func(c objective.Config) bool { return c == good }
	early := progress{picks: []pick{{10, good}}}
	fickle := progress{picks: []pick{{20, good}, {30, bad}, {50, good}, {70, good}}}
	lost := progress{picks: []pick{{20, good}, {30, bad}}}

	if count, since := effort([]progress{early, fickle}, isGood); count != 2 || since != 50 {
		t.Errorf("%d good from %d calls on, want 2 from 50", count, since)
	}
	if count, since := effort([]progress{early, lost}, isGood); count != 1 || since != 0 {
		t.Errorf("%d good from %d calls on, want 1 and never", count, since)
	}
}
