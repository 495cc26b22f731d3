package geometry

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// ballBatch is a loopBatch that is faster at the two operations that runs spend most on.
type ballBatch struct{ *loopBatch }

// MeanLogs works in stages on a few logarithms at a time. Each is a long chain of roots and
// divisions, and the processor overlaps the chains only where nothing lies between them.
func (b ballBatch) MeanLogs(dst, xs, data []float64, picks []int) {
	var stage ballStage
	share := b.tally.eachBatch(dst, b.size, len(data)/b.size, picks, func(r int, t *terms) {
		roomX := room(nth(xs, b.size, r))
		for i, pick := range t.picks[:t.length] {
			x, y := nth(xs, b.size, r), nth(data, b.size, pick)
			l := &stage.logs[stage.count]
			l.point, l.pick, l.weight, l.roomX, l.rooms, l.chord2 = r, pick, t.weight(i), roomX, roomX*room(y), squaredChord(x, y)
			if stage.count++; stage.count == len(stage.logs) {
				stage.flush(dst, xs, data, b.size)
			}
		}
	})
	stage.flush(dst, xs, data, b.size)
	floats.Scale(1/float64(share), dst)
}

// ballStage holds logarithms that are measured, and not yet added to their points' sums.
type ballStage struct {
	count int
	logs  [16]struct {
		point, pick                  int
		weight, roomX, rooms, chord2 float64
	}
}

func (s *ballStage) flush(sums, xs, data []float64, size int) {
	logs := s.logs[:s.count]
	for i := range logs {
		logs[i].weight *= logScale(logs[i].chord2, logs[i].rooms)
	}
	for i := range logs {
		l := &logs[i]
		sum, x, y := nth(sums, size, l.point), nth(xs, size, l.point), nth(data, size, l.pick)
		onChord, onX := l.weight*l.roomX, l.weight*l.chord2
		for k, xk := range x {
			sum[k] += onChord*(y[k]-xk) - onX*xk
		}
	}
	s.count = 0
}

// SquaredChords writes (2 sinh(r/2))², which takes no logarithm.
func (b ballBatch) SquaredChords(dst, x, ys []float64) {
	roomX := room(x)
	for i := range len(ys) / b.size {
		y := nth(ys, b.size, i)
		if dst[i] = 4 * squaredChord(x, y) / (roomX * room(y)); dst[i] < 0 { // y has left the ball
			dst[i] = math.NaN()
		}
	}
}
