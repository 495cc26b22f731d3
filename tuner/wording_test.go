package tuner

import (
	"strings"
	"testing"

	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
)

func TestAStudyThatEndedEarlyNamesItsLimit(t *testing.T) {
	a := Answer{State: "done", Trials: 8, Budget: 8, Limit: Limit{Leader: "quick", Within: 100, Cost: 1000}}
	if headline := a.Sentences()[0]; !strings.Contains(headline, "within 100 times the cost of study quick") {
		t.Errorf("the headline is %q", headline)
	}
}

func TestTheFastestCommandIsPrintedOnce(t *testing.T) {
	point := func(batchSize int, command string) *objective.Point {
		return &objective.Point{Config: objective.Config{BatchSize: batchSize}, Command: command}
	}
	best, knee := point(1, "train 1"), point(4, "train 4")
	for _, fastest := range []*objective.Point{best, knee, point(16, "train 16")} {
		var out strings.Builder
		testenv.Check(t, Answer{State: "done", Best: best, Knee: knee, Fastest: fastest}.WriteText(&out))
		if strings.Count(out.String(), fastest.Command+"\n") != 1 {
			t.Errorf("with %q as the fastest:\n%s", fastest.Command, &out)
		}
	}
}
