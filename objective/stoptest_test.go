package objective

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/geometry"
)

func randomVector(random *rand.Rand, size int, length float64) []float64 {
	v := make([]float64, size)
	for i := range v {
		v[i] = random.NormFloat64()
	}
	floats.Scale(length/floats.Norm(v, 2), v)
	return v
}

// cloud returns a problem of n points at up to radius from a centre near the origin.
func cloud(t rapid.TB, random *rand.Rand, m geometry.Symmetric, n int, radius float64) *Centroid {
	return distantCloud(t, random, m, n, radius, 1)
}

func distantCloud(t rapid.TB, random *rand.Rand, m geometry.Symmetric, n int, radius, distance float64) *Centroid {
	centre, points := make([]float64, m.Size()), make([]float64, n*m.Size())
	m.Origin(centre)
	m.Exp(centre, centre, randomVector(random, m.Size(), distance))
	for i := range n {
		m.Exp(nth(points, m.Size(), i), centre, randomVector(random, m.Size(), radius*math.Sqrt(random.Float64())))
	}
	c, err := NewCentroid(context.Background(), m, points, SolveOptions{Workers: 1})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// drawCloud includes sets of two or three points, where no errors average out.
func drawCloud(t *rapid.T) (*Centroid, *rand.Rand) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	m := rapid.SampledFrom([]geometry.Symmetric{
		geometry.SPD{Dim: 1}, geometry.SPD{Dim: 2}, geometry.SPD{Dim: 3}, geometry.SPD{Dim: 5},
		geometry.Poincare{Dim: 2}, geometry.Poincare{Dim: 6}, geometry.Euclidean{Dim: 3},
	}).Draw(t, "manifold")
	n, radius := rapid.SampledFrom([]int{2, 3, 5, 40}).Draw(t, "n"), rapid.SampledFrom([]float64{0.01, 0.5, 2, 4, 9}).Draw(t, "radius")
	return cloud(t, random, m, n, radius), random
}

func TestBoundsBracketTheLoss(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, random := drawCloud(t)
		b, x := c.bounds(), make([]float64, c.size)
		for range b.taylor.differences {
			b.taylor.grow(t.Context())
		}
		b.hessian.measure(c.scratch(t.Context()))
		for range 100 {
			r := math.Exp(2 - 9*random.Float64())
			v := randomVector(random, c.size, r)
			c.manifold.Exp(x, c.optimum, v)
			excess := c.Loss(x) - c.minLoss
			if low, high := b.floor(r), b.ceiling(r); !(low <= excess && excess <= high) {
				t.Fatalf("at distance %g, f - f* = %g is outside [%g, %g]", r, excess, low, high)
			}
			if high := b.ceilingByHessian(r); !(excess <= high) {
				t.Fatalf("at distance %g, f - f* = %g is above %g, by the Hessian's bound", r, excess, high)
			}
			var chord [1]float64
			c.scratch(t.Context()).SquaredChords(chord[:], c.optimum, x)
			if least, most := b.distanceByChord(chord[0]); !(least <= r && r <= most*(1+1e-12)) { // Exp rounds too
				t.Fatalf("distance %g is outside its chord's [%g, %g]", r, least, most)
			}
			for order := 2; order <= b.taylor.order(); order++ {
				low, high := b.taylor.expand(v, order).bracket(c.manifold.Spread(v))
				if !(low-b.slack(r) <= excess && excess <= high+b.slack(r)) {
					t.Fatalf("at distance %g, f - f* = %g is outside [%g, %g], of order %d", r, excess, low, high, order)
				}
			}
			if got := c.scratch(t.Context()).closeLoss(x, 1e-4); math.Abs(got/(c.minLoss+excess)-1) > 1e-4 {
				t.Fatalf("at distance %g, closeLoss is %g and the loss %g", r, got, c.minLoss+excess)
			}
		}
	})
}

// The claim is sharpest for a far point, and a v that heads almost straight for it.
// In the hyperbolic plane the loss along such a line has a closed form.
func TestBracketsHoldWhereTheClaimIsSharp(t *testing.T) {
	// The line passes the point at the distance miss, and starts at offset from there.
	for i := range 30 * 49 {
		miss, offset := 0.25*float64(1+i%30), 0.5*float64(i/30-24)
		distance := func(s float64) float64 { return math.Acosh(math.Cosh(miss) * math.Cosh(offset+s)) }
		slope := func(s float64) float64 { return math.Tanh(offset+s) / math.Tanh(distance(s)) }
		e := func(s float64) float64 { return (stretch(distance(s)) - 1) * (1 - slope(s)*slope(s)) }
		const r, h = 0.2, 1e-4
		d := distance(0)
		want := distance(r)*distance(r) - d*d - 2*d*slope(0)*r
		for _, x := range []expansion{
			{r: r, e0: r * r * e(0)},
			{r: r, e0: r * r * e(0), e1: r * r * r * (e(h) - e(-h)) / (2 * h), cubic: true},
		} {
			if low, high := x.bracket(2 * r); !(low-1e-12 <= want && want <= high+1e-12) {
				t.Fatalf("%g is outside [%g, %g], from %+v", want, low, high, x)
			}
		}
	}
}

