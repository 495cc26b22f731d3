package objective

import (
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
)

// Started is a problem whose runs begin at a point of its own, in place of the origin.
type Started interface {
	Problem
	Start() []float64
}

// startOf returns a copy of the point at which runs begin, unless they begin at a sample.
func startOf(p Problem) []float64 {
	if s, ok := p.(Started); ok {
		return slices.Clone(s.Start())
	}
	return origin(p.Manifold())
}

func checkStart(p Problem) error {
	m, x := p.Manifold(), startOf(p)
	if len(x) != m.Size() || !finite(m.Distance(origin(m), x)) {
		return invalid.Errorf("the Start of %T is not a point of its manifold, which has %d coordinates", p, m.Size())
	}
	return nil
}
