package dataset

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
	"github.com/critbatch/critbatch/objective/dataset/internal/descriptor"
)

const (
	builtinName = "built-in"
	builtinLen  = 2560 // as in the paper's data set
)

func (l loader) builtin(ctx context.Context) (*Set, error) {
	if l.Var != "" || l.Layout != "" {
		return nil, errors.New("`var` and `layout` say how to read a file; name the file too")
	}
	all, note := l.kind().builtin()
	set, _, err := l.validate(ctx, all.reading())
	if err != nil {
		return nil, err
	}
	set.Notes = append([]string{"synthetic data: " + note}, set.Notes...)
	return set, nil
}

func (k matrices) builtin() (*collection, string) {
	all := &collection{kind: k, dim: descriptor.Dim, precision: array.Float64.Precision()}
	for texture := range textures(builtinLen) {
		all.add(mat.DenseCopyOf(descriptor.Of(texture)).RawMatrix().Data)
	}
	return all, "covariance descriptors of procedural textures"
}

// builtin returns a tree with four children to a node, like an embedded
// hierarchy: each child is half a unit from its parent in a random direction.
func (m *model) builtin() (*collection, string) {
	const dim, children = 5, 4
	all := &collection{kind: m, dim: dim}
	random := rand.New(rand.NewPCG(1, 2))
	nodes := make([][dim]float64, builtinLen)
	nodes[0][0] = math.Tanh(1) // the root is 2 away from the origin, where runs start
	all.add(m.entries(dim, nodes[0][:])[0])
	for i := 1; i < len(nodes); i++ {
		var step [dim]float64
		for k := range step {
			step[k] = random.NormFloat64()
		}
		floats.Scale(0.5/floats.Norm(step[:], 2), step[:])
		m.manifold(dim).Exp(nodes[i][:], nodes[(i-1)/children][:], step[:])
		all.add(m.entries(dim, nodes[i][:])[0])
	}
	return all, "the nodes of a random tree in hyperbolic space"
}
