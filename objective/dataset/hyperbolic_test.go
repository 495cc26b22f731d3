package dataset_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/objective/dataset"
)

var (
	halfSpace   = dataset.Options{Manifold: dataset.HalfSpace}
	hyperboloid = dataset.Options{Manifold: dataset.Hyperboloid}
)

func TestCentroidsInOtherModels(t *testing.T) {
	for _, c := range []struct {
		options      dataset.Options
		points, want []float64
	}{
		{halfSpace, []float64{0, 1, 0, math.E * math.E}, []float64{0, math.E}},
		{hyperboloid, []float64{1, 0, math.Cosh(2), math.Sinh(2)}, []float64{math.Cosh(1), math.Sinh(1)}},
	} {
		set := expect(t, npyOf(c.points, 2, 2), c.options, c.points)
		problem := solve(set)
		if got := set.Entries(problem.Optimum())[0]; !closeTo(got, c.want, 1e-13) || math.Abs(problem.MinLoss()-1) > 1e-13 {
			t.Errorf("%s: centroid %v and f* %g", set.Kind, got, problem.MinLoss())
		}
		expect(t, must(set.MarshalBinary()), defaults, c.points)
		expectRefusal(t, npyOf(c.points, 2, 2), defaults, "--manifold "+set.Kind)
		expectRefusal(t, npyOf(c.points, 2, 2), dataset.Options{Manifold: dataset.Poincare, DropInvalid: true}, "--manifold "+set.Kind)
		if builtin := must(dataset.Load(t.Context(), "", c.options, nil)); !closeTo(builtin.Points, must(dataset.Load(t.Context(), "", ball, nil)).Points, 1e-12) {
			t.Errorf("%s has a built-in set of its own", set.Kind)
		}
	}
}

// Each model has its own formula for the distance.
func TestConversionsKeepDistances(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for d := 1; d < 30; d++ {
		x, y := make([]float64, d+1), make([]float64, d+1)
		for i := range x {
			x[i], y[i] = random.NormFloat64(), random.NormFloat64()
		}
		check := func(o dataset.Options, cosh float64) {
			set := must(read(npyOf(slices.Concat(x, y), 2, d+1), o))
			if got := set.Manifold().Distance(set.Points[:set.Dim], set.Points[set.Dim:]); math.Abs(got-math.Acosh(cosh)) > 1e-9 || !closeTo(entries(set), slices.Concat(x, y), 1e-12) {
				t.Errorf("%s of dimension %d: distance %g, want %g", set.Kind, set.Dim, got, math.Acosh(cosh))
			}
		}
		x[d], y[d] = math.Exp(x[d]), math.Exp(y[d])
		check(halfSpace, 1+math.Pow(floats.Distance(x, y, 2), 2)/(2*x[d]*y[d]))
		x[0], y[0] = math.Hypot(1, floats.Norm(x[1:], 2)), math.Hypot(1, floats.Norm(y[1:], 2))
		check(hyperboloid, x[0]*y[0]-floats.Dot(x[1:], y[1:]))
	}
}

func TestPointsOffTheirModel(t *testing.T) {
	expectRefusal(t, []byte("0,1\n3,2\n1,-2"), halfSpace, "point 2", "height -2")
	expectRefusal(t, []byte("0,1\n0,2\n0,1e-14"), halfSpace, "point 2", "too far")
	expectRefusal(t, []byte("3,2,2\n1,0,0\n-3,2,2"), hyperboloid, "point 2", "off the hyperboloid")
	expectRefusal(t, []byte("3,2,2\n1,0,0\nInf,2,2"), hyperboloid, "point 2", "Inf")
	expectRefusal(t, []byte("3,2,2\n9,4,8"), defaults, "--manifold hyperboloid") // valid triangles too
	expectRefusal(t, []byte("3,2,2\n9,4,8"), halfSpace, "--manifold hyperboloid")
	for _, o := range []dataset.Options{hyperboloid, halfSpace} {
		expectRefusal(t, []byte("2,2,3\n4,8,9"), o, "move the last column to the front")
	}
	expectRefusal(t, []byte("1,0.5,1.5\n2,-0.5,2.5\n3,0.25,0.5"), halfSpace, "column 1", "ids")
}

func TestKeysAndClassesAreNoCoordinates(t *testing.T) {
	points := []float64{0.1, 0.25, 0.5, -0.3, -0.2, 0.6}
	for _, key := range []string{"dog", "#dog", "%", "17", "polar bear", "route 66", `"`, "a,b", "NaN", "total", "\u00a0"} {
		file := []byte("3 2\n" + key + " 0.1 0.25\n" + key + " 0.5 -0.3 \r\n" + key + " -0.2 0.6\n")
		expect(t, file, ball, points)
		expectRefusal(t, file, defaults, "word2vec", "--manifold poincare")
		expectRefusal(t, append([]byte("4"), file[1:]...), ball, "has 3 vectors", "announces 4")
	}
	const rows = "0.1,0.25,0\n0.5,-0.3,2\n-0.2,0.6,0\n"
	drop := dataset.Options{Manifold: dataset.Poincare, DropInvalid: true}
	expect(t, []byte("x,y,cluster\n"+rows), drop, points)
	expectRefusal(t, []byte("x,y,community\n"+rows), drop, `column "community"`)
	expectRefusal(t, []byte(rows), drop, "column 3", "classes")
}
