package objective_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective"
)

func ExampleMeanSPD() {
	mean, err := objective.MeanSPD(context.Background(), []mat.Symmetric{
		mat.NewSymDense(2, []float64{1, 0, 0, 4}),
		mat.NewSymDense(2, []float64{100, 0, 0, 9}),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.6f %.6f\n", mean.At(0, 0), mean.At(1, 1))
	// Output: 10.000000 6.000000
}

func ExampleExperiment() {
	ctx := context.Background()
	points := []float64{0.5, 0.1, 0.7, -0.2, 0.3, 0.4, 0.6, 0.5}
	problem, err := objective.NewCentroid(ctx, geometry.Poincare{Dim: 2}, points, objective.SolveOptions{})
	if err != nil {
		log.Fatal(err)
	}
	experiment := objective.Experiment{Problem: problem, Epsilon: 1.05 * problem.MinLoss()}
	config := objective.Config{BatchSize: 2, Schedule: objective.Diminishing1, Alpha: 0.3}
	// All the runs go on until nine of ten are below the target at one step.
	outcomes, err := experiment.Run(ctx, config, objective.Runs{Count: 1000, Quorum: 900})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: %d gradient evaluations\n", config, outcomes[0].Cost)
	// Output: batch size 2, diminishing1, alpha 0.3: 144 gradient evaluations
}
