package dataset

import (
	"fmt"
	"slices"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// The manifolds that a data set can lie on. The last three are hyperbolic space
// in different coordinates.
const (
	SPD         = "spd"
	Poincare    = "poincare"
	HalfSpace   = "half-space"
	Hyperboloid = "hyperboloid"
)

// A kind is one sort of point: its shapes in files, its checks and its output.
type kind interface {
	name() string
	// noun is what n points are called.
	noun(n int) string
	describe(n, dim int) string
	maxDim() int
	manifold(dim int) geometry.Symmetric
	// admits reports whether p holds the coordinates of a point of the manifold.
	admits(dim int, p []float64) bool

	layouts() []layout
	// shape is that of one point in a file.
	shape(dim int) []int
	// interpret chooses how to read an array. With an error, it still returns the
	// likeliest reading, if there is one.
	interpret(a *array.Array, o Options) (candidate, error)
	checker(r reading, shrink float64) checker
	// entries converts a point of the manifold to its rows in a file.
	entries(dim int, point []float64) [][]float64
	// builtin returns the synthetic set, and what it is.
	builtin() (*collection, string)
}

var kinds = []kind{matrices{}, ball, halfSpace, hyperboloid}

// kindOf returns nil for an unknown name.
func kindOf(name string) kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.name() == name }); i >= 0 {
		return kinds[i]
	}
	return nil
}

// Manifolds returns the values of [Options.Manifold].
func Manifolds() (names []string) {
	for _, k := range kinds {
		names = append(names, k.name())
	}
	return names
}

// Layouts returns the values of [Options.Layout] for one of [Manifolds].
func Layouts(manifold string) (names []string) {
	for _, l := range (&Set{Kind: manifold}).kind().layouts() {
		names = append(names, l.name)
	}
	return names
}

func checkDim(k kind, dim int) error {
	if dim < 1 || dim > k.maxDim() {
		return fmt.Errorf("has dimension %d, and the limit is %d; reduce the dimension first", dim, k.maxDim())
	}
	return nil
}

// A checker decides which values are points of a manifold. The values are a
// whole matrix, row by row, or a vector. It serves one goroutine.
type checker interface {
	// accept writes the point into dst, and reports whether it is valid.
	accept(dst, values []float64) bool
	// diagnose says what is wrong with values that accept refused.
	diagnose(values []float64) fault
}

type fault struct {
	detail   string // continues "matrix 7 ..."
	remedy   string
	singular bool
}
