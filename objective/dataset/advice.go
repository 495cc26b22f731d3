package dataset

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// adviseInvalid returns the advice for an array that no layout makes valid, or "" if it
// still seems to hold matrices.
func adviseInvalid(all []candidate) string {
	c, a := all[0], all[0].array
	switch {
	case c.symmetric() || c.complete == 0:
		return ""
	case a.Layouts != nil:
		return "most of it is invalid in the order that its format implies; if it holds tensors, name their `layout`; if images, fit tensors first"
	case c.form == whole && len(a.Shape) > 2:
		return ""
	}
	advice := adviseOtherData(a)
	if c.len() > 1 || c.form != whole {
		advice = "no layout makes most of it valid; if it holds matrices, name their `layout`; " + advice
	}
	if all[len(all)-1].form == strict {
		advice += "; " + fisherAdvice
	}
	return advice
}

// checkOtherShapes refuses an array that shows itself to be something else.
func checkOtherShapes(a *array.Array) error {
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

// adviseOtherData returns the advice for an array that may hold no matrices.
func adviseOtherData(a *array.Array) string {
	advice := "if it holds observations, such as returns or time series, compute covariances first"
	if models := adviseModels(a); models != "" {
		advice += "; " + models
	}
	return advice
}

// adviseModels names the models of which the rows of a may be points, if there are any.
func adviseModels(a *array.Array) string {
	if hasTimeLast(a) {
		return "if its rows are points of a hyperboloid, move the last column to the front and give `manifold=hyperboloid`"
	}
	var settings []string
	for _, m := range []*model{hyperboloid, ball, halfSpace} {
		if !m.fits(a) {
			continue
		}
		settings = append(settings, "`manifold="+m.id+"`")
		if m.constrained {
			break
		}
	}
	if settings == nil {
		return ""
	}
	return "if its rows are points of hyperbolic space, give " + strings.Join(settings, " or ")
}

// fits reports whether the sampled rows of a are all points of m.
func (m *model) fits(a *array.Array) bool {
	c := m.sample(a)
	// A 1 and then small numbers meet the hyperboloid's equation, but say nothing.
	return c.allValid() && (!m.constrained || slices.ContainsFunc(c.sample, func(x []float64) bool { return x[0] > 1.001 }))
}

func (m *model) sample(a *array.Array) (c candidate) {
	if len(a.Shape) == 2 && a.Shape[1] > 1 && checkDim(m, a.Shape[1]) == nil {
		c, _ = samplePoints(m.rows(a)) // an error comes back when the array is read
	}
	return c
}

// hasTimeLast reports whether the sampled rows of a lie on a hyperboloid once their last number comes first.
func hasTimeLast(a *array.Array) bool {
	c := hyperboloid.sample(a)
	rows, last := c.sample, c.dim
	return slices.ContainsFunc(rows, func(x []float64) bool { return x[last] > 1.001 }) &&
		!slices.ContainsFunc(rows, func(x []float64) bool { return !hyperboloid.holds(slices.Concat(x[last:], x[:last]), a.Precision) })
}

// matrixAxes returns two axes along which the first slice of a looks like a covariance matrix.
func matrixAxes(a *array.Array) (first, second int, found bool) {
	for second, length := range a.Shape {
		for first := range second {
			if d := min(length, 8); d > 1 && a.Shape[first] == length && looksLikeCovariance(a.Corner(first, second, d), d) {
				return first, second, true
			}
		}
	}
	return 0, 0, false
}

func looksLikeCovariance(a []float64, d int) bool {
	return a != nil && symmetry(a, d) > 0 && a[0] > 0 && a[1]*a[1] < a[0]*a[d+1]
}
