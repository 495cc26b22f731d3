// Package compare sets optimisers, samplings and targets side by side. A [Plan] makes a
// study of each combination, and a [Table] ranks their answers.
package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

const (
	// MaxStudies is the most combinations that a plan may have.
	MaxStudies = 128
	// DefaultWithin is the [tuner.Spec.Within] of studies that share a target.
	DefaultWithin = 100
)

// A Plan is a spec with lists in place of some of its settings.
type Plan struct {
	tuner.Spec
	Epsilons, Gaps, Excesses []float64
	Optimizers, Samplings    []string
}

// Specs returns a valid spec for each combination, in the order in which they must run.
// If the plan has a name, each study adds to it its values from the lists of more than one.
func (p Plan) Specs() ([]tuner.Spec, error) {
	count := 1.0
	for _, n := range []int{len(p.Epsilons), len(p.Gaps), len(p.Excesses), len(p.Optimizers), len(p.Samplings)} {
		count *= float64(max(n, 1))
	}
	if count > 1 && p.IsProgram() {
		return nil, invalid.Errorf("a command takes no lists: make a study of it for each target")
	}
	if count > MaxStudies {
		return nil, invalid.Errorf("the lists make %.0f studies, and a comparison has at most %d: split it", count, MaxStudies)
	}
	err := cmp.Or(distinct("epsilon", p.Epsilons), distinct("gap", p.Gaps), distinct("excess", p.Excesses),
		distinct("optimizer", p.Optimizers), distinct("sampling", p.Samplings))
	if err != nil {
		return nil, err
	}
	if len(p.Optimizers) > 1 || len(p.Samplings) > 1 {
		p.Within = cmp.Or(p.Within, DefaultWithin)
	}
	var specs []tuner.Spec
	for _, target := range p.Targets() {
		methods := vary([]tuner.Spec{target}, p.Optimizers, p.setOptimizer)
		methods = vary(methods, p.Samplings, func(s *tuner.Spec, v string) string { s.Sampling = v; return v })
		for _, s := range methods {
			if err := s.Validate(); err != nil {
				return nil, err
			}
		}
		slices.SortFunc(methods, func(a, b tuner.Spec) int { return a.RunOrder().Rank - b.RunOrder().Rank })
		specs = append(specs, methods...)
	}
	return specs, nil
}

// Targets returns the plan's spec at each of its targets.
func (p Plan) Targets() []tuner.Spec {
	word := func(key string, v float64) string { return key + strings.ReplaceAll(text.Exact(v), "+", "") }
	specs := vary([]tuner.Spec{p.Spec}, p.Epsilons, func(s *tuner.Spec, v float64) string { s.Epsilon = v; return word("epsilon", v) })
	specs = vary(specs, p.Gaps, func(s *tuner.Spec, v float64) string { s.Gap = v; return word("gap", v) })
	return vary(specs, p.Excesses, func(s *tuner.Spec, v float64) string { s.Excess = v; return word("excess", v) })
}

// setOptimizer drops the parameters that are meant for the plan's other optimisers. One
// that none of them has stays, to be refused.
func (p Plan) setOptimizer(s *tuner.Spec, name string) string {
	s.Optimizer = name
	for _, param := range objective.Params() {
		owners := objective.OptimizersWith(param)
		if !slices.Contains(owners, name) && slices.ContainsFunc(p.Optimizers, func(o string) bool { return slices.Contains(owners, o) }) {
			*s.Range(param) = tuner.Range{}
		}
	}
	return name
}

// vary returns each spec with each value. set applies one, and returns its word in a name.
func vary[T any](specs []tuner.Spec, values []T, set func(*tuner.Spec, T) string) (varied []tuner.Spec) {
	if len(values) == 0 {
		return specs
	}
	for _, base := range specs {
		for _, v := range values {
			s := base
			if word := set(&s, v); s.Name != "" && len(values) > 1 {
				s.Name += "-" + word
			}
			varied = append(varied, s)
		}
	}
	return varied
}

func distinct[T comparable](key string, values []T) error {
	for i, v := range values {
		if v == *new(T) {
			return invalid.Errorf("`%s` has an empty or zero entry: leave it out", key)
		} else if slices.Contains(values[:i], v) {
			return invalid.Errorf("%s %v is given twice: name it once", key, v)
		}
	}
	return nil
}
