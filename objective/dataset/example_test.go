package dataset_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func Example() {
	const file = `xx,xy,yy
4,0,1
1,0,9
`
	ctx := context.Background()
	set, err := dataset.Read(ctx, strings.NewReader(file), "tensors.csv", dataset.Options{})
	if err != nil {
		log.Fatal(err)
	}
	centroid, err := objective.NewCentroid(ctx, set.Manifold(), set.Points, objective.SolveOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(set.Notes[0])
	fmt.Printf("%.3f\n", set.Entries(centroid.Optimum()))
	// Output:
	// read as 2 matrices of 2 x 2 (their entries are named)
	// [[2.000 0.000] [0.000 3.000]]
}
