package main

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/critbatch/critbatch/objective"
)

// The stand-ins draw a batch's noise at once, so a step takes the same time at any batch size.

// quadratic is SGD on a noisy quadratic (Zhang et al., arXiv:1907.04164). Noise holds the
// loss above the target unless alpha/b is small, so the cost is flat up to the knee, and
// the best step size lies just below a cliff.
func quadratic(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
	rng, x := rand.New(rand.NewPCG(seed, 1)), [8]float64{1, 1, 1, 1, 1, 1, 1, 1}
	for step, stop := 1, false; !stop; step++ {
		var loss float64
		for i := range x {
			curvature := 1 / float64((i+1)*(i+1))
			x[i] -= c.Alpha * (curvature*x[i] + 4*math.Sqrt(curvature/float64(c.BatchSize))*rng.NormFloat64())
			loss += curvature * x[i] * x[i] / 2
		}
		stop = report(step, loss)
	}
	return ctx.Err()
}

// valley is sign descent along three curved valleys, from a random start, reported every tenth
// step. Its best step size grows as the root of the batch size, as Adam's does. A batch's
// noise shrinks faster than by averaging, as if small batches upset batch normalisation,
// so the cost has its minimum inside the range.
func valley(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
	rng, b := rand.New(rand.NewPCG(seed, 2)), float64(c.BatchSize)
	var points [3]struct{ x, y float64 }
	for i := range points {
		points[i].x, points[i].y = -1+0.2*rng.NormFloat64(), 1+0.2*rng.NormFloat64()
	}
	noise := 6 * math.Sqrt((1+1024/(b*b))/b)
	var recent float64
	for step, stop := 1, false; !stop; step++ {
		for i, p := range points {
			bend := p.y - p.x*p.x
			points[i].x -= math.Copysign(c.Alpha, 2*(p.x-1)-20*p.x*bend+noise*rng.NormFloat64())
			points[i].y -= math.Copysign(c.Alpha, 10*bend+noise*rng.NormFloat64())
			recent += (p.x-1)*(p.x-1) + 5*bend*bend
		}
		if step%10 == 0 {
			stop, recent = report(step, recent/30), 0
		}
	}
	return ctx.Err()
}
