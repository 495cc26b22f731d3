package geometry_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/geometry"
)

// scene is a manifold with a source of points and vectors on it.
type scene struct {
	geometry.Symmetric
	t      *rapid.T
	random *rand.Rand
}

func (s scene) vector(length float64) []float64 {
	v := make([]float64, s.Size())
	for i := range v {
		v[i] = s.random.NormFloat64()
	}
	return scaled(length/floats.Norm(v, 2), v)
}

func (s scene) point() []float64 {
	x := make([]float64, s.Size())
	s.Origin(x)
	return s.exp(x, s.vector(3*s.random.Float64()))
}

func (s scene) apply(op func(dst, x, y []float64), x, y []float64) []float64 {
	dst := slices.Repeat([]float64{math.NaN()}, s.Size())
	op(dst, x, y)
	return dst
}

func (s scene) exp(x, v []float64) []float64 { return s.apply(s.Exp, x, v) }
func (s scene) log(x, y []float64) []float64 { return s.apply(s.Log, x, y) }

func (s scene) transport(x, y, v []float64) []float64 {
	return s.apply(func(dst, x, y []float64) { s.Transport(dst, x, y, v) }, x, y)
}

func (s scene) near(what string, got, want []float64, tolerance float64) {
	s.t.Helper()
	if distance := floats.Distance(got, want, 2); !(distance <= tolerance) {
		s.t.Fatalf("%s: got %v, want %v (off by %g)", what, got, want, distance)
	}
}

func (s scene) equal(what string, got, want, tolerance float64) {
	s.t.Helper()
	s.near(what, []float64{got}, []float64{want}, tolerance)
}

func scaled(a float64, v []float64) []float64 { return floats.ScaleTo(make([]float64, len(v)), a, v) }

// onEveryManifold checks a property on each manifold, in several dimensions.
func onEveryManifold(t *testing.T, property func(scene)) {
	t.Helper()
	for _, build := range []func(int) geometry.Symmetric{
		func(d int) geometry.Symmetric { return geometry.SPD{Dim: d} },
		func(d int) geometry.Symmetric { return geometry.Poincare{Dim: d} },
		func(d int) geometry.Symmetric { return geometry.Euclidean{Dim: d} },
	} {
		t.Run(fmt.Sprintf("%T", build(1)), rapid.MakeCheck(func(t *rapid.T) {
			m := build(rapid.IntRange(1, 7).Draw(t, "dim"))
			property(scene{m, t, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))})
		}))
	}
}

func TestLogInvertsExp(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		x, v := s.point(), s.vector(2)
		y := s.exp(x, v)
		s.near("Log of Exp", s.log(x, y), v, 1e-11)
		s.equal("distance", s.Distance(x, y), 2, 1e-11)
		s.equal("distance back", s.Distance(y, x), 2, 1e-11)
		s.equal("distance to itself", s.Distance(x, x), 0, 1e-13)
		s.near("a step of no length", s.exp(x, scaled(0, v)), x, 0)
	})
}

func TestResultMayOverwriteAnArgument(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		x, y := s.point(), s.point()
		for _, op := range []func(dst, x, y []float64){s.Exp, s.Retract, s.Log} {
			want, first, second := s.apply(op, x, y), slices.Clone(x), slices.Clone(y)
			op(first, first, y)
			op(second, x, second)
			s.near("over the first", first, want, 0)
			s.near("over the second", second, want, 0)
		}
	})
}

func TestGradientOfSquaredDistance(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		const h = 1e-5
		x, a, v := s.point(), s.point(), s.vector(1)
		f := func(t float64) float64 { return math.Pow(s.Distance(s.exp(x, scaled(t, v)), a), 2) }
		s.equal("slope", (f(h)-f(-h))/(2*h), -2*geometry.Inner(s.log(x, a), v), 1e-6)
	})
}

func TestHessianOfSquaredDistanceIsWithinItsBounds(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		const h = 1e-3
		x, a, v := s.point(), s.point(), s.vector(1)
		f := func(t float64) float64 { return math.Pow(s.Distance(s.exp(x, scaled(t, v)), a), 2) / 2 }
		second, half := (f(h)-2*f(0)+f(-h))/(h*h), max(s.Spread(s.log(x, a))/2, 1e-9)
		if second < 1-1e-4 || second > half/math.Tanh(half)+1e-4 {
			s.t.Fatalf("second derivative %g, with half the spread %g", second, half)
		}
		if most := math.Sqrt(-s.Curvature()) * s.Distance(x, a); half > most+1e-8 {
			s.t.Fatalf("half the spread is %g, but the curvature allows %g", half, most)
		}
	})
}

