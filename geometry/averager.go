package geometry

import "gonum.org/v1/gonum/floats"

// An Averager takes means of batches of vectors. It holds scratch space, so each
// goroutine needs its own. The zero value is ready to use.
type Averager struct{ tally tally }

// Means splits picks evenly among the vectors of dst, and sets each to the mean of
// the vectors that its share indexes. All have that size.
func (a *Averager) Means(dst, vectors []float64, size int, picks []int) {
	share := a.tally.eachBatch(dst, size, len(vectors)/size, picks, func(r int, t *terms) {
		for i, pick := range t.picks[:t.length] {
			floats.AddScaled(nth(dst, size, r), t.weight(i), nth(vectors, size, pick))
		}
	})
	floats.Scale(1/float64(share), dst)
}
