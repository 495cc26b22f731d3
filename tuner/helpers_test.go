package tuner

import (
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/c-bata/goptuna"
	"golang.org/x/sync/errgroup"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/testenv"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func TestMain(m *testing.M) { testenv.Seeded(m) }

var check = testenv.Check

// cloud is the centroid of Gaussian points in space, around (5, 5, 5). Its f* is near 3.
func cloud(tb testing.TB) *objective.Centroid {
	rng := rand.New(rand.NewPCG(3, 4))
	points := make([]float64, 3*64)
	for i := range points {
		points[i] = 5 + rng.NormFloat64()
	}
	p, err := objective.NewCentroid(tb.Context(), geometry.Euclidean{Dim: 3}, points, objective.SolveOptions{})
	check(tb, err)
	return p
}

func kylberg(tb testing.TB) *objective.Centroid { return realData(tb, "kylberg.npy") }

func realData(tb testing.TB, name string) *objective.Centroid {
	set, err := dataset.Load(tb.Context(), testenv.Shared(tb, "data/"+name), dataset.Options{}, nil)
	check(tb, err)
	p, err := objective.NewCentroid(tb.Context(), set.Manifold(), set.Points, objective.SolveOptions{})
	check(tb, err)
	return p
}

// quadratic is the loss stiffness (x-1)² for every sample. It has no noise, so each step
// multiplies the loss by (1 - 2 stiffness alpha)².
type quadratic struct{ stiffness float64 }

func (quadratic) Manifold() geometry.Manifold          { return geometry.Euclidean{Dim: 1} }
func (quadratic) Len() int                             { return 8 }
func (p quadratic) Gradient(dst, x []float64, _ []int) { dst[0] = 2 * p.stiffness * (x[0] - 1) }
func (p quadratic) Loss(x []float64) float64           { return p.stiffness * (x[0] - 1) * (x[0] - 1) }

// A harness is a search in a stock study.
type harness struct {
	testing.TB
	search *Search
	study  *goptuna.Study
}

func start(tb testing.TB, p objective.Problem, spec Spec, options ...goptuna.StudyOption) harness {
	tb.Helper()
	search, err := New(p, spec)
	check(tb, err)
	study, err := goptuna.CreateStudy("test", append([]goptuna.StudyOption{
		goptuna.StudyOptionLogger(nil), goptuna.StudyOptionLoadIfExists(true),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner()),
	}, options...)...)
	check(tb, err)
	return harness{tb, search, study}
}

// run adds trials to the study.
func (h harness) run(trials, workers int) harness {
	h.Helper()
	var group errgroup.Group
	var started atomic.Int64
	for range workers {
		group.Go(func() (err error) {
			for err == nil && started.Add(1) <= int64(trials) {
				err = h.study.Optimize(h.search.Objective, 1)
			}
			return err
		})
	}
	check(h, group.Wait())
	return h
}

func (h harness) finish() harness { return h.run(h.search.Trials(), 2) }

func (h harness) answer() Answer {
	h.Helper()
	a, err := h.search.Answer(h.Context(), h.study, 2)
	check(h, err)
	return a
}

// trials returns the study's trials without their times.
func (h harness) trials() []Trial {
	frozen, err := h.study.GetTrials()
	check(h, err)
	trials := make([]Trial, len(frozen))
	for i, t := range frozen {
		trials[i] = TrialOf(t)
		trials[i].Start, trials[i].Duration = time.Time{}, 0
	}
	return trials
}
