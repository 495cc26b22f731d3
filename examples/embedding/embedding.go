package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

// maxNorm keeps the points where float64 can tell them apart.
const maxNorm = 1 - 1e-5

// An embedding gives each node of a hierarchy a point in the ball.
type embedding struct {
	hierarchy
	ball              geometry.Poincare
	points, gradients [][]float64
	// moving lists the nodes that have a gradient, and isMoving marks them.
	moving   []int
	isMoving []bool

	distances, shares, log []float64 // scratch space
}

func newEmbedding(h hierarchy, dim int, rng *rand.Rand) *embedding {
	flat := make([]float64, len(h.names)*dim)
	gradients := slices.Collect(slices.Chunk(slices.Clone(flat), dim))
	for i := range flat {
		flat[i] = 1e-4 * (2*rng.Float64() - 1)
	}
	return &embedding{
		hierarchy: h, ball: geometry.Poincare{Dim: dim}, points: slices.Collect(slices.Chunk(flat, dim)), gradients: gradients,
		isMoving: make([]bool, len(h.names)), log: make([]float64, dim),
	}
}

// loss is d(u, v) + log Σ exp(-d(u, w)), for nodes u, v, ... and all w from v on. It
// leaves each w's distance, and its share of the sum, in the scratch space.
func (e *embedding) loss(nodes []int) float64 {
	e.distances, e.shares = e.distances[:0], e.shares[:0]
	for _, w := range nodes[1:] {
		d := e.ball.Distance(e.points[nodes[0]], e.points[w])
		e.distances, e.shares = append(e.distances, d), append(e.shares, math.Exp(-d))
	}
	sum := floats.Sum(e.shares)
	floats.Scale(1/sum, e.shares)
	return e.distances[0] + math.Log(sum)
}

// addGradient adds that of loss. The gradient of d(x, y) at x is -Log(x, y) / d.
func (e *embedding) addGradient(nodes []int) {
	e.loss(nodes)
	e.shares[0]--
	for i, w := range nodes[1:] {
		if d := e.distances[i]; d > 0 {
			e.addLog(nodes[0], w, e.shares[i]/d)
			e.addLog(w, nodes[0], e.shares[i]/d)
		}
	}
}

func (e *embedding) addLog(from, to int, weight float64) {
	e.ball.Log(e.log, e.points[from], e.points[to])
	floats.AddScaled(e.gradients[from], weight, e.log)
	if !e.isMoving[from] {
		e.isMoving[from], e.moving = true, append(e.moving, from)
	}
}

// descend takes a step of Riemannian SGD, and clears the gradients.
func (e *embedding) descend(stepSize float64) {
	for _, node := range e.moving {
		x, g := e.points[node], e.gradients[node]
		floats.Scale(-stepSize, g)
		e.ball.Exp(x, x, g)
		if squared := floats.Dot(x, x); squared > maxNorm*maxNorm {
			floats.Scale(maxNorm/math.Sqrt(squared), x)
		}
		clear(g)
		e.isMoving[node] = false
	}
	e.moving = e.moving[:0]
}

// reconstruction ranks each node's ancestors among the unrelated nodes, by distance.
func (e *embedding) reconstruction() (meanRank, meanAveragePrecision float64) {
	var pairs, nodes float64
	for u, ancestors := range e.ancestors {
		var near, unrelated []float64
		for w, y := range e.points {
			if d := e.ball.Distance(e.points[u], y); !e.related(u, w) {
				unrelated = append(unrelated, d)
			} else if w != u {
				near = append(near, d)
			}
		}
		slices.Sort(near)
		for i, d := range near {
			nearer := floats.Count(func(other float64) bool { return other < d }, unrelated)
			meanRank += float64(1 + nearer)
			meanAveragePrecision += float64(i+1) / float64(i+1+nearer) / float64(len(ancestors))
		}
		pairs, nodes = pairs+float64(len(ancestors)), nodes+float64(min(len(ancestors), 1))
	}
	return meanRank / pairs, meanAveragePrecision / nodes
}

func (e *embedding) word2vec() []byte {
	text := fmt.Appendln(nil, len(e.points), e.ball.Dim)
	for node, x := range e.points {
		text = append(text, e.names[node]...)
		for _, coordinate := range x {
			text = fmt.Appendf(text, " %v", coordinate)
		}
		text = append(text, '\n')
	}
	return text
}
