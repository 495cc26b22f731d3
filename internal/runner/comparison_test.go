package runner

import (
	"testing"

	"github.com/critbatch/critbatch/internal/pgtest"
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// The hopeless study is submitted first, so only its rank holds it back.
func TestAHopelessStudyWaitsForTheLeaderAndEndsEarly(t *testing.T) {
	hopeless := tuner.Spec{Name: "iid", Gap: 1e-8, Schedule: []string{objective.Constant}, Trials: 6, Within: 100}
	leader := hopeless
	leader.Name, leader.Sampling = "sequential", objective.SamplingSequential
	hopeless.Batch, leader.Batch = tuner.Fixed(30), tuner.Fixed(30)

	pgtest.Each(t, func(t *testing.T, dsn string) {
		s := open(t, dsn)
		submit(t, s, hopeless)
		submit(t, s, leader)
		serve(t, s, Options{Workers: 4})
		waitFor(t, s, "iid", store.Done)
		_, first := results(t, s, "sequential")
		_, second := results(t, s, "iid")
		if want := (tuner.Limit{Leader: "sequential", Within: 100, Cost: 100 * first.Best.SFO}); !second.EndedEarly() || second.Limit != want || second.OracleCalls > 0 {
			t.Errorf("the limit is %v, want %v; answer %+v", second.Limit, want, second)
		}
	})
}
