package tuner_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/c-bata/goptuna"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
	"github.com/critbatch/critbatch/tuner"
)

// The plugin in a stock goptuna study, on the built-in data set and two goroutines.
func Example() {
	ctx := context.Background()
	set := must(dataset.Load(ctx, "", dataset.Options{}, nil))
	problem := must(objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{}))

	search := must(tuner.New(problem, tuner.Spec{Gap: 0.1, Trials: 100}))
	study := must(goptuna.CreateStudy("textures", goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner())))

	var workers errgroup.Group
	for range 2 {
		workers.Go(func() error { return study.Optimize(search.Objective, search.Trials()/2) })
	}
	if err := workers.Wait(); err != nil {
		log.Fatal(err)
	}

	answer := must(search.Answer(ctx, study, 2))
	fmt.Println("steps:", answer.Best.Steps)
	fmt.Println("goptuna agrees:", must(study.GetBestParams())["batch_size"] == answer.Best.BatchSize)
	// Output:
	// steps: 1
	// goptuna agrees: true
}

// tyler is Tyler's estimator of scatter, which heavy tails do not upset. It has no closed
// form. A sample z has the loss d log(zᵀX⁻¹z) + log det X.
type tyler struct {
	spd     geometry.SPD
	samples []*mat.VecDense
}

func (p tyler) Manifold() geometry.Manifold { return p.spd }

func (p tyler) Len() int { return len(p.samples) }

// Start is optional: without it, runs begin at the identity.
func (p tyler) Start() []float64 { return must(p.spd.Point(mat.NewDiagDense(2, []float64{1, 2}))) }

// inverse returns X⁻¹. A point is a packed Cholesky factor, and Matrix gives X.
func (p tyler) inverse(x []float64) *mat.Dense {
	inverse := mat.NewDense(p.spd.Dim, p.spd.Dim, nil)
	_ = inverse.Inverse(p.spd.Matrix(x)) // A step that is too long shows in the loss.
	return inverse
}

func (p tyler) Loss(x []float64) (loss float64) {
	inverse := p.inverse(x)
	for _, z := range p.samples {
		loss += float64(p.spd.Dim) * math.Log(mat.Inner(z, inverse, z)/mat.Dot(z, z)) / float64(p.Len())
	}
	return loss - math.Log(mat.Det(inverse))
}

// Gradient converts the ordinary one, X⁻¹ - d wwᵀ / zᵀw for w = X⁻¹z.
func (p tyler) Gradient(dst, x []float64, batch []int) {
	inverse, w := p.inverse(x), mat.NewVecDense(p.spd.Dim, nil)
	g := mat.DenseCopyOf(inverse)
	for _, i := range batch {
		w.MulVec(inverse, p.samples[i])
		g.RankOne(g, -float64(p.spd.Dim)/mat.Dot(p.samples[i], w)/float64(len(batch)), w, w)
	}
	p.spd.FromEuclidean(dst, x, g)
}

// A problem of your own needs four methods, and a target unless it has MinLoss as well.
func Example_ownProblem() {
	problem, rng := tyler{spd: geometry.SPD{Dim: 2}}, rand.New(rand.NewPCG(1, 2))
	for range 40 {
		u, v, tail := rng.NormFloat64(), rng.NormFloat64(), 1/rng.NormFloat64()
		problem.samples = append(problem.samples, mat.NewVecDense(2, []float64{tail * 3 * u, tail * (2*u + v)}))
	}

	// New refuses a Gradient that is not that of the Loss.
	search := must(tuner.New(problem, tuner.Spec{
		Epsilon: -0.3, Schedule: []string{"constant"}, Batch: tuner.Range{Low: 4, High: 16}, Trials: 8,
		Rule: objective.Rule{Stop: objective.StopFirstHit}, Method: objective.Method{MaxSteps: 100},
	}))
	study := must(goptuna.CreateStudy("scatter", goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner())))
	if err := study.Optimize(search.Objective, search.Trials()); err != nil {
		log.Fatal(err)
	}

	answer := must(search.Answer(context.Background(), study, 1))
	fmt.Println("cheaper than one pass over the data:", answer.Best.SFO < float64(problem.Len()))
	// Output: cheaper than one pass over the data: true
}

// A training loop of your own, in few runs. This one seeks the mean of noisy numbers.
func ExampleNewFrugal() {
	train := func(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
		rng, x := rand.New(rand.NewPCG(seed, 0)), 10.0
		for step := 1; ; step++ {
			x -= c.Alpha * (x + rng.NormFloat64()/math.Sqrt(float64(c.BatchSize)))
			if stop := report(step, x*x); stop {
				return ctx.Err()
			}
		}
	}
	search := must(tuner.NewFrugal(objective.Loop{Train: train, Epsilon: 0.01},
		tuner.Spec{Batch: tuner.Range{Low: 1, High: 64}, Alpha: tuner.Range{Low: 0.01, High: 2}, MaxRuns: 50}))
	study := must(goptuna.CreateStudy("mean", goptuna.StudyOptionLogger(nil), goptuna.StudyOptionSampler(search.Sampler())))
	if err := study.Optimize(search.Objective, search.Trials()); err != nil && !search.Finished() {
		log.Fatal(err)
	}

	answer := must(search.Answer(context.Background(), study, 1))
	fmt.Println(answer.State, "in", answer.Trials, "runs; a small batch is cheapest:", answer.CriticalBatchSize < 8)
	// Output: done in 50 runs; a small batch is cheapest: true
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