func TestTransportIsParallel(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		x, y, v := s.point(), s.point(), s.vector(1)
		moved := s.transport(x, y, v)
		s.equal("length", floats.Norm(moved, 2), 1, 1e-12)
		s.near("the geodesic's tangent", s.transport(x, y, s.log(x, y)), scaled(-1, s.log(y, x)), 1e-10)
		s.near("there and back", s.transport(y, x, moved), v, 1e-10)

		// In a symmetric space, reflecting in the midpoint transports and reverses a vector.
		middle := s.exp(x, scaled(0.5, s.log(x, y)))
		mirrored := s.exp(middle, scaled(-1, s.log(middle, s.exp(x, v))))
		s.near("against the reflection", scaled(-1, s.log(y, mirrored)), moved, 1e-9)
	})
}

func TestRetractIsSecondOrder(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		x, small := s.point(), s.vector(1e-2)
		s.equal("off Exp", s.Distance(s.apply(s.Retract, x, small), s.exp(x, small)), 0, 1e-6/5)
	})
}

func TestBatchAgreesWithSinglePoints(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		count, share := rapid.IntRange(1, 40).Draw(s.t, "points"), rapid.IntRange(1, 37).Draw(s.t, "share")
		var xs, vs, logs, squares, exps, retracts, means, transports, carried []float64
		var picks []int
		from, data := s.point(), [][]float64{s.point(), s.point(), s.point(), s.point(), s.point()}
		for range count {
			x, v, mean := s.point(), s.vector(s.random.Float64()), make([]float64, s.Size())
			xs, vs = append(xs, x...), append(vs, v...)
			logs, squares = append(logs, s.log(from, x)...), append(squares, math.Pow(s.Distance(from, x), 2))
			exps, retracts = append(exps, s.exp(x, v)...), append(retracts, s.apply(s.Retract, x, v)...)
			transports, carried = append(transports, s.transport(x, from, v)...), append(carried, s.transport(x, s.exp(x, v), s.log(from, x))...)
			weights := make([]float64, len(data))
			for range share {
				picks = append(picks, s.random.IntN(len(data)))
				weights[picks[len(picks)-1]] += 1 / float64(share)
			}
			for i, weight := range weights {
				floats.AddScaled(mean, weight, s.log(x, data[i]))
			}
			means = append(means, mean...)
		}

		batch := geometry.NewBatch(s.Symmetric)
		check := func(what string, want []float64, op func(dst []float64)) {
			guarded := slices.Repeat([]float64{math.NaN()}, len(want)+2)
			op(guarded[1 : len(want)+1])
			s.near(what, guarded[1:len(want)+1], want, 1e-10)
			if !math.IsNaN(guarded[0]) || !math.IsNaN(guarded[len(want)+1]) {
				s.t.Fatalf("%s wrote outside dst", what)
			}
		}
		check("MeanLogs", means, func(dst []float64) { batch.MeanLogs(dst, xs, slices.Concat(data...), picks) })
		check("Logs", logs, func(dst []float64) { batch.Logs(dst, from, xs) })
		check("SquaredDistances", squares, func(dst []float64) { batch.SquaredDistances(dst, from, xs) })
		chords := make([]float64, count)
		batch.SquaredChords(chords, from, xs)
		for i, squared := range squares {
			if most := math.Pow(2*math.Sinh(math.Sqrt(squared)/2), 2); chords[i] < squared-1e-12 || chords[i] > most+1e-10 {
				s.t.Fatalf("squared chord %g is outside [%g, %g]", chords[i], squared, most)
			}
		}
		check("Exps", exps, func(dst []float64) { batch.Exps(dst, xs, vs) })
		check("Retracts", retracts, func(dst []float64) { batch.Retracts(dst, xs, vs) })
		check("Transports", transports, func(dst []float64) { batch.Transports(dst, xs, slices.Repeat(from, count), vs) })
		check("ExpsCarrying", slices.Concat(exps, carried), func(dst []float64) {
			copy(dst, slices.Concat(xs, logs))
			batch.ExpsCarrying(dst[:len(xs)], vs, dst[len(xs):])
		})
	})
}

func TestBatchAllocatesNothing(t *testing.T) {
	onEveryManifold(t, func(s scene) {
		batch, x, y, v, picks := geometry.NewBatch(s.Symmetric), s.point(), s.point(), s.vector(1), make([]int, 21)
		if n := testing.AllocsPerRun(3, func() {
			batch.MeanLogs(v, x, y, picks)
			batch.Transports(v, y, x, v)
			batch.ExpsCarrying(x, v, v)
			batch.Exps(x, x, v)
			batch.Logs(v, x, y)
		}); n != 0 {
			s.t.Fatalf("%g allocations in a step", n)
		}
	})
}
