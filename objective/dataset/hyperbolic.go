package dataset

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A model is the kind of points of hyperbolic space in one system of coordinates.
// A set holds them in the Poincaré ball, whatever the model.
type model struct {
	id    string
	extra int // coordinates beyond the dimension
	// holds reports whether x is a point of the model.
	holds            func(x []float64, p array.Precision) bool
	refusal          func(x []float64) fault
	toBall, fromBall func(dst, x []float64)
	// minMargin is the least 1 - |p|² of a converted point p. Nearer to the boundary,
	// converting moves it by more than a millionth.
	minMargin float64
	// constrained is set if an equation ties the coordinates, which other numbers never meet by chance.
	constrained bool
	// unbounded is set if a whole number is a coordinate like any other.
	unbounded bool
}

var (
	ball = &model{
		id:    Poincare,
		holds: func(x []float64, _ array.Precision) bool { return geometry.Poincare{Dim: len(x)}.Contains(x) },
		refusal: func(x []float64) fault {
			return fault{
				detail: fmt.Sprintf("has norm %.9g, so it is on or outside the boundary of the unit ball", floats.Norm(x, 2)),
				remedy: "map the points into the ball of radius 1",
			}
		},
		toBall:   func(dst, x []float64) { copy(dst, x) },
		fromBall: func(dst, p []float64) { copy(dst, p) },
	}

	// halfSpace has the height last. The Cayley transform takes (0, 1) to the ball's centre.
	halfSpace = &model{
		id: HalfSpace, unbounded: true, minMargin: 1e-10,
		holds: func(x []float64, _ array.Precision) bool { return x[len(x)-1] > 0 },
		refusal: func(x []float64) fault {
			return fault{detail: fmt.Sprintf("has the height %g, which is not positive", x[len(x)-1]), remedy: "put the height in the last column"}
		},
		toBall: func(dst, x []float64) {
			last := len(x) - 1
			across, height := floats.Dot(x[:last], x[:last]), x[last]
			denominator := across + (height+1)*(height+1)
			floats.ScaleTo(dst, 2/denominator, x)
			dst[last] = (across + (height-1)*(height+1)) / denominator
		},
		fromBall: func(dst, p []float64) {
			last := len(p) - 1
			across, up := floats.Dot(p[:last], p[:last]), p[last]
			denominator := across + (1-up)*(1-up)
			floats.ScaleTo(dst, 2/denominator, p)
			dst[last] = ((1-up)*(1+up) - across) / denominator
		},
	}

	// hyperboloid is the points (t, x) with t² - |x|² = 1 and t > 0.
	hyperboloid = &model{
		id: Hyperboloid, extra: 1, constrained: true, minMargin: 1e-10,
		holds: func(x []float64, p array.Precision) bool {
			const float32Training = 1e-5
			return math.Abs(timeOf(x[1:])-x[0]) <= (float32Training+p.Printing)*x[0]
		},
		refusal: func(x []float64) fault {
			return fault{
				detail: fmt.Sprintf("is off the hyperboloid: it starts with %g, where sqrt(1 + |x|^2) is %g", x[0], timeOf(x[1:])),
				remedy: "put the time coordinate first, and scale to curvature -1",
			}
		},
		// The stored t is rounded, which far out would put the point outside the ball.
		toBall: func(dst, x []float64) { floats.ScaleTo(dst, 1/(1+timeOf(x[1:])), x[1:]) },
		fromBall: func(dst, p []float64) {
			floats.ScaleTo(dst[1:], 2/(1-floats.Dot(p, p)), p)
			dst[0] = timeOf(dst[1:])
		},
	}
)

func timeOf(space []float64) float64 { return math.Sqrt(1 + floats.Dot(space, space)) }

func (m *model) name() string                      { return m.id }
func (m *model) shape(dim int) []int               { return []int{dim + m.extra} }
func (*model) maxDim() int                         { return 1 << 16 }
func (*model) layouts() []layout                   { return []layout{pointRows, pointColumns} }
func (*model) manifold(dim int) geometry.Symmetric { return geometry.Poincare{Dim: dim} }
func (*model) admits(dim int, p []float64) bool    { return geometry.Poincare{Dim: dim}.Contains(p) }

func (*model) noun(n int) string {
	if n == 1 {
		return "point"
	}
	return "points"
}

func (m *model) describe(n, dim int) string {
	return fmt.Sprintf("%d %s of dimension %d", n, m.noun(n), dim)
}

func (m *model) entries(dim int, point []float64) [][]float64 {
	x := make([]float64, dim+m.extra)
	m.fromBall(x, point)
	return [][]float64{x}
}

func (m *model) checker(r reading, _ float64) checker { return pointChecker{m, r.array.Precision} }

type pointChecker struct {
	*model
	precision array.Precision
}

func (c pointChecker) accept(dst, x []float64) bool {
	c.toBall(dst, x)
	return 1-floats.Dot(dst, dst) > c.minMargin && c.holds(x, c.precision) && !notFinite(x[0])
}

func (c pointChecker) diagnose(x []float64) fault {
	if k := slices.IndexFunc(x, notFinite); k >= 0 {
		return fault{detail: fmt.Sprintf("has %v at coordinate %d", x[k], k), remedy: "fill in the value"}
	}
	if !c.holds(x, c.precision) {
		return c.refusal(x)
	}
	return fault{detail: "is too far from the origin for float64, at a distance above 24", remedy: "move the points toward the origin by an isometry"}
}
