package objective

import (
	"cmp"
	"math"

	"github.com/critbatch/critbatch/internal/invalid"
)

// DefaultGap is the relative target when none is given.
const DefaultGap = 0.01

// Target is the loss that a run must get below. At most one field may be set, and the
// zero value is a Gap of [DefaultGap].
type Target struct {
	Epsilon float64 // the loss itself
	Gap     float64 // (1 + Gap) f*
	Excess  float64 // f* + Excess
}

// Validate checks what it can without a problem.
func (t Target) Validate() error {
	switch {
	case t.Epsilon != 0 && t.Gap != 0, t.Excess != 0 && (t.Epsilon != 0 || t.Gap != 0):
		return invalid.Errorf("`epsilon`, `gap` and `excess` each set the target: give only one")
	case !finite(t.Epsilon):
		return invalid.Errorf("epsilon is %g: give a finite loss", t.Epsilon)
	case t.Gap != 0 && !positive(t.Gap):
		return invalid.Errorf("gap is %g: give a positive number, such as 0.01", t.Gap)
	case t.Excess != 0 && !positive(t.Excess):
		return invalid.Errorf("excess is %g: give a positive number", t.Excess)
	}
	return nil
}

// Loss returns the target's epsilon on a problem. It refuses one that cannot be reached,
// or that rounding would decide.
func (t Target) Loss(p Problem) (float64, error) {
	if err := t.Validate(); err != nil {
		return 0, err
	}
	solved, known := p.(Solved)
	switch {
	case !known && t.Epsilon == 0:
		return 0, invalid.Errorf("the problem has no MinLoss method for a target to be relative to: give `epsilon`")
	case !known:
		return t.Epsilon, nil
	}
	least, epsilon := solved.MinLoss(), t.Epsilon
	var roundoff float64
	if c, ok := p.(interface{ lossRoundoff() float64 }); ok {
		roundoff = c.lossRoundoff()
	}
	switch {
	case t.Excess != 0:
		epsilon = least + t.Excess
	case epsilon != 0:
	case least <= 0:
		return 0, invalid.Errorf("the least loss f* is %g, so a relative gap means nothing: give `excess` or `epsilon`", least)
	case least <= roundoff/DefaultGap:
		return 0, invalid.Errorf("the points differ only by rounding (f* = %.2g), so a relative gap means nothing: give `excess` or `epsilon`", least)
	default:
		epsilon = (1 + cmp.Or(t.Gap, DefaultGap)) * least
	}
	switch {
	case epsilon <= least:
		return 0, invalid.Errorf("no run can get below epsilon %g, because the least loss is f* = %.4g: give a larger `epsilon` or `gap`", epsilon, least)
	case epsilon-least < roundoff/100: // roundoff is a generous bound.
		return 0, invalid.Errorf("the target is only %.2g above the least loss, so rounding would decide which runs meet it: give `excess=%.0g` or more", epsilon-least, roundoff/50)
	case !finite(epsilon):
		return 0, invalid.Errorf("the target is too large: give a smaller one")
	}
	return epsilon, nil
}

// positive is false for NaN and infinity too.
func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }
