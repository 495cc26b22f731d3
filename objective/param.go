package objective

import (
	"fmt"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

// A Param declares one number of a [Config]. Flags, validation, the search, exports and
// metrics all loop over these declarations.
type Param struct {
	// Name is the JSON key of its field in Config, and of its range in the tuner's Spec.
	Name    string
	Usage   string
	Integer bool
	// Decay marks a factor below 1 that is applied again and again. A search scales its
	// rate, -log v, where it scales any other parameter itself.
	Decay bool
	// A valid value lies above Above, and either below Below or at most at AtMost, if one is set.
	Above, Below, AtMost float64
	// Default gives the value for a problem of so many samples. If it is nil, one must be given.
	Default func(c Config, samples int) float64
	// Search gives the range to search by default. If it is nil, the Default is used.
	Search func(Hints) (low, high float64)
}

// The parameters that every configuration has.
var (
	BatchSize = Param{Name: "batch_size", Usage: "batch size", Integer: true, AtMost: MaxBatchSize, Search: Hints.batchSizes}
	Alpha     = Param{Name: "alpha", Usage: "first step size; 0.5 is Karcher's step"}
)

func fixed(v float64) func(Config, int) float64 { return func(Config, int) float64 { return v } }

func oneEpoch(c Config, samples int) float64 { return float64((samples-1)/max(c.BatchSize, 1) + 1) }

func between(low, high float64) func(Hints) (float64, float64) {
	return func(Hints) (float64, float64) { return low, high }
}

// Check returns an error unless v is a valid value.
func (p Param) Check(v float64) error {
	most, bounds := math.MaxFloat64, ""
	if p.Integer {
		most = math.MaxInt32
	}
	switch {
	case p.Below > 0:
		most, bounds = math.Nextafter(p.Below, 0), " and below "+text.Exact(p.Below)
	case p.AtMost > 0:
		most = p.AtMost
		fallthrough
	case p.Integer:
		bounds = " and at most " + text.Exact(most)
	}
	kind := "a number"
	if p.Integer {
		kind = "a whole number"
	}
	if !(v > p.Above && v <= most) || p.Integer && v != math.Trunc(v) {
		return invalid.Errorf("%s must be %s above %g%s, not %s", p.Name, kind, p.Above, bounds, text.Exact(v))
	}
	return nil
}

// Params returns every parameter once, the batch size first. Its Usage names whatever has it.
func Params() []Param {
	all := []Param{BatchSize, Alpha}
	add := func(owner string, params []Param) {
		for _, p := range params {
			if owner != "" {
				p.Usage = fmt.Sprintf("%s: %s", owner, p.Usage)
			}
			if i := slices.IndexFunc(all, func(q Param) bool { return q.Name == p.Name }); i >= 0 {
				all[i].Usage += "; " + p.Usage
			} else {
				all = append(all, p)
			}
		}
	}
	for _, s := range schedules {
		add(s.name, s.params)
	}
	for _, o := range optimizers {
		add(o.name, o.params)
	}
	add("", slices.Concat(extras...))
	return all
}
