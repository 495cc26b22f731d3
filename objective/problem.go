package objective

import (
	"cmp"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
)

// Problem is a loss on a manifold that is the mean of one term for each sample.
// Its methods must be safe for concurrent use.
type Problem interface {
	Manifold() geometry.Manifold
	// Len is the number of samples.
	Len() int
	// Gradient sets dst to the mean Riemannian gradient at x of the terms in batch.
	Gradient(dst, x []float64, batch []int)
	// Loss is the mean of all terms at x. It is called at every step of a run.
	Loss(x []float64) float64
}

// Solved is a problem that knows its least loss f*, as a relative target needs.
type Solved interface {
	Problem
	MinLoss() float64
}

// sampled is a problem whose samples are points, as [StartSample] needs.
type sampled interface{ Sample(i int) []float64 }

// DefaultGap is the relative target when none is given.
const DefaultGap = 0.01

// ValidateTarget checks what it can of [Target]'s arguments without a problem.
func ValidateTarget(epsilon, gap float64) error {
	switch {
	case epsilon != 0 && gap != 0:
		return invalid.Errorf("epsilon and gap both set the target: give only one")
	case epsilon != 0 && !positive(epsilon):
		return invalid.Errorf("epsilon is %g: give a positive loss", epsilon)
	case gap != 0 && !positive(gap):
		return invalid.Errorf("gap is %g: give a positive number, such as 0.01", gap)
	}
	return nil
}

// Target returns the loss that a run must get below: epsilon if that is given, and
// otherwise (1 + gap) f*. Zero means not given. It refuses a target that cannot be reached.
func Target(p Problem, epsilon, gap float64) (float64, error) {
	if err := ValidateTarget(epsilon, gap); err != nil {
		return 0, err
	}
	solved, known := p.(Solved)
	switch {
	case !known && epsilon == 0:
		return 0, invalid.Errorf("the problem has no MinLoss method for a gap to be relative to: give epsilon")
	case !known:
		return epsilon, nil
	}
	least := solved.MinLoss()
	if epsilon == 0 {
		if least <= 0 {
			return 0, invalid.Errorf("the least loss f* is %g, so a relative gap means nothing: give --epsilon", least)
		}
		epsilon = (1 + cmp.Or(gap, DefaultGap)) * least
	}
	if epsilon <= least {
		return 0, invalid.Errorf("no run can get below epsilon %g, because the least loss is f* = %.4g: give a larger --epsilon or --gap", epsilon, least)
	}
	if !positive(epsilon) {
		return 0, invalid.Errorf("gap %g is too large: give a smaller one", gap)
	}
	return epsilon, nil
}
