package dataset

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// matrices is the kind of SPD matrices.
type matrices struct{}

func (matrices) name() string                        { return SPD }
func (matrices) maxDim() int                         { return 2048 }
func (matrices) shape(dim int) []int                 { return []int{dim, dim} }
func (matrices) manifold(dim int) geometry.Symmetric { return geometry.SPD{Dim: dim} }

func (matrices) layouts() []layout {
	return append([]layout{stackFirst, stackLast, blocks}, rowLayouts...)
}

func (matrices) noun(n int) string {
	if n == 1 {
		return "matrix"
	}
	return "matrices"
}

func (k matrices) describe(n, dim int) string {
	return fmt.Sprintf("%d %s of %d x %d", n, k.noun(n), dim, dim)
}

func (matrices) admits(dim int, p []float64) bool {
	for i := range dim {
		if p[packed(i, i)] <= 0 {
			return false
		}
	}
	return !slices.ContainsFunc(p, notFinite)
}

func (matrices) entries(dim int, point []float64) [][]float64 {
	matrix, rows := geometry.SPD{Dim: dim}.Matrix(point), make([][]float64, dim)
	for i := range rows {
		rows[i] = mat.Row(nil, i, matrix)
	}
	return rows
}

func (matrices) interpret(a *array.Array, o Options) (candidate, error) {
	if a.Names != nil {
		return interpretTable(a, o)
	}
	return infer(a, o)
}

func (matrices) checker(r reading, shrink float64) checker {
	return &matrixChecker{
		dim: r.dim, labels: r.labels, shrink: shrink, precision: r.array.Precision,
		scale: make([]float64, r.dim), column: make([]float64, r.dim),
	}
}
