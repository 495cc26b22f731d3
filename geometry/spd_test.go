package geometry

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/critbatch/critbatch/geometry/internal/kernel"
)

func gaussian(random *rand.Rand, rows, columns int) *mat.Dense {
	g := mat.NewDense(rows, columns, nil)
	g.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, g)
	return g
}

func wishart(random *rand.Rand, d int) *mat.SymDense {
	var a mat.SymDense
	a.SymOuterK(1/float64(4*d), gaussian(random, d, 4*d))
	return &a
}

func rotation(random *rand.Rand, d int) *mat.Dense {
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(gaussian(random, d, d))
	qr.QTo(&q)
	return &q
}

// congruence returns g a gᵀ.
func congruence(g, a mat.Matrix) *mat.SymDense {
	var product mat.Dense
	product.Product(g, a, g.T())
	d, _ := product.Dims()
	return mat.NewSymDense(d, product.RawMatrix().Data)
}

func mapped(f func(float64) float64, values []float64) *mat.DiagDense {
	out := mat.NewDiagDense(len(values), nil)
	for i, value := range values {
		out.SetDiag(i, f(value))
	}
	return out
}

// spectral is f(a) by gonum's eigendecomposition.
func spectral(f func(float64) float64, a mat.Symmetric) *mat.SymDense {
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(a, true)
	eigen.VectorsTo(&vectors)
	return congruence(&vectors, mapped(f, eigen.RawValues()))
}

func mustPoint(t rapid.TB, a mat.Symmetric) []float64 {
	p, err := SPD{a.SymmetricDim()}.Point(a)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func coordinates(v mat.Symmetric) []float64 {
	s := SPD{v.SymmetricDim()}
	out := make([]float64, s.Size())
	s.pack(out, v, math.Sqrt2)
	return out
}

func identityPoint(d int) []float64 {
	x := make([]float64, SPD{d}.Size())
	SPD{d}.Origin(x)
	return x
}

func onEveryKernel(t *testing.T, test func(t *testing.T, newBatch func(d int) Batch)) {
	t.Helper()
	for _, set := range kernel.Available() {
		t.Run(set.Name, func(t *testing.T) { test(t, func(d int) Batch { return newSPDBatch(set.NewBlock(d)) }) })
		if set != kernel.Portable {
			t.Run(set.Name+"-mixed", func(t *testing.T) { test(t, func(d int) Batch { return fastestSPDBatch(set, d) }) })
			t.Run(set.Name+"-rowwise", func(t *testing.T) { test(t, func(d int) Batch { return newSPDBatch(set.NewRowwiseBlock(d)) }) })
		}
	}
}

// awkwardSpectrum has repeated and nearly repeated eigenvalues.
func awkwardSpectrum(t *rapid.T, d int) []float64 {
	return rapid.SliceOfN(rapid.OneOf(rapid.SampledFrom([]float64{0, 1e-15, 1, 1 + 1e-9, -2}), rapid.Float64Range(-3, 3)), d, d).Draw(t, "logs")
}

func TestSPDAgainstGonum(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		rapid.Check(t, func(t *rapid.T) {
			d, count := rapid.IntRange(1, 12).Draw(t, "d"), rapid.IntRange(1, 19).Draw(t, "count")
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			x, logs := mustPoint(t, wishart(random, d)), awkwardSpectrum(t, d)
			l := SPD{d}.lower(x)
			var ys, vs, retracts, squares []float64
			var picks []int
			mean := make([]float64, len(x))
			for i := range count {
				v := mat.Symmetric(mapped(func(x float64) float64 { return x }, logs))
				if i%3 != 2 { // every third stays diagonal
					v = congruence(rotation(random, d), v)
				}
				ys = append(ys, mustPoint(t, congruence(l, spectral(math.Exp, v)))...)
				retracts = append(retracts, mustPoint(t, congruence(l, spectral(func(x float64) float64 { return 1 + x + x*x/2 }, v)))...)
				vs, squares, picks = append(vs, coordinates(v)...), append(squares, floats.Dot(logs, logs)), append(picks, i)
				floats.AddScaled(mean, 1/float64(count), coordinates(v))
			}

			batch, xs := newBatch(d), slices.Repeat(x, count)
			check := func(what string, want []float64, op func([]float64)) {
				got := make([]float64, len(want))
				if op(got); !floats.EqualApprox(got, want, 1e-11) {
					t.Fatalf("%s: got %v, want %v", what, got, want)
				}
			}
			check("Logs", vs, func(dst []float64) { batch.Logs(dst, x, ys) })
			check("MeanLogs", mean, func(dst []float64) { batch.MeanLogs(dst, x, ys, picks) })
			check("SquaredDistances", squares, func(dst []float64) { batch.SquaredDistances(dst, x, ys) })
			var chord float64
			for _, l := range logs {
				chord += 2*math.Cosh(l) - 2
			}
			check("SquaredChords", slices.Repeat([]float64{chord}, count), func(dst []float64) { batch.SquaredChords(dst, x, ys) })
			check("Exps", ys, func(dst []float64) { batch.Exps(dst, xs, vs) })
			check("Retracts", retracts, func(dst []float64) { batch.Retracts(dst, xs, vs) })
		})
	})
}

