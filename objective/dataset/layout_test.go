package dataset_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/critbatch/critbatch/objective/dataset"
)

// pick returns the entries (i, j) of each matrix that keep chooses.
func pick(values []float64, d int, keep func(i, j int) bool) []float64 {
	var kept []float64
	for k, v := range values {
		if keep(k/d%d, k%d) {
			kept = append(kept, v)
		}
	}
	return kept
}

func upper(i, j int) bool { return i <= j }

// numbered puts a column of ids before a table.
func numbered(values []float64, width int) []float64 {
	var table []float64
	for i := range len(values) / width {
		table = append(append(table, float64(i+1)), values[i*width:][:width]...)
	}
	return table
}

func TestLayoutsAreInferred(t *testing.T) {
	for _, size := range [][2]int{{7, 2}, {3, 2}, {6, 3}, {9, 3}, {12, 6}, {1, 3}, {2, 8}} {
		for _, scale := range []float64{1, 1e-8} {
			n, d := size[0], size[1]
			values := times(scale, wishart(n, d))
			for name, c := range map[string]struct {
				table []float64
				width int
			}{
				"full":   {values, d * d},
				"blocks": {values, d},
				"upper":  {pick(values, d, upper), d * (d + 1) / 2},
				"lower":  {pick(values, d, func(i, j int) bool { return i >= j }), d * (d + 1) / 2},
			} {
				t.Run(fmt.Sprint(name, size, scale), func(t *testing.T) {
					rows := len(c.table) / c.width
					expect(t, npyOf(c.table, rows, c.width), defaults, values)
					expect(t, npyTyped("<f8", true, transposed(c.table, rows), rows, c.width), defaults, values)
					expect(t, textOf(numbered(c.table, c.width), c.width+1, "%v", ","), defaults, values)
					expect(t, textOf(c.table, c.width, "%v", " "), dataset.Options{Layout: name}, values)
				})
			}
		}
	}
}

func TestCorrelationsAreInferred(t *testing.T) {
	const n, d = 5, 28 // 378 numbers are also a triangle of 27
	scatter := wishart(n, d)
	values := make([]float64, len(scatter))
	for k, v := range scatter {
		matrix, i, j := scatter[k-k%(d*d):], k/d%d, k%d
		values[k] = v / math.Sqrt(matrix[i*d+i]*matrix[j*d+j])
	}
	for name, keep := range map[string]func(i, j int) bool{
		"strict-upper": func(i, j int) bool { return i < j },
		"strict-lower": func(i, j int) bool { return i > j },
	} {
		set := expect(t, textOf(numbered(pick(values, d, keep), 378), 379, "%v", ","), defaults, values)
		checkWords(t, notes(set), "28 x 28", name, "id column")
	}
}

func TestVectorIsNotReadAsPairsOfChannels(t *testing.T) {
	correlations := []float64{1, .5, -.6, .4, .5, 1, -.3, .2, -.6, -.3, 1, -.7, .4, .2, -.7, 1}
	triangle := pick(correlations, 4, func(i, j int) bool { return i < j })
	expect(t, npyOf(correlations, 16), defaults, correlations)
	expect(t, textOf(triangle, 1, "%v", ""), dataset.Options{Layout: "strict-upper"}, correlations)
	expectRefusal(t, npyOf(triangle[:5], 5), defaults, "1 x 1", "not positive definite")
}

