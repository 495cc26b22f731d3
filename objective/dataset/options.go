package dataset

import (
	"cmp"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
)

// Options say how to read a file. The zero value reads SPD matrices, infers
// their layout, and changes nothing.
type Options struct {
	// Manifold is one of [Manifolds]; the default is SPD.
	Manifold string `json:"manifold,omitempty" yaml:"manifold,omitempty"`
	// Var names the variable of a .mat or .npz file, such as "data.covs".
	Var string `json:"var,omitempty" yaml:"var,omitempty"`
	// Layout is one of [Layouts].
	Layout string `json:"layout,omitempty" yaml:"layout,omitempty"`
	// DropInvalid leaves out invalid matrices or points rather than refusing the set.
	DropInvalid bool `json:"drop_invalid,omitempty" yaml:"drop_invalid,omitempty"`
	// Shrink replaces each matrix A by (1 - Shrink) A + Shrink (tr A / d) I.
	Shrink float64 `json:"shrink,omitempty" yaml:"shrink,omitempty"`
}

// Validate reports the first option that makes no sense.
func (o Options) Validate() error {
	switch kind := cmp.Or(o.Manifold, SPD); {
	case o.kind() == nil:
		return invalid.Errorf("unknown manifold %q; use one of %s", kind, strings.Join(Manifolds(), ", "))
	case o.Layout != "" && !slices.Contains(Layouts(kind), o.Layout):
		return invalid.Errorf("unknown layout %q for the manifold %s; use one of %s",
			o.Layout, kind, strings.Join(Layouts(kind), ", "))
	case !(o.Shrink >= 0 && o.Shrink < 1):
		return invalid.Errorf("`shrink` is %g; give a fraction from 0 to below 1, such as 0.01", o.Shrink)
	case o.Shrink > 0 && kind != SPD:
		return invalid.Errorf("`shrink` applies only to SPD matrices; leave it out")
	}
	return nil
}

func (o Options) kind() kind { return kindOf(cmp.Or(o.Manifold, SPD)) }

// Progress is told how far a stage of loading has come. Calls do not overlap.
// A nil Progress reports nothing.
type Progress func(stage string, done, total int64)
