package dataset

import (
	"errors"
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
	all = prefer(all, candidate.mirrored)
	if mirrored := len(all) > 0 && all[0].mirrored(); !asked && !mirrored && a.Layouts == nil && a.Refusal == nil {
		if err := checkElsewhere(a); err != nil {
			return append(all, candidate{})[0], err
		}
	}
	if len(all) == 0 {
		return candidate{}, fmt.Errorf("has shape %s, which is neither N x d x d, d x d x N, d x d blocks, nor one matrix or triangle a row; "+
			"remove any extra columns; %s", shapeOf(a), alternatives(a))
	}
	if !slices.ContainsFunc(all, candidate.plausible) {
		// Whatever was meant is invalid. The first reading will say how.
		c := all[0]
		switch {
		case o.Layout != "" || c.mirrored() || len(c.sample) == 0:
		case a.Layouts != nil:
			c.doubt = "most of it is invalid in the order that its format implies; if it holds tensors, name their `layout`; if images, fit tensors first"
		case c.form != whole || len(a.Shape) <= 2:
			if c.doubt = alternatives(a); c.len() > 1 || c.form != whole {
				c.doubt = "no layout makes most of it valid; if it holds matrices, name their `layout`; " + c.doubt
			}
			if all[len(all)-1].form == strict {
				c.doubt += "; " + fisherAdvice
			}
		}
		return c, nil
	}

	all = likeliest(all)
	choices := make([]string, len(all))
	for i, c := range all {
		choices[i] = c.String()
	}
	switch ways := strings.Join(choices, " or as "); {
	case !asked && !slices.ContainsFunc(all, candidate.convincing):
		return all[0], fmt.Errorf("can be read as %s, but so can many tables that hold no matrices; if it does, give that `layout`; %s", ways, alternatives(a))
	case len(all) > 1:
		return all[0], fmt.Errorf("can be read as %s; choose with `layout`", ways)
	}
	if !asked && all[0].name == lower.name && a.Layouts == nil {
		all[0].notes = append(all[0].notes, "if nilearn wrote these triangles, give `layout=nilearn`")
	}
	return all[0], nil
}

// candidates judges the readings that the shape of a and the options allow.
func candidates(a *array.Array, o Options) (all []candidate, err error) {
	for _, r := range matrixReadings(a) {
		if r.name != o.Layout && (o.Layout != "" || !r.inferable()) || r.ids > 0 && (a.Refusal != nil || !r.startsWithIDs()) {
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
		c, err := judge(r)
		if err != nil {
			return nil, err
		}
		if o.Layout != "" || !c.coincidence() {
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

// coincidence reports whether c is not worth a mention, however valid it looks.
func (c candidate) coincidence() bool {
	if c.name == nilearn.name { // only the unit diagonal of correlations shows that scaling
		return c.dim == 1 || !c.everyEntry(true, func(v float64) bool { return math.Abs(v-1) < unitTolerance })
	}
	// The rows of a small asymmetric matrix often pass for triangles.
	rows := c.table.Rows
	return len(c.array.Shape) == 2 && rows == c.table.Columns && rows <= 3 && c.name != blocks.name && (c.form == strict || !c.flawless())
}

// likeliest returns the candidates between which the data does not decide.
func likeliest(all []candidate) []candidate {
	all = prefer(all, candidate.plausible)
	all = prefer(all, func(c candidate) bool { return c.name == nilearn.name })
	// Diffusion tensors in mm²/s are always valid as correlations too.
	all = prefer(all, func(c candidate) bool {
		return c.form != strict || !c.everyEntry(false, func(v float64) bool { return math.Abs(v) < 0.01 })
	})
	// One or two invalid matrices may be the data's own, and however many there are,
	// they do not turn triangles into correlations.
	if slices.ContainsFunc(all, func(c candidate) bool { return c.flawless() && (c.form != strict || all[0].form == strict) }) {
		all = prefer(all, func(c candidate) bool { return len(c.sample)-c.sound <= 2 })
	}
	return all
}

// convincing reports whether the validity of c says that the array holds matrices at all.
func (c candidate) convincing() bool {
	switch {
	case c.form == whole || c.name == nilearn.name:
		return true
	case c.form == strict:
		return !c.validByChance()
	}
	// Three positive columns, such as prices, are often valid triangles of 2 x 2.
	return c.dim > 2 || !hasOwnHeadings(c.array, c.ids) && (c.ids > 0 || !c.startsCounting())
}

// checkElsewhere refuses an array that shows itself to be something else.
func checkElsewhere(a *array.Array) error {
	if hyperboloid.fits(a) {
		return errors.New("has rows that lie on a hyperboloid; " + adviseModels(a) + "; if they are matrices, name their `layout`")
	}
	if len(a.Shape) <= 2 {
		return nil
	}
	if i, j, found := matrixAxes(a); found && j > 1 && i < len(a.Shape)-2 {
		return fmt.Errorf("has shape %s, with its matrices along axes %d and %d; "+
			"move those to the end, as with numpy.moveaxis(x, (%d, %d), (-2, -1))", shapeOf(a), i, j, i, j)
	}
	return nil
}

// alternatives is the advice for an array that may hold no matrices.
func alternatives(a *array.Array) string {
	advice := "if it holds observations, such as returns or time series, compute covariances first"
	if models := adviseModels(a); models != "" {
		advice += "; " + models
	}
	return advice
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
