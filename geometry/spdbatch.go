package geometry

import (
	"math"
	"slices"

	"github.com/critbatch/critbatch/geometry/internal/kernel"
)

// spdBatch deals points out to the lanes of a kernel block and collects the results.
// Lanes without work of their own repeat the last lane that has some, so that they
// hold nothing harder to compute with, and may write their results over its own.
type spdBatch struct {
	block              *kernel.Block
	size, width        int
	index              []int     // the point in each lane
	weights, ones      []float64 // of each lane's logarithm
	base, operand, sum kernel.Lanes
	tally              tally
	rowwise            *spdBatch // takes the work that would leave too many lanes idle; may be nil
}

func newSPDBatch(block *kernel.Block) *spdBatch {
	return &spdBatch{
		block: block, size: block.Size, width: block.Width,
		index: make([]int, block.Width), weights: make([]float64, block.Width), ones: slices.Repeat([]float64{1}, block.Width),
		base: block.NewLanes(), operand: block.NewLanes(), sum: block.NewLanes(),
	}
}

// rowwiseDim is the order from which one matrix at a time is as fast as a full block.
// Below it, the share of the lanes that must be busy to be faster is about d/rowwiseDim.
const rowwiseDim = 128

// fastestSPDBatch returns a batch of set's kernels that takes the faster way for each job.
func fastestSPDBatch(set *kernel.Set, d int) *spdBatch {
	if set == kernel.Portable || d*set.Width < rowwiseDim {
		return newSPDBatch(set.NewBlock(d))
	}
	rowwise := newSPDBatch(set.NewRowwiseBlock(d))
	if d >= rowwiseDim {
		return rowwise
	}
	b := newSPDBatch(set.NewBlock(d))
	b.rowwise = rowwise
	return b
}

// tooIdle reports whether so few matrices in that many blocks are better left to rowwise.
func (b *spdBatch) tooIdle(matrices, blocks int) bool {
	return matrices*rowwiseDim <= blocks*b.width*b.block.Dim
}

// MeanLogs gives each point one lane while there are enough points to fill a block,
// and shares the lanes out among the points that remain.
func (b *spdBatch) MeanLogs(dst, xs, data []float64, picks []int) {
	points, n := len(xs)/b.size, len(data)/b.size
	share := len(picks) / points
	mostTerms, merge := share, worthMerging(picks, share, n, b.size)
	if merge {
		mostTerms = min(share, n)
	}
	for first := 0; first < points; {
		count, lanesEach := b.split(points-first, mostTerms)
		means, bases := dst[first*b.size:][:count*b.size], xs[first*b.size:][:count*b.size]
		batches := picks[first*share:][:count*share]
		first += count
		t := terms{picks: batches, stride: share, length: share}
		if merge {
			t = b.tally.merge(batches, share, n)
		}
		if b.rowwise != nil && b.tooIdle(count*t.length, (t.length+lanesEach-1)/lanesEach) {
			b.rowwise.MeanLogs(means, bases, data, batches)
			continue
		}
		b.block.Gather(b.base, bases, b.deal(0, count, lanesEach))
		sum := b.sumLogs(data, &t, count, lanesEach)
		b.block.Weigh(sum, 1/float64(share), math.Sqrt2/float64(share))
		if lanesEach == 1 {
			b.block.Scatter(sum, means, b.deal(0, count, 1))
		} else {
			b.addLanes(means, sum, lanesEach)
		}
	}
}

// split chooses how many of the remaining points go into the next block, and how
// many lanes each gets. Either all their samples fit at once, or no lane is left idle.
func (b *spdBatch) split(points, share int) (count, lanesEach int) {
	if points*share <= b.width {
		return points, share
	}
	count, lanesEach = b.width, 1
	for count > points && lanesEach < share {
		count, lanesEach = count/2, lanesEach*2
	}
	return min(count, points), lanesEach
}

// deal gives each of count consecutive points that many lanes, and returns the index.
func (b *spdBatch) deal(first, count, lanesEach int) []int {
	if lanesEach == 1 { // the usual case, without a branch for each lane
		for lane := range b.index {
			b.index[lane] = first + min(lane, count-1)
		}
		return b.index
	}
	point, left := first, lanesEach
	for lane := range b.index {
		b.index[lane] = point
		if left--; left == 0 && point < first+count-1 {
			point, left = point+1, lanesEach
		}
	}
	return b.index
}

// sumLogs returns, in each lane, the weighted sum of the logarithms from its base point
// towards every lanesEach-th of that point's terms.
func (b *spdBatch) sumLogs(data []float64, t *terms, count, lanesEach int) kernel.Lanes {
	for done := 0; done < t.length; done += lanesEach {
		live := min(lanesEach, t.length-done)
		dealTerms(b.index, t.picks[done:], t.stride, count, lanesEach, live)
		b.block.Gather(b.operand, data, b.index)
		logs := b.block.Log(b.base, b.operand)
		switch {
		case t.weights != nil:
			dealTerms(b.weights, t.weights[done:], t.stride, count, lanesEach, live)
		case t.length == lanesEach:
			return logs
		default:
			copy(b.weights, b.ones)
		}
		for point := 0; point < count && live < lanesEach; point++ {
			clear(nth(b.weights, lanesEach, point)[live:])
		}
		if done == 0 {
			clear(b.sum)
		}
		b.block.Accumulate(b.sum, logs, b.weights)
	}
	return b.sum
}