// The matrices are built from their logarithms, so the truth is known.
func TestLogIsAsAccurateAsGonum(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		random := rand.New(rand.NewPCG(1, 2))
		for _, d := range []int{2, 3, 5, 9, 22, 47} {
			for _, condition := range []float64{1.01, 10, 1e3, 1e6, 1e10, 1e13} {
				batch, got := newBatch(d), make([]float64, SPD{d}.Size())
				var ours, gonums float64
				for range 200/d + 1 {
					logs, q := floats.Span(make([]float64, d), -math.Log(condition)/2, math.Log(condition)/2), rotation(random, d)
					a, want := congruence(q, mapped(math.Exp, logs)), coordinates(congruence(q, mat.NewDiagDense(d, logs)))
					batch.Logs(got, identityPoint(d), mustPoint(t, a))
					ours += floats.Distance(got, want, 2)
					gonums += floats.Distance(coordinates(spectral(math.Log, a)), want, 2)
				}
				t.Logf("d %d, condition %g: %.2f times gonum's error", d, condition, ours/gonums)
				if !(ours <= 5*gonums) {
					t.Errorf("d %d, condition %g: error %g, gonum's %g", d, condition, ours, gonums)
				}
			}
		}
	})
}

// The sizes lie on both sides of whole vectors and tiles, and the counts leave few lanes busy, or many.
func TestLargeMatricesAgainstPortable(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for d, count := range map[int]int{15: 18, 16: 17, 17: 3, 31: 20, 34: 9, 49: 5, rowwiseDim + 1: 2} {
		var xs, ys []float64
		for range count {
			xs, ys = append(xs, mustPoint(t, wishart(random, d))...), append(ys, mustPoint(t, wishart(random, d))...)
		}
		picks := make([]int, 3*count)
		for i := range picks {
			picks[i] = random.IntN(count)
		}
		everything := func(batch Batch) []float64 {
			like := func() []float64 { return make([]float64, len(xs)) }
			vs, logs, exps, retracts, transports, squares := like(), like(), like(), like(), like(), make([]float64, 2*count)
			batch.Exps(exps, xs, slices.Repeat([]float64{math.NaN()}, len(xs))) // must leave no trace in the scratch space
			batch.Logs(logs, xs, exps)
			batch.Transports(transports, xs, exps, exps)

			batch.MeanLogs(vs, xs, ys, picks)
			batch.Logs(logs, xs, ys)
			batch.SquaredDistances(squares, xs, ys)
			batch.SquaredChords(squares[count:], xs, ys)
			batch.Exps(exps, xs, vs)
			batch.Retracts(retracts, xs, vs)
			batch.Transports(transports, xs, ys, vs)
			ends, carried := slices.Clone(xs), slices.Clone(logs)
			batch.ExpsCarrying(ends, vs, carried)
			return slices.Concat(vs, logs, squares, exps, retracts, transports, ends, carried)
		}
		want := everything(newSPDBatch(kernel.Portable.NewBlock(d)))
		for _, set := range kernel.Available()[:len(kernel.Available())-1] {
			if !floats.EqualApprox(everything(fastestSPDBatch(set, d)), want, 1e-12) {
				t.Errorf("%s differs at d = %d", set.Name, d)
			}
		}
	}
}

func TestLogAndExpAtExtremeScales(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		for _, diagonal := range [][]float64{{1e-200, 2e-200, 3e-200}, {1e200, 2e200, 3e200}, {1e-26, 1, 1e-10}} {
			a := mat.NewDiagDense(3, diagonal)
			batch, y, got := newBatch(3), mustPoint(t, a), make([]float64, 6)
			batch.Logs(got, identityPoint(3), y)
			if want := coordinates(mapped(math.Log, diagonal)); !floats.EqualApprox(got, want, 1e-14) {
				t.Errorf("log of %v = %v, want %v", diagonal, got, want)
			}
			batch.Exps(got, identityPoint(3), got)
			if off := (SPD{3}).Distance(got, y); !(off < 1e-11) {
				t.Errorf("exp of the log of %v is %g away", diagonal, off)
			}
		}
	})
}