// Beside the boundary of the ball, rounding moves a point by 1e-11, and yet the solver
// may end on a gradient that is nearly zero.
func TestVerdictsAllowForRoundingFarFromTheOrigin(t *testing.T) {
	random, verdicts := rand.New(rand.NewPCG(1, 2)), make([]verdict, 2)
	for range 2000 {
		c, x := distantCloud(t, random, geometry.Poincare{Dim: 1}, 4, 0.5, 12), make([]float64, 1)
		for range 10 {
			c.manifold.Exp(x, c.optimum, randomVector(random, 1, math.Exp(-6*random.Float64())))
			loss := c.Loss(x)
			hair := 1e-9 * (loss - c.minLoss)
			c.scratch(t.Context()).judge(verdicts, []float64{x[0], x[0]}, []float64{loss - hair, loss + hair}, 2)
			if verdicts[0] != above || verdicts[1] != below {
				t.Fatalf("the verdicts on targets just below and above the loss are %+v", verdicts)
			}
		}
	}
}

// bruteForce hides that a problem is a centroid, so that each step evaluates the loss.
type bruteForce struct {
	Problem
	sampled
}

func TestStepsEqualBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, _ := drawCloud(t)
		method := Method{
			Sampling:   rapid.SampledFrom([]string{SamplingIID, SamplingShuffle, SamplingSequential}).Draw(t, "sampling"),
			Retraction: rapid.SampledFrom([]string{RetractionExp, RetractionSecondOrder}).Draw(t, "retraction"),
			Start:      rapid.SampledFrom([]string{StartIdentity, StartSample}).Draw(t, "start"),
			MaxSteps:   60,
		}
		// Longer steps are chaotic on spread data, where a last digit decides the path.
		config := Config{
			BatchSize: rapid.IntRange(1, 6).Draw(t, "batch"), Alpha: rapid.Float64Range(0.05, 0.15).Draw(t, "alpha"),
			Schedule: rapid.SampledFrom(Schedules()).Draw(t, "schedule"), Horizon: 50,
		}.WithDefaults(c.Len())
		targets, runs := []float64{1.03 * c.minLoss, 2.1 * c.minLoss, 1.3 * c.minLoss}, Runs{Seed: 1, Count: 9}
		got, _ := Experiment{Problem: c, Method: method}.RunTargets(t.Context(), config, runs, targets)
		for i, epsilon := range targets {
			checkQuorum(t, Experiment{c, method, epsilon}, Experiment{bruteForce{c, c}, method, epsilon}, config)
			for r, want := range run(t, Experiment{bruteForce{c, c}, method, epsilon}, config, runs) {
				// A run that diverges may overflow one quantity a step before another.
				if o := got[i][r]; (o.Status == Reached || want.Status == Reached) && (o.Status != want.Status || o.Steps != want.Steps) {
					t.Fatalf("target %d, run %d: %v at step %d, by brute force %v at %d", i, r, o.Status, o.Steps, want.Status, want.Steps)
				}
			}
		}
	})
}

// checkQuorum compares the step at which 7 runs of 9 are below the target with a count of every loss at every step.
func checkQuorum(t *rapid.T, e, brute Experiment, c Config) {
	const runs, quorum, steps = 9, 7, 20
	var below [steps + 1]int
	for r := range runs {
		_ = brute.Walk(t.Context(), c, 1, r, steps, func(k int, x []float64) bool {
			if brute.Problem.Loss(x) < e.Epsilon {
				below[k]++
			}
			return true
		})
	}
	want := slices.IndexFunc(below[:], func(n int) bool { return n >= quorum })
	for _, e := range []Experiment{e, brute} {
		reached, outcomes := 0, run(t, e, c, Runs{Seed: 1, Count: runs, Quorum: quorum, MaxSteps: steps})
		for _, o := range outcomes {
			if o.Status == Reached {
				reached++
			}
		}
		if want < 0 && reached > 0 || want >= 0 && (outcomes[0].Steps != want || reached != below[want]) {
			t.Fatalf("%T: %d runs reached the target at step %d, but the counts are %v", e.Problem, reached, outcomes[0].Steps, below)
		}
	}
}

func TestDivergenceIsSeenWhateverTheTarget(t *testing.T) {
	e := Experiment{Problem: cloud(t, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: 3}, 20, 2)} // a target below f*
	if o := run(t, e, Config{BatchSize: 1, Schedule: Constant, Alpha: 50}, Runs{Count: 1})[0]; o.Status != Diverged {
		t.Errorf("%v at step %d", o.Status, o.Steps)
	}
}

// Along the worst direction, which power iteration finds, the bound must hold and be of use.
func TestHessianBoundIsCloseOnLargeMatrices(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	c := cloud(t, random, geometry.SPD{Dim: 24}, 16, 4)
	p, v := newProbe(c, c.optimum), randomVector(random, c.size, 1)
	for range 200 {
		v = floats.AddScaledTo(v, p.hessianTimes(v), -2, v)
		floats.Scale(1/floats.Norm(v, 2), v)
	}
	b, largest := c.bounds(), floats.Dot(v, p.hessianTimes(v))/2
	b.hessian.measure(c.scratch(t.Context()))
	if bound := *b.hessian.largest.Load(); bound < largest || bound-1 > 2*(largest-1) || b.stretch-1 < 5*(bound-1) {
		t.Errorf("the largest eigenvalue is %g, its bound %g, and that by distance %g", largest, bound, b.stretch)
	}
}

func TestFewStepsNeedAPassOverTheData(t *testing.T) {
	c := cloud(t, rand.New(rand.NewPCG(1, 2)), geometry.SPD{Dim: 5}, 500, 2)
	const runs = 4000
	e := Experiment{Problem: c, Epsilon: 1.01 * c.minLoss}
	run(t, e, Config{BatchSize: 1, Schedule: Inverse, Alpha: 0.5, Power: 1}, Runs{Count: runs})
	if passes := c.bounds().taylor.begun.Load() / differencesAPass; passes == 0 || passes > runs/25 {
		t.Errorf("%d passes in %d runs", passes, runs)
	}
}
