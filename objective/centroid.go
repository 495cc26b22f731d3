package objective

import (
	"context"
	"iter"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
)

// Centroid is the problem of minimising f(x), the mean squared distance from x to
// a set of points. One term's gradient is -2 Log_x(point), so a step size of 1/2 on
// all of the data is Karcher's iteration.
//
// Runs on a Centroid use its vector kernels and its stop test, which seldom needs a pass
// over the data. So do runs on a struct that embeds one.
type Centroid struct {
	manifold geometry.Symmetric
	size     int
	points   []float64
	origin   []float64

	optimum      []float64
	minLoss      float64
	gradientNorm float64
	passes       int

	oracles sync.Pool
	reach   reachMeans
	bounds  func() *bounds
	spreads func() []float64 // costs a pass, which only Smoothness needs

	originLogs func() []float64
}

// SolveOptions control the search for the centroid. The result does not depend on them.
type SolveOptions struct {
	Workers  int                                  // 0 means all cores
	Progress func(pass int, gradientNorm float64) // may be nil
}

// NewCentroid finds the centroid of points to full precision, and returns their
// problem. It keeps points, which the caller must not change.
func NewCentroid(ctx context.Context, m geometry.Symmetric, points []float64, o SolveOptions) (*Centroid, error) {
	if m.Size() < 1 || len(points) == 0 || len(points)%m.Size() != 0 {
		return nil, invalid.Errorf("%d numbers do not make one or more points of size %d", len(points), m.Size())
	}
	c := &Centroid{manifold: m, size: m.Size(), points: points, origin: origin(m)}
	c.oracles.New = func() any { return &centroidOracle{Centroid: c, Batch: geometry.NewBatch(m)} }
	c.bounds, c.spreads, c.originLogs = sync.OnceValue(c.newBounds), sync.OnceValue(c.measureSpreads), sync.OnceValue(c.measureOriginLogs)
	if err := c.solve(ctx, o); err != nil {
		return nil, err
	}
	return c, nil
}

// MeanSPD returns the Riemannian centroid of matrices under the affine-invariant
// metric. [NewCentroid] also gives its loss and gradient norm.
func MeanSPD(ctx context.Context, matrices []mat.Symmetric) (*mat.SymDense, error) {
	if len(matrices) == 0 {
		return nil, invalid.Errorf("there are no matrices to average")
	}
	spd := geometry.SPD{Dim: matrices[0].SymmetricDim()}
	points := make([]float64, 0, len(matrices)*spd.Size())
	for i, a := range matrices {
		p, err := spd.Point(a)
		if err != nil {
			return nil, invalid.Errorf("matrix %d: %w", i, err)
		}
		points = append(points, p...)
	}
	c, err := NewCentroid(ctx, spd, points, SolveOptions{})
	if err != nil {
		return nil, err
	}
	return spd.Matrix(c.optimum), nil
}

// Manifold implements [Problem].
func (c *Centroid) Manifold() geometry.Manifold { return c.manifold }

// Len is the number of points.
func (c *Centroid) Len() int { return len(c.points) / c.size }

// Sample returns point i, which the caller must not change.
func (c *Centroid) Sample(i int) []float64 { return nth(c.points, c.size, i) }

// Optimum returns the centroid x*.
func (c *Centroid) Optimum() []float64 { return slices.Clone(c.optimum) }

// MinLoss returns f* = f(x*).
func (c *Centroid) MinLoss() float64 { return c.minLoss }

// GradientNorm returns the norm of f's gradient at Optimum, which lies within half
// of that from the true centroid.
func (c *Centroid) GradientNorm() float64 { return c.gradientNorm }

// Passes returns how many passes over the data it took to find Optimum and MinLoss.
func (c *Centroid) Passes() int { return c.passes }

// Gradient implements [Problem].
func (c *Centroid) Gradient(dst, x []float64, batch []int) {
	o := c.scratch(context.Background())
	defer o.release()
	o.gradients(dst, x, batch)
}

