package export

import (
	"testing"
	"time"

	"github.com/c-bata/goptuna"
)

func TestJournalTimesHaveAZone(t *testing.T) {
	start := time.Date(2026, 3, 1, 9, 30, 0, 0, time.FixedZone("Tokyo", 9*60*60))
	got, err := journalTrial(goptuna.FrozenTrial{State: goptuna.TrialStateFail, DatetimeStart: start, DatetimeComplete: start.Add(time.Millisecond)})
	if got["datetime_start"] != "2026-03-01T00:30:00.000000+00:00" || got["datetime_complete"] != "2026-03-01T00:30:00.001000+00:00" {
		t.Errorf("got %v, %v", got, err)
	}
}
