package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// infer chooses a layout for matrices that no names explain. It takes one only on
// evidence that chance would not give.
func infer(a *array.Array, o Options) (candidate, error) {
	all, err := candidates(a, o)
	switch {
	case err != nil:
		return candidate{}, err
	case len(all) == 0 && o.Layout != "":
		return candidate{}, fmt.Errorf("has shape %s, which does not fit `layout=%s`; leave it out or choose another", shapeOf(a), o.Layout)
	}
	asked := o.Layout != "" || len(a.Layouts) == 1
	all = prefer(all, candidate.symmetric)
	if symmetric := len(all) > 0 && all[0].symmetric(); !asked && !symmetric && a.Layouts == nil && a.Refusal == nil {
		if err := checkOtherShapes(a); err != nil {
			if len(all) == 0 {
				return candidate{}, err
			}
			return all[0], err
		}
	}
	if len(all) == 0 {
		return candidate{}, fmt.Errorf("has shape %s, which is neither N x d x d, d x d x N, d x d blocks, nor one matrix or triangle a row; "+
			"remove any extra columns; %s", shapeOf(a), adviseOtherData(a))
	}
	if !slices.ContainsFunc(all, candidate.mostlyValid) {
		// Whatever was meant is invalid. The first reading will say how.
		if o.Layout == "" {
			all[0].notDataAdvice = adviseInvalid(all)
		}
		return all[0], nil
	}

	all = likeliest(all)
	choices := make([]string, len(all))
	for i, c := range all {
		choices[i] = c.String()
	}
	switch ways := strings.Join(choices, " or as "); {
	case !asked && !slices.ContainsFunc(all, candidate.significant):
		return all[0], fmt.Errorf("can be read as %s, but so can many tables that hold no matrices; if it does, give that `layout`; %s", ways, adviseOtherData(a))
	case len(all) > 1:
		return all[0], fmt.Errorf("can be read as %s; choose with `layout`", ways)
	}
	if !asked && all[0].name == lower.name && a.Layouts == nil {
		all[0].notes = append(all[0].notes, "if nilearn wrote these triangles, give `layout=nilearn`")
	}
	return all[0], nil
}

// candidates samples the readings that the shape of a and the options allow.
func candidates(a *array.Array, o Options) (all []candidate, err error) {
	for _, r := range matrixReadings(a) {
		allowed := r.name == o.Layout || o.Layout == "" && r.inferable()
		if !allowed || r.ids > 0 && (a.Refusal != nil || !r.startsWithIDs()) {
			continue
		}
		if err := checkDim(r.kind, r.dim); err != nil {
			if len(all) == 0 && r.ids == 0 {
				return nil, err
			}
			continue
		}
		if slices.ContainsFunc(all, r.equivalent) {
			continue
		}
		r.half = r.isHalf()
		c, err := samplePoints(r)
		if err != nil {
			return nil, err
		}
		if o.Layout != "" || !c.spurious() {
			all = append(all, c)
		}
	}
	return all, nil
}

// inferable reports whether r may be tried without being asked for.
func (r reading) inferable() bool {
	switch {
	case r.array.Layouts != nil:
		return slices.Contains(r.array.Layouts, r.name)
	case r.form == strict && r.dim == 2, r.ids > 0 && r.table.Columns == 2: // any column of numbers would pass
		return false
	}
	return r.name != diagonalFirst.name || r.dim == tensorDim
}

// equivalent reports whether r and c give the same matrices, as two layouts of
// very small ones can, or of a single one.
func (r reading) equivalent(c candidate) bool {
	switch {
	case r.dim != c.dim || r.name == nilearn.name:
		return false
	case r.len() == 1 && c.len() == 1 && r.form == whole && c.form == whole:
		return true
	}
	return len(r.array.Shape) <= 2 && r.dim <= tensorDim && r.height == c.height && slices.Equal(r.offsets(), c.offsets())
}

// unitTolerance is how far from 1 the diagonal of rounded correlations may be.
const unitTolerance = 1e-3

// spurious reports whether c is to be dropped even if its sample is valid.
func (c candidate) spurious() bool {
	if c.name == nilearn.name { // only the unit diagonal of correlations shows that scaling
		return c.dim == 1 || !c.everyEntry(true, func(v float64) bool { return math.Abs(v-1) < unitTolerance })
	}
	// The rows of a small asymmetric matrix often pass for triangles.
	rows := c.table.Rows
	return len(c.array.Shape) == 2 && rows == c.table.Columns && rows <= 3 && c.name != blocks.name && (c.form == strict || !c.allValid())
}

// likeliest returns the candidates between which the data does not decide.
func likeliest(all []candidate) []candidate {
	all = prefer(all, candidate.mostlyValid)
	all = prefer(all, func(c candidate) bool { return c.name == nilearn.name })
	// Diffusion tensors in mm²/s are always valid as correlations too.
	all = prefer(all, func(c candidate) bool {
		return c.form != strict || !c.everyEntry(false, func(v float64) bool { return math.Abs(v) < 0.01 })
	})
	// One or two invalid matrices may be the data's own, and however many there are,
	// they do not turn triangles into correlations.
	if slices.ContainsFunc(all, func(c candidate) bool { return c.allValid() && (c.form != strict || all[0].form == strict) }) {
		all = prefer(all, func(c candidate) bool { return c.complete-c.valid <= 2 })
	}
	return all
}

// significant reports whether the validity of c says that the array holds matrices at all.
func (c candidate) significant() bool {
	switch {
	case c.form == whole || c.name == nilearn.name:
		return true
	case c.form == strict:
		return !c.validByChance()
	}
	// Three positive columns, such as prices, are often valid triangles of 2 x 2.
	return c.dim > 2 || !hasOwnHeadings(c.array, c.ids) && (c.ids > 0 || !c.startsCounting())
}

func shapeOf(a *array.Array) string {
	if len(a.Notes) == 0 {
		return array.Describe(a.Shape)
	}
	return array.Describe(a.Shape) + " (" + strings.Join(a.Notes, "; ") + ")"
}

// prefer returns the items that are good or, if none is, all of them.
func prefer[T any](items []T, good func(T) bool) []T {
	if !slices.ContainsFunc(items, good) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !good(item) })
}