// Loss implements [Problem].
func (c *Centroid) Loss(x []float64) float64 {
	o := c.scratch(context.Background())
	defer o.release()
	return o.loss(x)
}

// Smoothness returns a bound on the norm of f's Hessian, all along the geodesic from x* to x.
func (c *Centroid) Smoothness(x []float64) float64 {
	v := make([]float64, c.size)
	c.manifold.Log(v, c.optimum, x)
	var sum float64
	away := c.manifold.Spread(v)
	for _, spread := range c.spreads() {
		sum += stretch((spread + away) / 2)
	}
	return 2 * sum / float64(c.Len())
}

func (c *Centroid) measureSpreads() []float64 {
	o := c.scratch(context.Background())
	defer o.release()
	spreads := make([]float64, 0, c.Len())
	for v := range o.logsFromOptimum() {
		spreads = append(spreads, c.manifold.Spread(v))
	}
	return spreads
}

// centroidOracle is a Centroid with one goroutine's scratch space.
type centroidOracle struct {
	*Centroid
	geometry.Batch
	averager        geometry.Averager
	ctx             context.Context
	logs, squares   []float64
	picks, doubtful []int
	chords          []float64
}

func (c *Centroid) oracle(ctx context.Context) oracle { return c.scratch(ctx) }

func (c *Centroid) scratch(ctx context.Context) *centroidOracle {
	o := c.oracles.Get().(*centroidOracle)
	o.ctx = ctx
	return o
}

func (o *centroidOracle) release() { o.oracles.Put(o) }

func (o *centroidOracle) gradients(dst, xs []float64, picks []int) {
	if o.allAtOrigin(xs) && o.keepsOriginLogs() {
		o.averager.Means(dst, o.originLogs(), o.size, picks)
	} else {
		o.MeanLogs(dst, xs, o.points, picks)
	}
	floats.Scale(-2, dst)
}

// drawsInASlice is larger where a batch repeats the points, since each is evaluated once.
func (o *centroidOracle) drawsInASlice(batchSize int) int {
	gradients := samplesInASlice(o.size)
	if n := o.Len(); n <= gradients && n < batchSize {
		return min(gradients/n*batchSize, largestSlice)
	}
	return gradients
}

// longestPass is the most seconds that a pass over the data may take, if nothing can interrupt it.
const longestPass = 0.3

func (c *Centroid) passSeconds() float64 { return float64(c.Len()) * gradientSeconds(c.size) }

// parts yields points a few thousand at a time, until the context ends. Summing part by
// part keeps the scratch space and the rounding error small.
func (o *centroidOracle) parts(points []float64) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for part := range slices.Chunk(points, min(4096, samplesInASlice(o.size))*o.size) {
			if parallel.Yield(o.ctx) != nil || !yield(part) {
				return
			}
		}
	}
}

func (o *centroidOracle) loss(x []float64) float64 {
	var sum float64
	for part := range o.parts(o.points) {
		sum += floats.Sum(o.squaredDistances(x, part))
	}
	return sum / float64(o.Len())
}

// squaredDistances returns scratch space.
func (o *centroidOracle) squaredDistances(x, points []float64) []float64 {
	o.squares = resized(o.squares, len(points)/o.size)
	o.SquaredDistances(o.squares, x, points)
	return o.squares
}

// sumLogs returns the sum of Log from x to each of points.
func (o *centroidOracle) sumLogs(x, points []float64) []float64 {
	sum, mean := make([]float64, o.size), make([]float64, o.size)
	for part := range o.parts(points) {
		count := len(part) / o.size
		for len(o.picks) < count {
			o.picks = append(o.picks, len(o.picks))
		}
		o.MeanLogs(mean, x, part, o.picks[:count])
		floats.AddScaled(sum, float64(count), mean)
	}
	return sum
}
