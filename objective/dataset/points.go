package dataset

import (
	"cmp"
	"fmt"
	"math"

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
	refusal := checkFilled(a, nil)
	if a.Refusal == nil && r.name == pointRows.name {
		refusal = cmp.Or(refusal, m.findIDs(&r, o))
		if a.Names != nil && a.Names.Headings() != nil && !a.Names.Commented {
			r.labels = a.Names.Headings()[r.ids:]
		}
	}
	c, err := samplePoints(r)
	if refusal == nil && o.Layout == "" && (!c.mostlyValid() || !m.constrained && (hyperboloid.fits(a) || hasTimeLast(a))) {
		if advice := adviseModels(a); advice != "" {
			refusal = fmt.Errorf("does not look like points for `manifold=%s`; %s, or give `layout=rows` to read it all the same", m.id, advice)
		}
	}
	return c, cmp.Or(err, refusal)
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
	if m.constrained {
		if c, err := samplePoints(*r); err != nil || c.mostlyValid() {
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