// As channels' units grow apart, the eigenvalues tend to the pivots of Cholesky's method
// taken from the largest channel down, in whatever order the matrix has them.
func TestLogOfChannelsInVeryDifferentUnits(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		rapid.Check(t, func(t *rapid.T) {
			d := rapid.IntRange(2, 6).Draw(t, "d")
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			a, units, want := wishart(random, d), mat.NewDense(d, d, nil), 0.0
			factor := SPD{d}.lower(mustPoint(t, a))
			for i, position := range random.Perm(d) {
				unit := math.Pow(1e-9, float64(i))
				units.Set(position, i, unit)
				want += math.Pow(2*math.Log(unit*factor.At(i, i)), 2)
			}
			var got [1]float64
			newBatch(d).SquaredDistances(got[:], identityPoint(d), mustPoint(t, congruence(units, a)))
			if !(math.Abs(got[0]/want-1) < 1e-13) {
				t.Fatalf("squared distance from I: %.15g, want %.15g", got[0], want)
			}
		})
	})
}

// polarTransport is the transport from its definition: between the two frames,
// (Y X⁻¹)^½ is the orthogonal polar factor of Ly⁻¹ Lx.
func polarTransport(s SPD, x, y, v []float64) []float64 {
	var svd mat.SVD
	var left, right, rotation mat.Dense
	relative := s.lower(x)
	blas64.Trsm(blas.Left, blas.NoTrans, 1, mat.NewTriDense(s.Dim, mat.Lower, s.lower(y).RawMatrix().Data).RawTriangular(), relative.RawMatrix())
	svd.Factorize(relative, mat.SVDThin)
	svd.UTo(&left)
	svd.VTo(&right)
	rotation.Mul(&left, right.T())
	return coordinates(congruence(&rotation, s.tangent(v)))
}

// withCondition returns the logarithm of a matrix with that condition number, in a random basis.
func withCondition(random *rand.Rand, d int, condition float64) *mat.SymDense {
	logs := make([]float64, d)
	for i := range logs[1:] {
		logs[i] = math.Log(condition) * math.Pow(random.Float64(), float64(i))
	}
	return congruence(rotation(random, d), mat.NewDiagDense(d, logs))
}

func TestTransportAgainstThePolarFactor(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		random := rand.New(rand.NewPCG(1, 2))
		// Rounding a point moves it by 1e-16 times the square root of its condition number.
		conditions, tolerances := [2]float64{1e4, 1e10}, [2]float64{1e-12, 5e-11}
		for _, d := range []int{1, 2, 3, 5, 9, 22} {
			s, batch := SPD{d}, newBatch(d)
			var xs, vs, ws []float64
			for i := range 19 { // the steps' condition numbers go from 1 to 1e6
				xs = append(xs, mustPoint(t, spectral(math.Exp, withCondition(random, d, conditions[i%2])))...)
				vs = append(vs, coordinates(withCondition(random, d, math.Pow(10, float64(i)/3)))...)
				w := coordinates(wishart(random, d))
				ws = append(ws, floats.ScaleTo(w, 1/floats.Norm(w, 2), w)...)
			}
			ys, carried, transported := slices.Clone(xs), slices.Clone(ws), slices.Clone(ws)
			batch.ExpsCarrying(ys, vs, carried)
			batch.Transports(transported, xs, ys, transported)
			for i := range 19 {
				want := polarTransport(s, nth(xs, s.Size(), i), nth(ys, s.Size(), i), nth(ws, s.Size(), i))
				if off := floats.Distance(nth(carried, s.Size(), i), want, 2); !(off < tolerances[i%2]) {
					t.Errorf("d %d, step %d: ExpsCarrying is off by %g", d, i, off)
				}
				if off := floats.Distance(nth(transported, s.Size(), i), want, 2); !(off < tolerances[i%2]) {
					t.Errorf("d %d, step %d: Transports is off by %g", d, i, off)
				}
			}
		}
	})
}

