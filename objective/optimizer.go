package objective

import (
	"cmp"
	"slices"
	"strings"
)

// An optimizer is a step rule with state.
type optimizer struct {
	name   string
	params []Param
	// Each run has so many tangent vectors or points, and so many numbers, which start at zero.
	vectors, scalars int
	// averages means that a run's result is its first vector, a point, and not its iterate.
	averages bool
	// reducesVariance means that its noise vanishes with the error, as in SVRG.
	reducesVariance bool
	// formula is step for people, with g for the batch's gradient, a for the step size,
	// Move for the retraction and {name} for a parameter.
	formula string
	// step takes all runs from x_k to x_{k+1}.
	step func(runs *cohort, c Config, k int)
	// adapt turns a configuration that suits RSGD into a first guess for this optimiser.
	adapt func(c Config, h Hints) Config
}

var optimizers = []*optimizer{&rsgd, &momentum, &averaged, &adam, &amsgrad, &svrg}

// Optimizers returns the names of all optimisers. The first is the default.
func Optimizers() []string {
	names := make([]string, len(optimizers))
	for i, o := range optimizers {
		names[i] = o.name
	}
	return names
}

// OptimizersWith returns the names of the optimisers that declare a parameter.
func OptimizersWith(p Param) (names []string) {
	for _, o := range optimizers {
		if slices.ContainsFunc(o.params, func(q Param) bool { return q.Name == p.Name }) {
			names = append(names, o.name)
		}
	}
	return names
}

// optimizer is empty if its name is unknown.
func (c Config) optimizer() *optimizer {
	for _, o := range optimizers {
		if o.name == cmp.Or(c.Optimizer, RSGD) {
			return o
		}
	}
	return &optimizer{}
}

// For returns the hints as they bear on an optimiser.
func (h Hints) For(optimizer string) Hints {
	o := Config{Optimizer: optimizer}.optimizer()
	h.LongSteps, h.VarianceReduced = o.averages || o.reducesVariance, o.reducesVariance
	if h.VarianceReduced { // K then grows only with the logarithm of the excess loss, so it varies little.
		h.Freedom = max(h.Freedom, 100)
	}
	return h
}

// Adapted takes step sizes that suit RSGD, and returns a first guess for the
// configuration's own optimiser.
func (c Config) Adapted(h Hints) Config {
	if adapt := c.optimizer().adapt; adapt != nil {
		return adapt(c, h)
	}
	return c
}

// UpdateFormula returns the optimiser's step as a formula in the batch's gradient g and
// the step size a, with the configuration's numbers in it.
func (c Config) UpdateFormula(m Method) string {
	move := "Exp"
	if m.Retraction == RetractionSecondOrder {
		move = "Retract"
	}
	return strings.ReplaceAll(c.fill(c.optimizer().formula), "Move", move)
}
