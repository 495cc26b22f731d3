package dataset_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

func stackOf(values []float64, d int) []byte { return npyOf(values, len(values)/(d*d), d, d) }

// centroidOf returns the centroid, row by row, and f*.
func centroidOf(values []float64, d int) ([]float64, float64) {
	set := must(read(stackOf(values, d), defaults))
	problem := solve(set)
	return slices.Concat(set.Entries(problem.Optimum())...), problem.MinLoss()
}

// congruent returns G A G' for each matrix A, made exactly symmetric.
func congruent(g mat.Matrix, values []float64) []float64 {
	d, _ := g.Dims()
	var out []float64
	for a := range slices.Chunk(values, d*d) {
		var product, sum mat.Dense
		product.Product(g, mat.NewDense(d, d, a), g.T())
		sum.Add(&product, product.T())
		out = append(out, times(0.5, sum.RawMatrix().Data)...)
	}
	return out
}

func TestClosedFormCentroids(t *testing.T) {
	for name, c := range map[string]struct {
		d            int
		values, want []float64
		least        float64
	}{
		"commuting":       {2, []float64{math.E * math.E, 0, 0, 1, 1, 0, 0, 1}, []float64{math.E, 0, 0, 1}, 1},
		"1 x 1":           {1, []float64{1, 100}, []float64{10}, math.Ln10 * math.Ln10},
		"single":          {2, []float64{2, 1, 1, 3}, []float64{2, 1, 1, 3}, 0},
		"ten copies of I": {2, slices.Repeat([]float64{1, 0, 0, 1}, 10), []float64{1, 0, 0, 1}, 0},
	} {
		got, least := centroidOf(c.values, c.d)
		if !closeTo(got, c.want, 1e-13) || !closeTo([]float64{least}, []float64{c.least}, 1e-13) {
			t.Errorf("%s: centroid %v and f* %g, want %v and %g", name, got, least, c.want, c.least)
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.IntRange(1, 6).Draw(t, "d")
		values := covariances(rapid.Uint64().Draw(t, "seed"), 9, d, nil)
		centroid, least := centroidOf(values, d)
		units := rapid.SliceOfN(rapid.SampledFrom([]float64{1, 1e-13, 1e-6, 1e9}), d, d).Draw(t, "units")
		for _, scales := range [][]float64{units, slices.Repeat([]float64{1e-13}, d), slices.Repeat([]float64{1e-100}, d), slices.Repeat([]float64{1e100}, d)} {
			got, gotLeast := centroidOf(congruent(mat.NewDiagDense(d, scales), values), d)
			inverse := floats.DivTo(make([]float64, d), slices.Repeat([]float64{1}, d), scales)
			if got = congruent(mat.NewDiagDense(d, inverse), got); math.Abs(gotLeast-least) > 1e-12*least || !closeTo(got, centroid, 1e-11) {
				t.Fatalf("channels times %v: f* %g and centroid %v, want %g and %v", scales, gotLeast, got, least, centroid)
			}
		}
	})
}

func TestCongruenceKeepsTheLeastLoss(t *testing.T) {
	const condition = 1e10
	rapid.Check(t, func(t *rapid.T) {
		d, seed := rapid.IntRange(2, 8).Draw(t, "d"), rapid.Uint64().Draw(t, "seed")
		values := covariances(seed, 12, d, nil)
		var qr mat.QR
		var rotation, g mat.Dense
		qr.Factorize(mat.NewDense(d, d, covariances(seed+1, 1, d, nil)))
		qr.QTo(&rotation)
		g.Mul(&rotation, mat.NewDiagDense(d, floats.LogSpan(make([]float64, d), 1, math.Sqrt(condition))))

		_, want := centroidOf(values, d)
		_, got := centroidOf(congruent(&g, values), d)
		// Rounding moves a matrix by about its condition number times epsilon, and
		// the root of f* by no more than the matrices move.
		if math.Abs(math.Sqrt(got)-math.Sqrt(want)) > condition*0x1p-52 {
			t.Fatalf("f* = %.12g, want %.12g", got, want)
		}
	})
}