// A logarithm that is taken once for all its repeats must count as often as it was drawn,
// whichever runs share the block.
func TestMeanLogsWithRepeats(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		rapid.Check(t, func(t *rapid.T) {
			s, random := SPD{rapid.SampledFrom([]int{2, 4, 17}).Draw(t, "d")}, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			n, runs, share := rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(1, 19).Draw(t, "runs"), rapid.IntRange(1, 70).Draw(t, "share")
			var data, want []float64
			var picks []int
			for range n {
				data = append(data, mustPoint(t, wishart(random, s.Dim))...)
			}
			batch, x, logs := newBatch(s.Dim), mustPoint(t, wishart(random, s.Dim)), make([]float64, len(data))
			batch.Logs(logs, x, data)
			for range runs {
				mean := make([]float64, s.Size())
				for range share {
					picks = append(picks, random.IntN(n))
					floats.AddScaled(mean, 1/float64(share), nth(logs, s.Size(), picks[len(picks)-1]))
				}
				want = append(want, mean...)
			}
			got := make([]float64, len(want))
			if batch.MeanLogs(got, slices.Repeat(x, runs), data, picks); !floats.EqualApprox(got, want, 1e-13) {
				t.Fatalf("got %v, want %v", got, want)
			}
		})
	})
}

func TestABrokenLaneSparesTheOthers(t *testing.T) {
	onEveryKernel(t, func(t *testing.T, newBatch func(int) Batch) {
		for _, broken := range []float64{math.NaN(), math.Inf(1), 1e200} {
			batch, x, got := newBatch(2), identityPoint(2), make([]float64, 6)
			batch.Exps(got, slices.Repeat(x, 2), []float64{broken, 1, 1, 2, 0, 0})
			if !floats.HasNaN(got[:3]) || !floats.EqualApprox(got[3:], []float64{math.E, 0, 1}, 1e-15) {
				t.Errorf("Exps beside %g = %v", broken, got)
			}
			xs, moved := slices.Repeat(x, 2), []float64{1, 2, 3, 1, 2, 3}
			batch.Transports(moved, got, xs, moved)
			if !floats.HasNaN(moved[:3]) || !floats.EqualApprox(moved[3:], []float64{1, 2, 3}, 1e-14) {
				t.Errorf("Transports beside %g = %v", broken, moved)
			}
			moved = []float64{broken, 1, 1, 2, 0, 0}
			batch.ExpsCarrying(xs, moved, moved)
			if !floats.HasNaN(xs[:3]) || !floats.EqualApprox(slices.Concat(xs[3:], moved[3:]), []float64{math.E, 0, 1, 2, 0, 0}, 1e-15) {
				t.Errorf("ExpsCarrying beside %g = %v, %v", broken, xs, moved)
			}
			batch.Logs(got, x, got)
			if !floats.HasNaN(got[:3]) || !floats.EqualApprox(got[3:], []float64{2, 0, 0}, 1e-14) {
				t.Errorf("Logs beside %g = %v", broken, got)
			}
		}
	})
}

func TestPointRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, entries := range [][]float64{{1, 2, 2, 1}, {0, 0, 0, 1}, {1, 1, 1, 1}, {math.NaN(), 0, 0, 1}, {1, 0, 0, math.Inf(1)}} {
		if _, err := (SPD{2}).Point(mat.NewSymDense(2, entries)); !errors.Is(err, ErrNotPositiveDefinite) {
			t.Errorf("Point(%v): %v", entries, err)
		}
	}
}

// BenchmarkGradient times one sample's share of a large batch on each kernel, and
// gives its ratio to gonum's eigendecomposition alone, timed in the same run.
func BenchmarkGradient(b *testing.B) {
	for _, d := range []int{2, 3, 5, 8, 11, 16, 22, 32, 64, 128} {
		random := rand.New(rand.NewPCG(1, 2))
		var matrices []*mat.SymDense
		var data []float64
		var picks []int
		for i := range max(4096/d/d, 1) * 16 {
			matrices = append(matrices, wishart(random, d))
			data, picks = append(data, mustPoint(b, matrices[i])...), append(picks, i)
		}
		perSample := func(b *testing.B) float64 { return float64(b.Elapsed()) / float64(b.N*len(picks)) }
		var gonum float64
		b.Run(fmt.Sprintf("d=%d/gonum", d), func(b *testing.B) {
			var eigen mat.EigenSym
			for b.Loop() {
				for _, a := range matrices {
					eigen.Factorize(a, true)
				}
			}
			gonum = perSample(b)
			b.ReportMetric(gonum, "ns/op")
		})
		for _, set := range kernel.Available() {
			b.Run(fmt.Sprintf("d=%d/%s", d, set.Name), func(b *testing.B) {
				batch, x := newSPDBatch(set.NewBlock(d)), mustPoint(b, wishart(random, d))
				dst := make([]float64, len(x))
				for b.Loop() {
					batch.MeanLogs(dst, x, data, picks)
				}
				b.ReportMetric(perSample(b), "ns/op")
				b.ReportMetric(gonum/perSample(b), "x-gonum")
			})
		}
	}
}
