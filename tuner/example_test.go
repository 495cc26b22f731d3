package tuner_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/c-bata/goptuna"
	"golang.org/x/sync/errgroup"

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
	fmt.Println(answer.Sentences()[0])
	fmt.Println("goptuna agrees:", must(study.GetBestParams())["batch_size"])
	// Output:
	// Use batch size 25 for 1 step. 9 runs of 10 end below the target, for 25 gradient evaluations.
	// goptuna agrees: 25
}

// lineFit is a problem that is not a centroid: least squares for y = w[0] + w[1] x.
type lineFit struct{ x, y []float64 }

func (lineFit) Manifold() geometry.Manifold { return geometry.Euclidean{Dim: 2} }

func (p lineFit) Len() int { return len(p.x) }

func (p lineFit) residual(w []float64, i int) float64 { return w[0] + w[1]*p.x[i] - p.y[i] }

func (p lineFit) Gradient(dst, w []float64, batch []int) {
	clear(dst)
	for _, i := range batch {
		slope := 2 * p.residual(w, i) / float64(len(batch))
		dst[0] += slope
		dst[1] += slope * p.x[i]
	}
}

func (p lineFit) Loss(w []float64) float64 {
	var sum float64
	for i := range p.x {
		sum += p.residual(w, i) * p.residual(w, i)
	}
	return sum / float64(p.Len())
}

// A problem of your own needs four methods, and a target unless it has MinLoss as well.
func Example_ownProblem() {
	var problem lineFit
	rng := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		x := rng.NormFloat64()
		problem.x, problem.y = append(problem.x, x), append(problem.y, 3-2*x+0.1*rng.NormFloat64())
	}

	search := must(tuner.New(problem, tuner.Spec{Epsilon: 0.02, Trials: 150}))
	study := must(goptuna.CreateStudy("line", goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner())))
	if err := study.Optimize(search.Objective, search.Trials()); err != nil {
		log.Fatal(err)
	}

	answer := must(search.Answer(context.Background(), study, 1))
	fmt.Println("cheaper than one pass over the data:", answer.Best.SFO < float64(problem.Len()))
	// Output: cheaper than one pass over the data: true
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
