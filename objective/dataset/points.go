package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// interpret reads a table with a point in each row.
func (m *model) interpret(a *array.Array, o Options) (candidate, error) {
	if len(a.Shape) > 2 {
		return candidate{}, fmt.Errorf("has shape %s; points need N x d", array.Describe(a.Shape))
	}
	r := m.rows(a)
	if o.Layout == pointColumns.name {
		r.layout, r.table, r.dim = pointColumns, r.table.T(), r.table.Rows-m.extra
	}
	if err := checkDim(m, r.dim); err != nil {
		return candidate{}, err
	}
	doubt := checkFilled(a, nil)
	if a.Refusal == nil && r.name == pointRows.name {
		doubt = cmp.Or(doubt, m.findIDs(&r, o))
		if a.Names != nil && a.Names.Headings() != nil && !a.Names.Commented {
			r.labels = a.Names.Headings()[r.ids:]
		}
	}
	c, err := judge(r)
	if doubt == nil && o.Layout == "" && (!c.plausible() || !m.rigid && (hyperboloid.fits(a) || hasTimeLast(a))) {
		if advice := adviseModels(a); advice != "" {
			doubt = fmt.Errorf("does not look like points for `manifold=%s`; %s, or give `layout=rows` to read it all the same", m.id, advice)
		}
	}
	return c, cmp.Or(err, doubt)
}

func (m *model) rows(a *array.Array) reading {
	table := a.Table(len(a.Shape) / 2) // a vector is one point
	return reading{layout: pointRows, kind: m, array: a, table: table, height: 1, dim: table.Columns - m.extra}
}

// findIDs skips a first column of ids. Any other column of whole numbers, such as
// one of classes, is refused: it would pass for one more dimension.
func (m *model) findIDs(r *reading, o Options) error {
	if r.len() < 3 { // so few may have been typed
		return nil
	}
	if m.rigid {
		if c, err := judge(*r); err != nil || c.plausible() {
			return err
		}
	}
	whole, err := wholeColumns(*r)
	if len(whole) > 0 && whole[0] == 0 && !m.unbounded && r.startsWithIDs() && r.dim > 1 {
		r.ids, r.dim, whole = 1, r.dim-1, whole[1:]
	}
	if len(whole) > 0 && o.Layout == "" {
		return fmt.Errorf("column %s holds only whole numbers, like ids or classes; remove it, or give `layout=rows` if it is a coordinate",
			columnName(r.array, whole[0]))
	}
	return err
}

// wholeColumns returns the columns that hold whole numbers, not all 0, if any other has a fraction.
func wholeColumns(r reading) (whole []int, err error) {
	fraction, nonzero, open := make([]bool, r.table.Columns), make([]bool, r.table.Columns), r.table.Columns
	cursor := r.cursor()
	for first, count := 0, 1; first < r.len() && open > 0 && err == nil; first, count = first+count, r.chunk() {
		err = cursor.each(first, min(first+count, r.len()), func(_ int, x []float64) {
			for j, v := range x {
				if !fraction[j] && math.Abs(v-math.Trunc(v)) > 0 {
					fraction[j], open = true, open-1
				}
				nonzero[j] = nonzero[j] || math.Abs(v) > 0
			}
		})
	}
	for j := range fraction {
		if !fraction[j] && nonzero[j] && open < len(fraction) {
			whole = append(whole, j)
		}
	}
	return whole, err
}

// fits reports whether the sampled rows of a are all points of m.
func (m *model) fits(a *array.Array) bool {
	c := m.sample(a)
	// A 1 and then small numbers meet the hyperboloid's equation, but say nothing.
	return c.flawless() && (!m.rigid || slices.ContainsFunc(c.sample, func(x []float64) bool { return x[0] > 1.001 }))
}

func (m *model) sample(a *array.Array) (c candidate) {
	if len(a.Shape) == 2 && a.Shape[1] > 1 && checkDim(m, a.Shape[1]) == nil {
		c, _ = judge(m.rows(a)) // an error comes back when the array is read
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

// adviseModels names the models of which the rows of a may be points, if there are any.
func adviseModels(a *array.Array) string {
	if hasTimeLast(a) {
		return "if its rows are points of a hyperboloid, move the last column to the front and give `manifold=hyperboloid`"
	}
	var settings []string
	for _, m := range []*model{hyperboloid, ball, halfSpace} {
		if m.fits(a) {
			if settings = append(settings, "`manifold="+m.id+"`"); m.rigid {
				break
			}
		}
	}
	if settings == nil {
		return ""
	}
	return "if its rows are points of hyperbolic space, give " + strings.Join(settings, " or ")
}
