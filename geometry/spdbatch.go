package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry/internal/kernel"
)

// spdBatch deals points out to the lanes of a kernel block and collects the results.
// Lanes without work of their own repeat the last lane that has some, so that they
// hold nothing harder to compute with, and may write their results over its own.
type spdBatch struct {
	block              *kernel.Block
	size, width        int
	index              []int // the point in each lane
	base, operand, sum kernel.Lanes
}

func newSPDBatch(block *kernel.Block) *spdBatch {
	return &spdBatch{
		block: block, size: block.Size, width: block.Width, index: make([]int, block.Width),
		base: block.NewLanes(), operand: block.NewLanes(), sum: block.NewLanes(),
	}
}

// MeanLogs gives each point one lane while there are enough points to fill a block,
// and shares the lanes out among the points that remain.
func (b *spdBatch) MeanLogs(dst, xs, data []float64, picks []int) {
	points := len(xs) / b.size
	share := len(picks) / points
	for first := 0; first < points; {
		count, lanesEach := b.split(points-first, share)
		b.deal(first, count, lanesEach)
		b.block.Gather(b.base, xs, b.index)
		sum := b.sumLogs(data, picks[first*share:][:count*share], count, lanesEach)
		b.block.Weigh(sum, 1/float64(share), math.Sqrt2/float64(share))
		if lanesEach == 1 {
			b.block.Scatter(sum, dst, b.deal(first, count, 1))
		} else {
			b.addLanes(dst[first*b.size:][:count*b.size], sum, lanesEach)
		}
		first += count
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

// sumLogs returns, in each lane, the sum of the logarithms from its base point
// towards every lanesEach-th sample of that point's share of picks.
func (b *spdBatch) sumLogs(data []float64, picks []int, count, lanesEach int) kernel.Lanes {
	share := len(picks) / count
	for done := 0; done < share; done += lanesEach {
		live := min(lanesEach, share-done)
		b.dealSamples(picks[done:], share, count, lanesEach, live)
		b.block.Gather(b.operand, data, b.index)
		logs := b.block.Log(b.base, b.operand)
		if live < lanesEach {
			for from := 0; from < len(logs); from += lanesEach {
				clear(logs[from+live : from+lanesEach])
			}
		}
		switch {
		case share <= lanesEach:
			return logs
		case done == 0:
			copy(b.sum, logs)
		default:
			floats.Add(b.sum, logs)
		}
	}
	return b.sum
}

// dealSamples fills the index with the first live picks of each of count shares.
func (b *spdBatch) dealSamples(picks []int, share, count, lanesEach, live int) {
	for offset := range lanesEach {
		from := min(offset, live-1)
		for lane := offset; lane < count*lanesEach; lane, from = lane+lanesEach, from+share {
			b.index[lane] = picks[from]
		}
	}
	for lane := count * lanesEach; lane < b.width; lane++ {
		b.index[lane] = b.index[lane-1]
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

// eachBlock gathers a block of points at a time into lanes, and calls do with the
// range that they came from.
func (b *spdBatch) eachBlock(lanes kernel.Lanes, points []float64, do func(first, count int)) {
	for first, total := 0, len(points)/b.size; first < total; first += b.width {
		count := min(b.width, total-first)
		b.block.Gather(lanes, points, b.deal(first, count, 1))
		do(first, count)
	}
}

// fromOne is eachBlock for the points ys, with x as the base in every lane.
func (b *spdBatch) fromOne(x, ys []float64, do func(first, count int)) {
	if len(ys) > 0 {
		b.block.Gather(b.base, x, b.deal(0, 1, 1))
		b.eachBlock(b.operand, ys, do)
	}
}

func (b *spdBatch) Logs(dst, x, ys []float64) {
	b.fromOne(x, ys, func(_, _ int) { b.scatterTangents(dst, b.block.Log(b.base, b.operand)) })
}

func (b *spdBatch) SquaredDistances(dst, x, ys []float64) {
	b.fromOne(x, ys, func(first, count int) { copy(dst[first:][:count], b.block.SquaredDistance(b.base, b.operand)) })
}

// SquaredChords sums 4 sinh²(l/2) where the squared distance sums l², over the
// logarithms l of the eigenvalues of X⁻¹Y. That takes two traces and no logarithm.
func (b *spdBatch) SquaredChords(dst, x, ys []float64) {
	b.fromOne(x, ys, func(first, count int) { copy(dst[first:][:count], b.block.SquaredChord(b.base, b.operand)) })
}

func (b *spdBatch) Exps(dst, xs, vs []float64)     { b.move((*kernel.Block).Exp, dst, xs, vs) }
func (b *spdBatch) Retracts(dst, xs, vs []float64) { b.move((*kernel.Block).Retract, dst, xs, vs) }

func (b *spdBatch) move(step func(*kernel.Block, kernel.Lanes, kernel.Lanes) kernel.Lanes, dst, xs, vs []float64) {
	b.eachBlock(b.base, xs, func(_, _ int) { b.block.Scatter(step(b.block, b.base, b.tangents(vs)), dst, b.index) })
}

func (b *spdBatch) Transports(dst, xs, ys, vs []float64) {
	b.eachBlock(b.base, xs, func(_, _ int) {
		b.block.Gather(b.operand, ys, b.index)
		b.block.SetRotation(b.base, b.operand)
		b.scatterTangents(dst, b.block.Rotate(b.tangents(vs)))
	})
}

func (b *spdBatch) ExpsCarrying(xs, vs, ws []float64) {
	b.eachBlock(b.base, xs, func(_, _ int) {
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
