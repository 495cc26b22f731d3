package objective

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/parallel"
)

// ErrNotConverged is returned when rounding errors keep the solver from the centroid.
var ErrNotConverged = errors.New("the centroid did not converge")

// The solver's limits. The loss has no unit, and neither have these.
const (
	// settled is the length of the mean Log at which the solver is done.
	settled = 1e-13
	// acceptable is the longest mean Log that still counts when rounding stops the
	// solver sooner. The error of f* is at most its square.
	acceptable = 1e-6
	mostPasses = 1000
)

// solve is gradient descent with the Barzilai-Borwein step. The Hessian of f/2 is at
// least I, so Karcher's unit step is never too short, but on widely spread data it is
// too long. A step is kept if it shortens the gradient, as a short enough one must;
// unlike the loss, that can be seen down to the last digits.
func (c *Centroid) solve(ctx context.Context, o SolveOptions) error {
	if allEqual(c.points, c.size) {
		c.optimum, c.reach.stretch = c.Sample(0), 1 // all points are one, and f* is exactly 0
		return nil
	}
	x, y, v := c.firstGuess(), make([]float64, c.size), make([]float64, c.size)
	pull, err := c.meanLog(ctx, x, o.Workers)
	if err != nil {
		return err
	}
	length := floats.Norm(pull, 2)
	for step, failures := 1.0, 0; length > settled && c.passes < mostPasses && !stalled(length, failures); {
		if o.Progress != nil {
			o.Progress(c.passes, 2*length)
		}
		c.manifold.Exp(y, x, floats.ScaleTo(v, step, pull))
		next, err := c.meanLog(ctx, y, o.Workers)
		if err != nil {
			return err
		}
		// The pull along the geodesic has gone from length to onward: the secant says where it ends.
		c.manifold.Log(v, y, x)
		onward := -geometry.Inner(v, next) / floats.Norm(v, 2)
		secant := step / (1 - onward/length)
		if !(secant > 0 && secant < 1) {
			secant = 1
		}
		if shorter := floats.Norm(next, 2); shorter < length {
			x, y, pull, length, step, failures = y, x, next, shorter, secant, 0
		} else {
			step, failures = min(secant, step/2), failures+1
		}
	}
	c.optimum, c.gradientNorm = x, 2*length
	if !(length <= acceptable) {
		return fmt.Errorf("%w: the gradient norm is %.2g after %d passes, because the points are too far apart for float64; for matrices, try `shrink`",
			ErrNotConverged, c.gradientNorm, c.passes)
	}
	means, err := c.meanOverData(ctx, o.Workers, func(o *centroidOracle, points []float64) []float64 { return o.sumDistances(x, points) })
	if err != nil {
		return err
	}
	c.minLoss, c.reach = means[0], reachMeans{means[1], means[2]}
	return nil
}

// stalled reports whether so many steps in a row have failed that rounding is the cause.
// Near the centroid f is quadratic, and the second try has its exact curvature.
func stalled(length float64, failures int) bool {
	return failures >= 30 || length <= acceptable && failures >= 3
}

// firstGuess is the middle of a few hundred points from all over the data.
func (c *Centroid) firstGuess() []float64 {
	var some []float64
	stride := c.Len()/max(min(256, 1<<16/c.size), 8) + 1
	for i := 0; i < c.Len(); i += stride {
		some = append(some, c.Sample(i)...)
	}
	x := make([]float64, c.size)
	c.manifold.Middle(x, some)
	return x
}

// meanLog is -1/2 of f's gradient: the pull of the data on x.
func (c *Centroid) meanLog(ctx context.Context, x []float64, workers int) ([]float64, error) {
	return c.meanOverData(ctx, workers, func(o *centroidOracle, points []float64) []float64 { return o.sumLogs(x, points) })
}

// meanOverData makes one pass, in which sum adds up a share of the points. The shares
// and their order are fixed, so the result is the same for any number of workers.
func (c *Centroid) meanOverData(ctx context.Context, workers int, sum func(*centroidOracle, []float64) []float64) ([]float64, error) {
	const mostShares = 64
	lanes := min(16, samplesInASlice(c.size)/64+1) // The largest matrices share no lanes.
	shares := slices.Collect(slices.Chunk(c.points, (c.Len()/(mostShares*lanes)+1)*lanes*c.size))
	sums := make([][]float64, len(shares))
	err := parallel.For(ctx, len(shares), workers, func(i int) error {
		o := c.scratch(ctx)
		defer o.release()
		sums[i] = sum(o, shares[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, s := range sums[1:] {
		floats.Add(sums[0], s)
	}
	floats.Scale(1/float64(c.Len()), sums[0])
	c.passes++
	return sums[0], nil
}
