package objective

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
)

// oracle answers for a problem at many points in one call, on one goroutine. Once its
// context has ended, its answers mean nothing.
type oracle interface {
	geometry.Batch
	// gradients splits picks evenly among the points xs, and writes each one's mean gradient.
	gradients(dst, xs []float64, picks []int)
	// drawsInASlice is how many picks, in batches of that size, it takes between calls of [parallel.Yield].
	drawsInASlice(batchSize int) int
	// judge compares the loss at each of xs with its target. Once more than spare of
	// them are not below it, it may leave the others undecided.
	judge(dst []verdict, xs, targets []float64, spare int)
	// lossToShow may err by a relative tolerance, if that spares a long pass over the data.
	lossToShow(x []float64, tolerance float64) float64
	release()
}

// batched is a problem with an oracle of its own: a [Centroid], or whatever embeds one.
type batched interface {
	oracle(ctx context.Context) oracle
}

func newOracle(ctx context.Context, p Problem) oracle {
	if b, ok := p.(batched); ok {
		return b.oracle(ctx)
	}
	return plainOracle{ctx, p, geometry.NewBatch(p.Manifold()), p.Manifold().Size()}
}

// checkOracle refuses a problem that embeds a Centroid and is not one.
func checkOracle(p Problem) error {
	if _, ok := p.(batched); !ok {
		return nil
	}
	size, o := p.Manifold().Size(), newOracle(context.Background(), p)
	defer o.release()
	x, own, embedded := origin(p.Manifold()), make([]float64, size), make([]float64, size)
	o.Exps(x, x, ramp(size))
	p.Gradient(own, x, []int{0})
	if o.gradients(embedded, x, []int{0}); !floats.Same(own, embedded) {
		return invalid.Errorf("%T has a Gradient of its own, but runs would use that of the *objective.Centroid in it: embed that as an objective.Problem", p)
	}
	return nil
}

// ramp returns a short vector that is along no axis.
func ramp(size int) []float64 {
	return floats.Span(make([]float64, size+1), 0.1/float64(size), 0.2/float64(size))[:size]
}

// LossToShow returns the loss at x. For a centroid of more than 65,536 points it uses the
// stop test's bounds, wherever they fix the loss to a relative tolerance.
func LossToShow(ctx context.Context, p Problem, x []float64, tolerance float64) float64 {
	o := newOracle(ctx, p)
	defer o.release()
	return o.lossToShow(x, tolerance)
}

// gradientSeconds is roughly how long one sample's gradient takes, on a manifold of a
// size. It grows as the cube of a matrix's order.
func gradientSeconds(size int) float64 {
	return max(float64(size), 30) * math.Sqrt(float64(size)) / 3e9
}

// samplesInASlice is how many gradients are taken between calls of [parallel.Yield].
func samplesInASlice(size int) int { return int(min(max(0.05/gradientSeconds(size), 4), largestSlice)) }

// largestSlice bounds the scratch space of a step.
const largestSlice = 1 << 16

// verdict is what the stop test found at one point.
type verdict uint8

const (
	undecided verdict = iota
	above             // or at the target
	below
	diverged
)

func verdictOn(loss, target float64) verdict {
	switch {
	case !finite(loss):
		return diverged
	case loss < target:
		return below
	}
	return above
}

// plainOracle knows only what [Problem] says, so its stop test is brute force.
type plainOracle struct {
	ctx context.Context
	Problem
	geometry.Batch
	size int
}

func (o plainOracle) gradients(dst, xs []float64, picks []int) {
	points := len(xs) / o.size
	for r := range points {
		o.Gradient(nth(dst, o.size, r), nth(xs, o.size, r), nth(picks, len(picks)/points, r))
	}
}

func (o plainOracle) drawsInASlice(int) int { return samplesInASlice(o.size) }

func (o plainOracle) judge(dst []verdict, xs, targets []float64, spare int) {
	clear(dst)
	for r := 0; r < len(targets) && spare >= 0 && parallel.Yield(o.ctx) == nil; r++ {
		if dst[r] = verdictOn(o.Loss(nth(xs, o.size, r)), targets[r]); dst[r] != below {
			spare--
		}
	}
}

func (o plainOracle) lossToShow(x []float64, _ float64) float64 { return o.Loss(x) }

func (plainOracle) release() {}
