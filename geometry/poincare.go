package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Poincare is hyperbolic space of curvature -1, as the open unit ball in Dim
// dimensions. The frame at x is the coordinate axes, each of length (1-|x|²)/2.
//
// The formulas are Möbius addition rearranged around differences of points, which
// keeps them accurate beside the boundary, where the usual ones cancel.
type Poincare struct{ Dim int }

// room is 1 - |x|², which is positive inside the ball.
func room(x []float64) float64 { return 1 - floats.Dot(x, x) }

// Contains reports whether p lies strictly inside the ball.
func (Poincare) Contains(p []float64) bool { return room(p) > 0 }

// Size implements [Manifold].
func (b Poincare) Size() int { return b.Dim }

// Origin is the ball's centre.
func (Poincare) Origin(dst []float64) { clear(dst) }

// Exp is the Möbius sum of x and w = tanh(|v|/2) v/|v|.
func (Poincare) Exp(dst, x, v []float64) {
	length := math.Sqrt(floats.Dot(v, v))
	if length == 0 {
		copy(dst, x)
		return
	}
	tanh, cosh := math.Tanh(length/2), math.Cosh(length/2)
	toW, roomX := tanh/length, room(x)
	denominator := roomX / (cosh * cosh)
	for i := range x {
		sum := x[i] + toW*v[i]
		denominator += sum * sum
	}
	for i := range x {
		dst[i] = x[i] + roomX/denominator*(toW*v[i]+tanh*tanh*x[i])
	}
}

// Retract is Exp, which costs no more than an approximation of it would.
func (b Poincare) Retract(dst, x, v []float64) { b.Exp(dst, x, v) }

// Log implements [Manifold]. Its direction is (1-|x|²)(y-x) - |y-x|² x.
func (Poincare) Log(dst, x, y []float64) {
	chord2, roomX, roomY := squaredChord(x, y), room(x), room(y)
	if chord2 == 0 {
		clear(dst)
		return
	}
	direction := math.Sqrt(chord2 * (chord2 + roomX*roomY))
	scale := ballDistance(chord2, roomX, roomY) / direction
	for i := range x {
		dst[i] = scale * (roomX*(y[i]-x[i]) - chord2*x[i])
	}
}

// Distance is arcosh(1 + 2|x-y|² / ((1-|x|²)(1-|y|²))).
func (Poincare) Distance(x, y []float64) float64 {
	return ballDistance(squaredChord(x, y), room(x), room(y))
}

// ballDistance uses asinh, because arcosh loses half the digits of a short distance.
func ballDistance(chord2, roomX, roomY float64) float64 {
	return 2 * math.Asinh(math.Sqrt(chord2/(roomX*roomY)))
}

func squaredChord(x, y []float64) float64 {
	var sum float64
	for i := range x {
		sum += (y[i] - x[i]) * (y[i] - x[i])
	}
	return sum
}

// Transport implements [Manifold]. The geodesic is an arc of a circle, so its
// tangent turns by two reflections: along itself at x, then along the chord.
func (Poincare) Transport(dst, x, y, v []float64) {
	chord2, roomX, roomY := squaredChord(x, y), room(x), room(y)
	if chord2 == 0 {
		copy(dst, v)
		return
	}
	var onTangent, onChord, between float64 // of v on each, and of one on the other
	for i := range x {
		chord := y[i] - x[i]
		tangent := roomX*chord - chord2*x[i]
		onTangent, onChord, between = onTangent+tangent*v[i], onChord+chord*v[i], between+tangent*chord
	}
	first := 2 * onTangent / (chord2 * (chord2 + roomX*roomY))
	second := 2 * (onChord - first*between) / chord2
	for i := range x {
		chord := y[i] - x[i]
		dst[i] = v[i] - first*(roomX*chord-chord2*x[i]) - second*chord
	}
}

// Curvature is -1.
func (Poincare) Curvature() float64 { return -1 }

// Middle is the points' arithmetic mean.
func (Poincare) Middle(dst, points []float64) { average(dst, points) }

// Spread is 2|v|.
func (Poincare) Spread(v []float64) float64 { return 2 * floats.Norm(v, 2) }
