package geometry

import (
	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry/internal/kernel"
)

// Batch applies a manifold's operations to many points in one call, and allocates
// nothing once it is warm. It holds scratch space, so each goroutine needs its own.
type Batch interface {
	// MeanLogs splits picks evenly among the points xs. For each point it writes
	// the mean of Log towards the points of data that its share indexes.
	// A large share takes the logarithm of a repeated point once. dst must not overlap the arguments.
	MeanLogs(dst, xs, data []float64, picks []int)
	// Logs writes Log(x, y) for each point y of ys, which may be dst.
	Logs(dst, x, ys []float64)
	// SquaredDistances writes Distance(x, y)² for each point y of ys.
	SquaredDistances(dst, x, ys []float64)
	// SquaredChords is a cheaper stand-in for SquaredDistances. For a distance r it
	// writes a number between r² and (2 sinh(r/2))², with an absolute rounding error.
	SquaredChords(dst, x, ys []float64)
	// Exps writes Exp(x, v) for each point of xs and its vector in vs.
	Exps(dst, xs, vs []float64)
	// Retracts is Exps with Retract in place of Exp.
	Retracts(dst, xs, vs []float64)
	// Transports carries each vector of vs from its point in xs to its point in ys. dst may be vs.
	Transports(dst, xs, ys, vs []float64)
	// ExpsCarrying moves each point of xs to Exp(x, v), and transports its vector in ws
	// along with it, both in place. ws may be vs.
	ExpsCarrying(xs, vs, ws []float64)
}

// NewBatch returns a Batch for m. For [SPD] it puts one matrix in each lane of the
// processor's vector registers; for other manifolds it loops.
func NewBatch(m Manifold) Batch {
	switch m := m.(type) {
	case SPD:
		return fastestSPDBatch(kernel.Best, m.Dim)
	case Poincare:
		return ballBatch{newLoopBatch(m)}
	}
	return newLoopBatch(m)
}

// Kernel names the code that SPD batches run on here: "avx512", "avx2", "neon" or "portable".
func Kernel() string { return kernel.Best.Name }

// nth returns point i of a flat set whose points have the given size.
func nth[T any](points []T, size, i int) []T { return points[i*size:][:size] }

type loopBatch struct {
	m     Manifold
	size  int
	log   []float64
	tally tally
}

func newLoopBatch(m Manifold) *loopBatch {
	return &loopBatch{m: m, size: m.Size(), log: make([]float64, m.Size())}
}

func (b *loopBatch) MeanLogs(dst, xs, data []float64, picks []int) {
	share := b.tally.eachBatch(dst, b.size, len(data)/b.size, picks, func(r int, t *terms) {
		for i, pick := range t.picks[:t.length] {
			b.m.Log(b.log, nth(xs, b.size, r), nth(data, b.size, pick))
			floats.AddScaled(nth(dst, b.size, r), t.weight(i), b.log)
		}
	})
	floats.Scale(1/float64(share), dst)
}

func (b *loopBatch) Logs(dst, x, ys []float64) {
	for i := range len(ys) / b.size {
		b.m.Log(nth(dst, b.size, i), x, nth(ys, b.size, i))
	}
}

func (b *loopBatch) SquaredDistances(dst, x, ys []float64) {
	for i := range len(ys) / b.size {
		distance := b.m.Distance(x, nth(ys, b.size, i))
		dst[i] = distance * distance
	}
}

func (b *loopBatch) SquaredChords(dst, x, ys []float64) { b.SquaredDistances(dst, x, ys) }

func (b *loopBatch) Exps(dst, xs, vs []float64)     { b.move(b.m.Exp, dst, xs, vs) }
func (b *loopBatch) Retracts(dst, xs, vs []float64) { b.move(b.m.Retract, dst, xs, vs) }

func (b *loopBatch) move(step func(dst, x, v []float64), dst, xs, vs []float64) {
	for i := range len(xs) / b.size {
		step(nth(dst, b.size, i), nth(xs, b.size, i), nth(vs, b.size, i))
	}
}

func (b *loopBatch) Transports(dst, xs, ys, vs []float64) {
	for i := range len(xs) / b.size {
		b.m.Transport(nth(dst, b.size, i), nth(xs, b.size, i), nth(ys, b.size, i), nth(vs, b.size, i))
	}
}

func (b *loopBatch) ExpsCarrying(xs, vs, ws []float64) {
	for i := range len(xs) / b.size {
		x, w := nth(xs, b.size, i), nth(ws, b.size, i)
		b.m.Exp(b.log, x, nth(vs, b.size, i))
		b.m.Transport(w, x, b.log, w)
		copy(x, b.log)
	}
}
