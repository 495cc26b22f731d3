package objective

import (
	"github.com/critbatch/critbatch/geometry"
)

// Problem is a loss on a manifold that is the mean of one term for each sample.
// Its methods must be safe for concurrent use.
type Problem interface {
	Manifold() geometry.Manifold
	// Len is the number of samples.
	Len() int
	// Gradient sets dst to the mean Riemannian gradient at x of the terms in batch, as
	// coordinates in the manifold's frame at x: see [geometry.SPD.FromEuclidean].
	Gradient(dst, x []float64, batch []int)
	// Loss is the mean of all terms at x. It is called at most steps of a run.
	Loss(x []float64) float64
}

// Solved is a problem that knows its least loss f*, as a relative target needs.
type Solved interface {
	Problem
	MinLoss() float64
}

// sampled is a problem whose samples are points, as [StartSample] needs.
type sampled interface{ Sample(i int) []float64 }
