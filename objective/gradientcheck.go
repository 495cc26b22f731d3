package objective

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/invalid"
)

// checkGradient compares a problem's gradient with finite differences of its loss. It looks
// a unit's distance from the start, since at the origin every frame is the obvious one.
func checkGradient(p Problem) error {
	if _, ours := p.(batched); ours {
		return nil
	}
	m, random := p.Manifold(), newStream(0, 0)
	direction := func() []float64 {
		v := make([]float64, m.Size())
		for i := range v {
			v[i] = float64(random.below(1000)) - 499.5
		}
		return floats.ScaleTo(v, 1/floats.Norm(v, 2), v)
	}
	x := startOf(p)
	m.Exp(x, x, direction())
	gradient, loss := fullGradient(p, x), p.Loss(x)
	length, directions := floats.Norm(gradient, 2), [][]float64{direction(), direction()}
	if !finite(loss) {
		return nil
	} else if positive(length) {
		directions = append(directions, floats.ScaleTo(direction(), 1/length, gradient))
	}
	for _, v := range directions {
		claimed, measured, agrees := floats.Dot(gradient, v), 0.0, false
		// A long difference suits a loss in float32, and a short one a loss with kinks.
		for _, h := range []float64{1e-6, 1e-2, 1e-4} {
			measured = slope(p, x, v, h)
			tolerance := 0.01*(math.Abs(measured)+length/math.Sqrt(float64(len(v)))) + 1e-15*math.Abs(loss)/h
			if agrees = math.Abs(claimed-measured) <= tolerance; agrees {
				break
			}
		}
		if !agrees {
			return invalid.Errorf("the Gradient of %T is not that of its Loss: along one geodesic it gives the slope %.4g, and the loss has %.4g. "+
				"It must be the mean over the batch, in the coordinates of the manifold's frame: FromEuclidean converts an ordinary gradient", p, claimed, measured)
		}
	}
	return nil
}

// slope is a central difference of the loss along the geodesic from x with velocity v.
func slope(p Problem, x, v []float64, h float64) float64 {
	at := func(t float64) float64 {
		y := floats.ScaleTo(make([]float64, len(v)), t, v)
		p.Manifold().Exp(y, x, y)
		return p.Loss(y)
	}
	return (at(h) - at(-h)) / (2 * h)
}

// fullGradient asks for a slice of the samples at a time, as runs do.
func fullGradient(p Problem, x []float64) []float64 {
	mean, part := make([]float64, len(x)), make([]float64, len(x))
	for first, size := 0, samplesInASlice(len(x)); first < p.Len(); first += size {
		batch := make([]int, min(size, p.Len()-first))
		for i := range batch {
			batch[i] = first + i
		}
		p.Gradient(part, x, batch)
		floats.AddScaled(mean, float64(len(batch))/float64(p.Len()), part)
	}
	return mean
}