func TestWidelySpreadMatrices(t *testing.T) {
	var values []float64
	for _, degrees := range []float64{0, 45, 100} {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		values = append(values, congruent(mat.NewDense(2, 2, []float64{cos, -sin, sin, cos}), []float64{1e4, 0, 0, 1})...)
	}
	problem := solve(must(read(stackOf(values, 2), defaults)))
	// The centroid's determinant is the geometric mean of the data's.
	factor := problem.Optimum()
	if rootDet := factor[0] * factor[2]; problem.GradientNorm() > 1e-10 || math.Abs(rootDet-100) > 1e-8 {
		t.Errorf("gradient norm %g, root of the determinant %g", problem.GradientNorm(), rootDet)
	}
}

func TestHugeStepDiverges(t *testing.T) {
	problem := solve(must(read(stackOf(wishart(50, 3), 3), defaults)))
	experiment := objective.Experiment{Problem: problem, Epsilon: 1.01 * problem.MinLoss()}
	outcome := must(experiment.Run(t.Context(), objective.Config{BatchSize: 4, Schedule: objective.Constant, Alpha: 50}, objective.Runs{Count: 1}))
	if outcome[0].Status != objective.Diverged {
		t.Errorf("status is %v", outcome[0].Status)
	}
}

func TestAsymmetry(t *testing.T) {
	skewed := times(1e-13, []float64{1, 5, 0, 1})
	words := []string{"not symmetric", "entry (0, 1) is 5e-13", "entry (1, 0) is 0"}
	expectRefusal(t, npyOf(skewed, 2, 2), defaults, words...)
	expectRefusal(t, npyTyped("<f8", true, transposed(skewed, 2), 1, 2, 2), defaults, words...)
	expectRefusal(t, stackOf(append(wishart(3, 2), skewed...), 2), defaults, append(words, "matrix 3")...)
	expectRefusal(t, []byte("4,1,2\n1.1,3,1\n2,1,5"), defaults, "not symmetric")
	expectRefusal(t, []byte(".4,.1,.2\n.15,.3,.1\n.2,.1,.5"), defaults, "not symmetric")

	rounded := convert[float32](wishart(5, 3))
	rounded[1] = math.Nextafter32(rounded[3], 1e9)
	set := must(read(npyTyped("<f4", false, rounded, 5, 3, 3), defaults))
	if first := entries(set); first[1] != first[3] || !closeTo(first, wishart(5, 3), 2e-7) {
		t.Errorf("read %v", first[:9])
	}

	// The same asymmetry is rounding in float32, and a fault in float64.
	slight := []float64{1, 0.5, 0.500005, 1}
	must(read(npyTyped("<f4", false, convert[float32](slight), 2, 2), defaults))
	expectRefusal(t, npyOf(slight, 2, 2), defaults, "not symmetric")
}

func TestSingularMatrices(t *testing.T) {
	const n, d = 200, 8
	values := covariances(1, n, d, func(sample []float64) { floats.AddConst(-floats.Sum(sample)/d, sample) })
	for name, file := range map[string][]byte{
		"float64":  stackOf(values, d),
		"tiny":     stackOf(times(1e-26, values), d),
		"float32":  npyTyped("<f4", false, convert[float32](values), n, d, d),
		"widened":  stackOf(widened(values), d),
		"single":   matlab.file(matlab.array("c", 7, []int32{d, d, n}, matlab.element(7, convert[float32](values)))),
		"6 digits": textOf(values, d*d, "%.6g", ","),
	} {
		t.Run(name, func(t *testing.T) {
			expectRefusal(t, file, defaults, "matrix 0", "singular to the precision stored", "rank 7 of 8", "200 of 200", "--shrink")
			expectRefusal(t, file, dataset.Options{DropInvalid: true}, "200 of 200")
			checkWords(t, notes(must(read(file, dataset.Options{Shrink: 0.01}))), "shrank", "0.01")
		})
	}
}

func widened(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = float64(float32(v))
	}
	return out
}

func TestRoundingIsNotCalledIndefinite(t *testing.T) {
	expectRefusal(t, npyOf([]float64{1, 1 + 1e-8, 1 + 1e-8, 1}, 2, 2), defaults, "rank 1 of 2", "--shrink")
	expectRefusal(t, npyOf([]float64{1, 1 + 1e-4, 1 + 1e-4, 1}, 2, 2), defaults, "negative eigenvalue")
}

func TestWholeNumbersAreNotTakenForFloat32(t *testing.T) {
	values := []float64{1e7, 1e7 - 1, 1e7 - 1, 1e7}
	expect(t, npyOf(values, 2, 2), defaults, values)
}