func TestAmbiguityIsNotGuessed(t *testing.T) {
	rows := []byte("0.5,0.1,0.4\n0.3,0.2,0.6")
	expectRefusal(t, rows, defaults, "2 x 2 (--layout upper", "3 x 3 (--layout strict-upper", "choose with --layout")
	expect(t, rows, dataset.Options{Layout: "upper"}, []float64{.5, .1, .1, .4, .3, .2, .2, .6})
	expect(t, rows, dataset.Options{Layout: "strict-upper"}, []float64{1, .5, .1, .5, 1, .4, .1, .4, 1, 1, .3, .2, .3, 1, .6, .2, .6, 1})
	expectRefusal(t, rows, dataset.Options{Layout: "full"}, "2 x 3", "does not fit --layout full")

	cube := []float64{4, 2, 2, 2, 2, 2, 2, 4} // valid along either axis but for its rank
	expectRefusal(t, npyOf(cube, 2, 2, 2), defaults, "--layout first", "--layout last")
	expect(t, npyOf(wishart(3, 3), 3, 3, 3), defaults, wishart(3, 3))
	expect(t, npyOf(transposed(wishart(3, 3), 3), 3, 3, 3), defaults, wishart(3, 3))
}

// Six numbers below 1 are nearly always a valid 4 x 4 correlation matrix too.
func TestBrokenTensorsAreNotReadAsCorrelations(t *testing.T) {
	rows := append(pick(wishart(20, 3), 3, upper), 1, 5, 0, 1, 0, 1)
	expectRefusal(t, textOf(times(1e-4, rows), 6, "%v", ","), defaults, "matrix 20 (line 21)", "not positive definite")
	expectRefusal(t, textOf(times(5e-3, rows), 6, "%v", ","), defaults, "--layout upper", "--layout strict-upper")
}

// tensorOrders say which entries of a 3 x 3 matrix each layout stores.
var tensorOrders = map[string][]int{
	"upper": {0, 1, 2, 4, 5, 8}, "lower": {0, 3, 4, 6, 7, 8},
	"diagonal-first": {0, 4, 8, 1, 2, 5}, "vtk": {0, 4, 8, 1, 5, 2}, "voigt": {0, 4, 8, 5, 2, 1},
}

// elongate makes tensors so anisotropic that only their own order is valid.
func elongate(sample []float64) { sample[2] -= 5 * sample[0] }

func inOrder(tensors []float64, order []int) []float64 {
	var rows []float64
	for tensor := range slices.Chunk(tensors, 9) {
		for _, k := range order {
			rows = append(rows, tensor[k])
		}
	}
	return rows
}

func TestTensorVolumes(t *testing.T) {
	tensors := times(1e-6, covariances(1, 72, 3, elongate))
	for name, order := range tensorOrders {
		rows := inOrder(tensors, order)
		for _, file := range [][]byte{
			npyOf(rows, 72, 6), npyOf(rows, 3, 4, 6, 6), npyOf(rows, 6, 6, 2, 1, 6),
			npyTyped("<f8", true, transposed(rows, 72), 3, 3, 8, 6),
			textOf(numbered(rows, 6), 7, "%v", ","),
		} {
			checkWords(t, notes(expect(t, file, defaults, tensors)), "--layout "+name)
		}
	}
	expect(t, npyOf(wishart(4, 6), 2, 2, 6, 6), defaults, wishart(4, 6))
}

// Evenly spaced voxels of a masked volume can all lie in its background.
func TestLayoutIsInferredInsideAMask(t *testing.T) {
	const slabs = 64
	tensors := times(1e-6, covariances(1, slabs, 3, elongate))
	for _, order := range tensorOrders {
		var volume []float64
		for voxel := range slices.Chunk(inOrder(tensors, order), 6) {
			volume = slices.Concat(volume, make([]float64, 12), voxel, make([]float64, 6))
		}
		expect(t, npyOf(volume, 4*slabs, 6), dataset.Options{DropInvalid: true}, tensors)
	}
}

func TestOrderAfterTheDiagonalIsNotGuessed(t *testing.T) {
	for _, name := range []string{"diagonal-first", "vtk", "voigt"} {
		file := npyOf(inOrder(tensors, tensorOrders[name]), 2, 6)
		expectRefusal(t, file, defaults, "--layout diagonal-first", "--layout vtk", "--layout voigt")
		expect(t, file, dataset.Options{Layout: name}, tensors)
	}
}

