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
	grown := math.Expm1(min(length, 100)) // tanh is 1 long before that
	inverse := 1 / (grown + 2)
	tanh, sech2 := grown*inverse, 4*(grown+1)*inverse*inverse
	toW, roomX := tanh/length, room(x)
	scale := roomX / (roomX*sech2 + squaredSum(x, toW, v))
	onV, onX := scale*toW, scale*tanh*tanh
	v, dst = v[:len(x)], dst[:len(x)]
	for i, xi := range x {
		dst[i] = xi + (onV*v[i] + onX*xi)
	}
}

// Retract is Exp, which costs no more than an approximation of it would.
func (b Poincare) Retract(dst, x, v []float64) { b.Exp(dst, x, v) }

// Log implements [Manifold]. Its direction is (1-|x|²)(y-x) - |y-x|² x.
func (Poincare) Log(dst, x, y []float64) {
	chord2, roomX := squaredChord(x, y), room(x)
	scale := logScale(chord2, roomX*room(y))
	for i, xi := range x {
		dst[i] = scale * (roomX*(y[i]-xi) - chord2*xi)
	}
}

// logScale is what Log's direction is multiplied by.
func logScale(chord2, rooms float64) float64 {
	if chord2 == 0 {
		return 0
	}
	distance, direction := ballDistance(chord2, rooms)
	return distance / direction
}

// Distance is arcosh(1 + 2|x-y|² / ((1-|x|²)(1-|y|²))).
func (Poincare) Distance(x, y []float64) float64 {
	distance, _ := ballDistance(squaredChord(x, y), room(x)*room(y))
	return distance
}

// ballDistance also returns the length of Log's direction. It uses log1p, because arcosh
// loses half the digits of a short distance.
func ballDistance(chord2, rooms float64) (distance, direction float64) {
	if rooms < 0 { // one point has left the ball
		return math.NaN(), math.NaN()
	}
	direction = math.Sqrt(chord2 * (chord2 + rooms))
	grown := 2 * (chord2 + direction) / rooms
	if grown > 0.5 { // nothing cancels, and Log is faster
		return math.Log(1 + grown), direction
	}
	return math.Log1p(grown), direction
}

func squaredChord(x, y []float64) float64 { return squaredSum(y, -1, x) }

// squaredSum is |x + ay|². Its four sums let the processor overlap the additions.
func squaredSum(x []float64, a float64, y []float64) float64 {
	var s0, s1, s2, s3 float64
	for ; len(x) >= 4 && len(y) >= 4; x, y = x[4:], y[4:] {
		e0, e1, e2, e3 := x[0]+a*y[0], x[1]+a*y[1], x[2]+a*y[2], x[3]+a*y[3]
		s0, s1, s2, s3 = s0+e0*e0, s1+e1*e1, s2+e2*e2, s3+e3*e3
	}
	for i, xi := range x {
		e := xi + a*y[i]
		s0 += e * e
	}
	return (s0 + s1) + (s2 + s3)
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
