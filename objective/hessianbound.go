package objective

import (
	"iter"
	"math"
	"slices"
	"sync/atomic"
)

// A meanSpreader bounds the Hessian of a mean of squared distances more closely than
// the distances alone do. See [geometry.SPD.MeanSpread].
type meanSpreader interface {
	MeanSpread(vs iter.Seq[[]float64]) float64
}

// hessianBound is an upper bound on the eigenvalues of the Hessian of f/2 at x*. It stands in
// for the Hessian itself on large matrices, and costs a few passes over the data, once.
type hessianBound struct {
	begun   atomic.Bool
	largest atomic.Pointer[float64] // nil until it is known
}

// measure finds the bound, unless another goroutine has or is about to.
func (h *hessianBound) measure(o *centroidOracle) {
	m, ok := o.manifold.(meanSpreader)
	if !ok || h.begun.Swap(true) {
		return
	}
	largest := stretch(m.MeanSpread(o.logsFromOptimum()) / 2)
	if o.ctx.Err() != nil {
		h.begun.Store(false)
		return
	}
	h.largest.Store(&largest)
}

// ceilingByHessian is an upper bound on f(x) - f* at distance r. It is infinite until the Hessian's is known.
func (b *bounds) ceilingByHessian(r float64) float64 {
	largest := b.hessian.largest.Load()
	if largest == nil {
		return math.Inf(1)
	}
	_, high := expansion{r: r, e0: (*largest - 1) * r * r}.bracket(2 * b.rootCurvature * r)
	return high + b.slack(r)
}

// logsFromOptimum yields Log from x* to each point, as scratch space, until the context ends.
func (o *centroidOracle) logsFromOptimum() iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		var logs []float64
		for part := range o.parts(o.points) {
			logs = resized(logs, len(part))
			o.Logs(logs, o.optimum, part)
			for v := range slices.Chunk(logs, o.size) {
				if !yield(v) {
					return
				}
			}
		}
	}
}