// dealTerms fills lanes with the first live values of each of count lists, which are stride apart.
func dealTerms[T any](lanes, lists []T, stride, count, lanesEach, live int) {
	for offset := range lanesEach {
		from := min(offset, live-1)
		for lane := offset; lane < count*lanesEach; lane, from = lane+lanesEach, from+stride {
			lanes[lane] = lists[from]
		}
	}
	for lane := count * lanesEach; lane < len(lanes); lane++ {
		lanes[lane] = lanes[lane-1]
	}
}

// addLanes sets each vector of dst to the sum of its own lanes.
func (b *spdBatch) addLanes(dst []float64, lanes kernel.Lanes, lanesEach int) {
	for point := range len(dst) / b.size {
		for e := range b.size {
			var sum float64
			for _, value := range lanes[e*b.width+point*lanesEach:][:lanesEach] {
				sum += value
			}
			dst[point*b.size+e] = sum
		}
	}
}

// eachBlock deals out the points from first up to end, a block at a time, and calls do
// with the batch that has them and their range.
func (b *spdBatch) eachBlock(first, end int, do func(b *spdBatch, first, count int)) {
	for ; first < end; first += b.width {
		count := min(b.width, end-first)
		if b.rowwise != nil && b.tooIdle(count, 1) {
			b.rowwise.eachBlock(first, end, do)
			return
		}
		b.deal(first, count, 1)
		do(b, first, count)
	}
}

// fromOne calls do for each block of ys, in the operand, with x as the base in every lane.
func (b *spdBatch) fromOne(x, ys []float64, do func(b *spdBatch, first, count int)) {
	var based *spdBatch
	b.eachBlock(0, len(ys)/b.size, func(b *spdBatch, first, count int) {
		if b != based {
			b.block.Gather(b.base, x, b.deal(0, 1, 1))
			b.deal(first, count, 1)
			based = b
		}
		b.block.Gather(b.operand, ys, b.index)
		do(b, first, count)
	})
}

// fromEach calls do for each block of xs, in the base.
func (b *spdBatch) fromEach(xs []float64, do func(b *spdBatch)) {
	b.eachBlock(0, len(xs)/b.size, func(b *spdBatch, _, _ int) {
		b.block.Gather(b.base, xs, b.index)
		do(b)
	})
}

func (b *spdBatch) Logs(dst, x, ys []float64) {
	b.fromOne(x, ys, func(b *spdBatch, _, _ int) { b.scatterTangents(dst, b.block.Log(b.base, b.operand)) })
}

func (b *spdBatch) SquaredDistances(dst, x, ys []float64) {
	b.fromOne(x, ys, func(b *spdBatch, first, count int) {
		copy(dst[first:][:count], b.block.SquaredDistance(b.base, b.operand))
	})
}

// SquaredChords sums 4 sinh²(l/2) where the squared distance sums l², over the
// logarithms l of the eigenvalues of X⁻¹Y. That takes two traces and no logarithm.
func (b *spdBatch) SquaredChords(dst, x, ys []float64) {
	b.fromOne(x, ys, func(b *spdBatch, first, count int) {
		copy(dst[first:][:count], b.block.SquaredChord(b.base, b.operand))
	})
}

func (b *spdBatch) Exps(dst, xs, vs []float64) {
	b.fromEach(xs, func(b *spdBatch) { b.block.Scatter(b.block.Exp(b.base, b.tangents(vs)), dst, b.index) })
}

func (b *spdBatch) Retracts(dst, xs, vs []float64) {
	b.fromEach(xs, func(b *spdBatch) { b.block.Scatter(b.block.Retract(b.base, b.tangents(vs)), dst, b.index) })
}

func (b *spdBatch) Transports(dst, xs, ys, vs []float64) {
	b.fromEach(xs, func(b *spdBatch) {
		b.block.Gather(b.operand, ys, b.index)
		b.block.SetRotation(b.base, b.operand)
		b.scatterTangents(dst, b.block.Rotate(b.tangents(vs)))
	})
}

func (b *spdBatch) ExpsCarrying(xs, vs, ws []float64) {
	b.fromEach(xs, func(b *spdBatch) {
		b.block.Scatter(b.block.ExpWithRotation(b.base, b.tangents(vs)), xs, b.index)
		b.scatterTangents(ws, b.block.Rotate(b.tangents(ws)))
	})
}

// tangents gathers the indexed vectors of vs into the operand, as symmetric matrices.
func (b *spdBatch) tangents(vs []float64) kernel.Lanes {
	b.block.Gather(b.operand, vs, b.index)
	b.block.Weigh(b.operand, 1, 1/math.Sqrt2)
	return b.operand
}

// scatterTangents is the reverse of tangents. It overwrites matrices.
func (b *spdBatch) scatterTangents(dst []float64, matrices kernel.Lanes) {
	b.block.Weigh(matrices, 1, math.Sqrt2)
	b.block.Scatter(matrices, dst, b.index)
}
