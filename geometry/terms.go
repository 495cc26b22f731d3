package geometry

import "slices"

// terms lists, for each of several points, the samples whose logarithms MeanLogs adds up.
// Point r has length of them, from r*stride on.
type terms struct {
	picks          []int
	weights        []float64 // nil if all are 1
	stride, length int
}

func (t *terms) weight(i int) float64 {
	if t.weights == nil {
		return 1
	}
	return t.weights[i]
}

// tally merges the repeats in batches that were drawn with replacement.
type tally struct {
	counts, picks []int // counts has a zero for each sample, between calls
	weights       []float64
	current       terms // kept here so that it does not escape to the heap
}

// eachBatch clears sums, which has a vector of that size for each batch of picks among n samples.
// It calls add with each batch's terms, and returns the size of a batch.
func (t *tally) eachBatch(sums []float64, size, n int, picks []int, add func(r int, t *terms)) (share int) {
	batches := len(sums) / size
	share = len(picks) / batches
	merge := worthMerging(picks, share, n, size)
	clear(sums)
	t.current = terms{length: share}
	for r := range batches {
		if t.current.picks = nth(picks, share, r); merge {
			t.current = t.merge(t.current.picks, share, n)
		}
		add(r, &t.current)
	}
	return share
}

// worthMerging reports whether batches of share picks among n samples of that size repeat
// enough to repay the counting. About share/2n of the draws in a small batch are repeats.
func worthMerging(picks []int, share, n, size int) bool {
	return share*size >= 64 && share*min(size, 8) >= 2*n && !isIncreasing(picks)
}

// merge returns the distinct terms of each batch of share picks among n samples. They are
// valid until the next call. Terms of weight 0 bring all the lists to one length.
func (t *tally) merge(picks []int, share, n int) terms {
	stride := min(share, n) + 1 // a repeat is written too, then overwritten
	total := len(picks) / share * stride
	t.counts = slices.Grow(t.counts[:0], n)[:n]
	t.picks, t.weights = slices.Grow(t.picks[:0], total)[:total], slices.Grow(t.weights[:0], total)[:total]
	longest := 0
	for r := range len(picks) / share {
		longest = max(longest, t.mergeOne(nth(t.picks, stride, r), nth(t.weights, stride, r), nth(picks, share, r)))
	}
	return terms{t.picks, t.weights, stride, longest}
}

// mergeOne writes the distinct picks of one batch and how often each occurs, and returns their number.
func (t *tally) mergeOne(distinct []int, weights []float64, batch []int) (found int) {
	counts := t.counts
	for _, pick := range batch {
		distinct[found] = pick
		if counts[pick]++; counts[pick] == 1 {
			found++
		}
	}
	for i, pick := range distinct[:found] {
		weights[i], counts[pick] = float64(counts[pick]), 0
	}
	for i := found; i < len(distinct); i++ {
		distinct[i], weights[i] = distinct[0], 0
	}
	return found
}

// isIncreasing recognises a pass over the data.
func isIncreasing(picks []int) bool {
	for i := 1; i < len(picks); i++ {
		if picks[i] <= picks[i-1] {
			return false
		}
	}
	return true
}
