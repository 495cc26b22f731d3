package dataset

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

// A candidate is a reading, with what a sample of its points looks like.
type candidate struct {
	reading
	sample   [][]float64 // the sampled points that have no missing value
	complete int         // their number, which outlasts the sample
	valid    int         // of those, the valid or merely singular ones
	// symmetry is the symmetric matrices among all that were sampled, less the others.
	symmetry int
}

func (c candidate) mostlyValid() bool { return 2*c.valid > c.complete }

func (c candidate) allValid() bool { return c.valid > 0 && c.valid == c.complete }

// symmetric reports whether the two stored triangles agree, which no wrong
// reading does by chance.
func (c candidate) symmetric() bool { return c.dim > 1 && c.symmetry > 0 }

func (r reading) sampleSize() int { return min(r.len(), 64, max(2, r.chunk())) }

// samplePoints looks at one point from each stretch of r: the first that is not blank, since
// most of a masked volume is.
func samplePoints(r reading) (candidate, error) {
	c := candidate{reading: r}
	if r.array.Refusal != nil {
		return c, nil
	}
	// A matrix that is still invalid when shrunk is not just singular, and needs no eigenvalues.
	cursor, checker, shrunk := r.cursor(), r.kind.checker(r, 0), r.kind.checker(r, 0.1)
	point := make([]float64, r.kind.manifold(r.dim).Size())
	start := func(stretch int) int { return int(int64(stretch) * int64(r.len()) / int64(r.sampleSize())) }
	for stretch := range r.sampleSize() {
		found := false
		visit := func(_ int, values []float64) {
			if found || r.isBlank(values) {
				return
			}
			found = true
			if r.form == whole && len(r.kind.shape(r.dim)) == 2 {
				c.symmetry += symmetry(values, r.dim)
			}
			if !slices.ContainsFunc(values, notFinite) {
				c.sample = append(c.sample, slices.Clone(values))
				c.complete++
				if checker.accept(point, values) || shrunk.accept(point, values) && checker.diagnose(values).singular {
					c.valid++
				}
			}
		}
		first, end := start(stretch), start(stretch+1)
		for count := 1; first < end && !found; first, count = first+count, r.chunk() {
			if err := cursor.each(first, min(first+count, end), visit); err != nil {
				return c, err
			}
		}
	}
	return c, nil
}

// isBlank reports whether values are all zero or missing, as the background of a
// volume is. One that was scaled to whole numbers has a constant near zero instead.
func (r reading) isBlank(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool {
		return v != 0 && !math.IsNaN(v) && (r.array.Scale.Intercept == 0 || v != values[0])
	})
}

// symmetry is 1 if the two triangles of a matrix are alike, -1 if they differ, and 0
// if values are missing from all pairs. Unlike validation, it gives no weight to the
// diagonal, which may be misread.
func symmetry(a []float64, d int) int {
	pairs, difference, size := 0, 0.0, 0.0
	for i := range d {
		for j := range i {
			if gap := math.Abs(a[i*d+j] - a[j*d+i]); !notFinite(gap) {
				pairs, difference, size = 1, difference+gap, size+math.Abs(a[i*d+j])
			}
		}
	}
	if difference > 1e-3*size {
		return -1
	}
	return pairs
}

// everyEntry reports whether all sampled entries on the diagonal, or all off it, pass a test.
func (c candidate) everyEntry(onDiagonal bool, test func(float64) bool) bool {
	for _, matrix := range c.sample {
		for k, v := range matrix {
			if (k%(c.dim+1) == 0) == onDiagonal && !test(v) {
				return false
			}
		}
	}
	return c.complete > 0
}

// validByChance reports whether c's correlations do as well in a random order, as
// any small numbers do. True ones fit each other, which shows in a larger determinant.
func (c candidate) validByChance() bool {
	const shuffles, rounding = 64, 1e-9
	factor := make([]float64, packed(c.dim, 0))
	logDet := func(correlations []float64) (sum float64) {
		for i := range c.dim {
			copy(factor[packed(i, 0):], correlations[packed(i-1, 0):][:i])
			factor[packed(i, i)] = 1
		}
		if !(geometry.SPD{Dim: c.dim}).Factor(factor) {
			return math.Inf(-1)
		}
		for i := range c.dim {
			sum += 2 * math.Log(factor[packed(i, i)])
		}
		return sum
	}
	random, compared := rand.New(rand.NewPCG(1, 2)), false
	var below []float64
	for try := range shuffles {
		below = below[:0]
		for i := range c.dim {
			below = append(below, c.sample[try%len(c.sample)][i*c.dim:][:i]...)
		}
		own := logDet(below)
		if math.IsInf(own, -1) {
			continue
		}
		random.Shuffle(len(below), func(p, q int) { below[p], below[q] = below[q], below[p] })
		compared = true
		if logDet(below) >= own-rounding {
			return true
		}
	}
	return !compared
}

// firstColumn returns the start of the table's first column, if it holds whole numbers.
func (r reading) firstColumn(length int) []float64 {
	column := make([]float64, min(r.table.Rows, max(3, length)))
	rows, err := r.table.Read(new(array.Scratch), 0, len(column))
	if err != nil {
		return nil // the error comes back when the points are read
	}
	for i := range column {
		column[i] = rows[i*r.table.Columns]
		if column[i] != math.Trunc(column[i]) {
			return nil
		}
	}
	return column
}

// startsWithIDs reports whether the first column can be identifiers: whole
// numbers which, where a row is a point, do not repeat.
func (r reading) startsWithIDs() bool {
	ids := r.firstColumn(r.sampleSize())
	return ids != nil && (r.height > 1 || len(slices.Compact(slices.Sorted(slices.Values(ids)))) == len(ids))
}

// startsCounting reports whether the first column goes up by one from row to row.
func (r reading) startsCounting() bool {
	ids := r.firstColumn(r.sampleSize())
	for i, id := range ids {
		if id != ids[0]+float64(i) {
			return false
		}
	}
	return len(ids) > 2
}
