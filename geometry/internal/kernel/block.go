package kernel

import "unsafe"

// Lanes is Width lower triangles, interleaved: entry e of a lane is at e*Width + lane.
type Lanes []float64

// Block runs a set's kernels on Dim x Dim matrices, and owns their scratch space.
// What a method returns is valid until the next call.
type Block struct {
	*Set
	Dim, Size int

	m, g                Lanes
	t, work             []float64
	offset, floor, norm []float64 // one number for each lane
	illConditioned      []int     // lanes that need the Jacobi fallback

	// These are made when they are first needed.
	square                Lanes
	rotation, rows, terms []float64
}

// NewBlock returns a block for d x d matrices.
func (s *Set) NewBlock(d int) *Block {
	b := &Block{Set: s, Dim: d, Size: d * (d + 1) / 2, illConditioned: make([]int, 0, s.Width)}
	b.m, b.g = b.NewLanes(), b.NewLanes()
	b.t, b.work = b.alloc(record*d), b.alloc(2*polesAtOnce*d)
	b.offset, b.floor, b.norm = b.alloc(1), b.alloc(1), b.alloc(1)
	return b
}

// NewLanes returns room for one matrix in each lane.
func (b *Block) NewLanes() Lanes { return b.alloc(b.Size) }

func (b *Block) alloc(entries int) []float64 { return aligned(entries * b.Width) }

const cacheLine = 8 // float64s

// aligned returns n zeros that start a cache line, because a vector that straddles two takes two loads.
func aligned(n int) []float64 {
	buffer := make([]float64, n+cacheLine)
	skip := -(uintptr(unsafe.Pointer(&buffer[0])) / 8) % cacheLine
	return buffer[skip:][:n]
}

// Gather fills each lane with the one of points that index names for it.
func (b *Block) Gather(lanes Lanes, points []float64, index []int) {
	b.checkBounds(points, index)
	b.gather(lanes[:b.Size*b.Width], points, index, b.Size)
}

// Scatter is the reverse of Gather.
func (b *Block) Scatter(lanes Lanes, points []float64, index []int) {
	b.checkBounds(points, index)
	b.scatter(lanes[:b.Size*b.Width], points, index, b.Size)
}

func (b *Block) checkBounds(points []float64, index []int) {
	count := uint(len(points) / b.Size)
	for _, i := range index[:b.Width] {
		if uint(i) >= count {
			panic("geometry: point index out of range")
		}
	}
}

// Weigh multiplies the entries on and off the diagonal by different factors.
func (b *Block) Weigh(m Lanes, onDiagonal, offDiagonal float64) {
	b.weigh(m[:b.Size*b.Width], onDiagonal, offDiagonal, b.Dim)
}

// Accumulate adds each lane of m, times its weight, to sum.
func (b *Block) Accumulate(sum, m Lanes, weights []float64) {
	b.accumulate(sum[:b.Size*b.Width], m[:b.Size*b.Width], weights[:b.Width], b.Size)
}

// SquaredChord returns the trace of m + m⁻¹ - 2I, for m = l⁻¹ ccᵀ l⁻ᵀ. It overwrites c.
func (b *Block) SquaredChord(l, c Lanes) []float64 {
	copy(b.m, l)
	b.solve(b.m, c, b.Dim)
	b.solve(c, l, b.Dim)
	b.squaredNorm(b.norm, c, triangular, b.Dim)
	b.squaredNorm(b.floor, b.m, triangular, b.Dim)
	for lane, trace := range b.floor {
		b.norm[lane] += trace - 2*float64(b.Dim)
	}
	return b.norm
}

// How often squaredNorm counts an entry off the diagonal.
const triangular, symmetric = 1, 2