func TestNilearnVectors(t *testing.T) {
	vectors := func(values []float64) []byte {
		scaled := slices.Clone(values)
		for k := range scaled {
			if k%9%4 == 0 {
				scaled[k] /= math.Sqrt2
			}
		}
		return npyOf(inOrder(scaled, tensorOrders["lower"]), len(values)/9, 6)
	}
	// The second is not positive definite as it is stored.
	correlations := []float64{1, .4, .1, .4, 1, -.2, .1, -.2, 1, 1, .9, .3, .9, 1, .2, .3, .2, 1}
	expect(t, vectors(correlations[:9]), defaults, correlations[:9])
	expect(t, vectors(correlations), defaults, correlations)
	checkWords(t, notes(must(read(vectors(tensors), defaults))), "--layout nilearn")
	expect(t, vectors(tensors), dataset.Options{Layout: "nilearn"}, tensors)
}

func TestSmallNumbersAreNoCorrelations(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, columns := range []int{3, 6, 10, 15, 45, 378} {
		for _, spread := range []float64{0.002, 0.02, 0.1, 0.3, 0.5} {
			for _, rows := range []int{4, 250} {
				returns := make([]float64, rows*columns)
				for i := range returns {
					returns[i] = spread * random.NormFloat64()
				}
				expectRefusal(t, npyOf(returns, rows, columns), dataset.Options{DropInvalid: true}, "compute covariances")
			}
		}
	}
	expectRefusal(t, []byte("day,AAA,BBB,CCC\nMon,101.5,20.25,75\nTue,103,19.5,77.5"), defaults, "--layout upper", "compute covariances")
	expectRefusal(t, []byte("1,0.1,0.2\n2,0.3,0.4\n3,-0.2,0.1\n4,0.1,0.1"), defaults, "--layout upper")
}

func TestAdviceFitsTheCause(t *testing.T) {
	inf := math.Inf(1)
	spectra := slices.Concat(transposed(wishart(5, 4), 5), transposed(wishart(5, 4), 5))
	for advice, file := range map[string][]byte{
		"Fisher z values, apply tanh": stackOf([]float64{inf, .3, .3, inf, inf, 1.2, 1.2, inf}, 2),
		"apply tanh":                  npyOf([]float64{-1.4, 0.2, 1.1, 0.1, -0.3, 1.2, -1.2, 0.3, 1.3, 0.2, -0.1, 1.5}, 2, 6),
		"axes 1 and 2":                npyOf(spectra, 2, 4, 4, 5),
		"(1, 2), (-2, -1)":            npyOf(slices.Concat(transposed(wishart(6, 3), 6), transposed(wishart(6, 3), 6)), 2, 3, 3, 6),
		"long form":                   []byte("day,a,b,cov\n1,A,A,2.5\n1,A,B,0.5\n1,B,A,0.5\n1,B,B,1.5"),
		"copy it to the other":        npyOf([]float64{2, 0, 1, 3}, 2, 2),
		"--manifold poincare":         npyOf([]float64{.1, .2, .5, -.3, -.2, .6, .4, .4}, 4, 2),
	} {
		_, err := read(file, defaults)
		checkRefusal(t, err, advice)
		if strings.Contains(err.Error(), "A + A'") || strings.Contains(err.Error(), "drop_invalid") {
			t.Error(err)
		}
	}
	expectRefusal(t, npyOf([]float64{2, 1, 1.0001, 3}, 2, 2), defaults, "(A + A')/2")
}

func TestShapesWithoutMatrices(t *testing.T) {
	expectRefusal(t, npyOf(make([]float64, 60), 3, 4, 5), defaults, "3 x 4 x 5", "compute covariances")
	expectRefusal(t, npyOf(nil, 0, 3, 3), defaults, "empty")
	expectRefusal(t, npyOf(slices.Repeat([]float64{0.1}, 35), 7, 5), defaults, "7 x 5", "--manifold poincare")
}