// The shortcuts must give the verdict of the eigenvalues, on either side of the limit.
func TestNearlySingularMatrices(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.IntRange(2, 30).Draw(t, "d")
		smallest := math.Pow(10, rapid.Float64Range(-17, -1).Draw(t, "exponent"))
		// Equal correlations r have the eigenvalues 1 + (d-1) r and, d-1 times, 1 - r.
		r := rapid.SampledFrom([]float64{1 - smallest, (smallest - 1) / float64(d-1)}).Draw(t, "r")
		values := slices.Repeat([]float64{r}, d*d)
		for i := range d {
			values[i*d+i] = 1
		}
		margin := smallest / max(1-r, 1+float64(d-1)*r) / (4 * math.Sqrt(float64(d)) * 0x1p-52)
		if _, err := read(stackOf(values, d), defaults); margin > 2 && err != nil || margin < 0.5 && err == nil {
			t.Fatalf("at %g times the limit: %v", margin, err)
		}
	})
}

func TestShrink(t *testing.T) {
	expect(t, npyOf([]float64{4, 2, 2, 1}, 2, 2), dataset.Options{Shrink: 0.2}, []float64{3.7, 1.6, 1.6, 1.3})
}

func TestBrokenMatrices(t *testing.T) {
	good := wishart(10000, 2) // more than one goroutine's share
	for cause, broken := range map[string][]float64{
		"NaN at entry (0, 1)":   {1, math.NaN(), 0, 1},
		"+Inf at entry (1, 1)":  {1, 0, 0, math.Inf(1)},
		"-Inf at entry (1, 0)":  {1, 0, math.Inf(-1), 1},
		"all zeros":             {0, 0, 0, 0},
		"not positive definite": {1, 2, 2, 1},
		"negative eigenvalue":   {-1, 0, 0, -1},
		"1 on the diagonal":     {0, 0.3, math.Nextafter(0.3, 1), 0},
		"rank 1 of 2":           {1, 0, 0, 0},
	} {
		t.Run(cause, func(t *testing.T) {
			file := stackOf(slices.Concat(good[:12], broken, good[12:], broken), 2)
			expectRefusal(t, file, defaults, "matrix 3 ", cause, "2 of 10002 (index 3, 10001)", "--drop-invalid")
			checkWords(t, notes(expect(t, file, dataset.Options{DropInvalid: true}, good)), "dropped 2 of 10002", "index 3, 10001")
		})
	}
}

func TestComplexMatrices(t *testing.T) {
	hermitian := []complex128{2, 1i, -1i, 2}
	inMat := matlab.array("h", 6|0x800, []int32{2, 2, 2}, matlab.element(9, wishart(2, 2)), matlab.element(9, make([]float64, 8)))
	for _, file := range [][]byte{
		npyTyped("<c16", false, hermitian, 1, 2, 2),
		matlab.file(matlab.double("start", wishart(1, 2), 2, 2), inMat),
		[]byte("2,0+1i\n0-1i,2"),
		[]byte(" (2+0j) (0+1j)\n (0-1j) (2+0j)"),
	} {
		expectRefusal(t, file, dataset.Options{DropInvalid: true}, "complex")
	}
}

func TestPointsOfTheBall(t *testing.T) {
	points := []float64{0, 0, 1 - 1e-6, 0, -0.5, 0.25}
	expect(t, npyOf(points, 3, 2), ball, points)
	expect(t, matlab.file(matlab.double("labels", []float64{0, 0, 0}, 3, 1), matlab.double("x", transposed(points, 3), 3, 2)), ball, points)
	expect(t, npyOf(transposed(points, 3), 2, 3), dataset.Options{Manifold: dataset.Poincare, Layout: "columns"}, points)
	expect(t, []byte("3 2\ncat 0 0\nmean 0.999999 0\nemu -0.5 0.25"), ball, points)
	expect(t, []byte("7,0,0\n8,0.999999,0\n9,-0.5,0.25"), ball, points)

	expectRefusal(t, []byte("0,0\n1,0"), ball, "point 1", "norm 1,", "boundary")
	outside := npyOf(append(points, 3, 4, math.NaN(), 0), 5, 2)
	expectRefusal(t, outside, ball, "point 3", "norm 5", "index 3, 4")
	expect(t, outside, dataset.Options{Manifold: dataset.Poincare, DropInvalid: true}, points)
	expectRefusal(t, stackOf(wishart(3, 2), 2), ball, "N x d")
}
