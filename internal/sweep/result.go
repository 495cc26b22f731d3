package sweep

import (
	"cmp"
	"slices"

	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

// A Result is what a sweep measured, in the order of its targets, schedules and
// batch sizes.
type Result struct {
	MinLoss float64 `json:"min_loss"`
	// Critical has an entry for each target and schedule in which some batch size always arrived.
	Critical    []Critical `json:"critical"`
	Points      []Point    `json:"points"`
	Interrupted bool       `json:"interrupted,omitempty"`
}

// A Point is a measurement for one target. In a sweep, its FinalLoss is that of the
// first run to arrive.
type Point struct {
	objective.Point
	Epsilon float64 `json:"epsilon"`
}

// Critical is the cheapest point of a curve, among those in which every run
// arrived. A tie goes to the smaller batch size.
type Critical struct {
	Point
	// Tied are the smallest and the largest batch size whose interval overlaps its own.
	Tied [2]int `json:"tied_batch_sizes"`
	// AtEdge means that a cheaper batch size may lie just outside the range.
	AtEdge bool       `json:"at_edge"`
	Theory theory.Fit `json:"theory"`
}

// A Curve is the points of one schedule for one target.
type Curve struct {
	Epsilon  float64
	Schedule string
	Points   []objective.Point
	Critical *Critical // nil if there is none
}

// Curves groups the points by target, and those of each target by schedule.
func (r Result) Curves() [][]Curve {
	var targets [][]Curve
	for _, target := range chunkBy(r.Points, func(p Point) float64 { return p.Epsilon }) {
		var curves []Curve
		for _, points := range chunkBy(target, func(p Point) string { return p.Schedule }) {
			curves = append(curves, r.curve(points))
		}
		targets = append(targets, curves)
	}
	return targets
}

func (r Result) curve(points []Point) Curve {
	curve := Curve{Epsilon: points[0].Epsilon, Schedule: points[0].Schedule}
	for _, p := range points {
		curve.Points = append(curve.Points, p.Point)
	}
	for i, c := range r.Critical {
		if c.Epsilon == curve.Epsilon && c.Schedule == curve.Schedule {
			curve.Critical = &r.Critical[i]
		}
	}
	return curve
}

// chunkBy splits points into stretches with the same key.
func chunkBy[K comparable](points []Point, key func(Point) K) [][]Point {
	var chunks [][]Point
	for start, i := 0, 1; i <= len(points); i++ {
		if i == len(points) || key(points[i]) != key(points[start]) {
			chunks, start = append(chunks, points[start:i]), i
		}
	}
	return chunks
}

func (p Plan) result(jobs []*job, interrupted bool) Result {
	r := Result{MinLoss: p.Problem.MinLoss(), Critical: []Critical{}, Points: []Point{}, Interrupted: interrupted}
	for target, epsilon := range p.Epsilons {
		for _, j := range jobs {
			if j.points != nil {
				r.Points = append(r.Points, Point{j.points[target], epsilon})
			}
		}
	}
	for _, curve := range slices.Concat(r.Curves()...) {
		if arrived := curve.Arrived(); len(arrived) > 0 {
			r.Critical = append(r.Critical, curve.cheapest(arrived))
		}
	}
	return r
}

// Arrived returns the points in which every run reached the target. The means of
// the others leave out the slow runs, and so flatter them.
func (c Curve) Arrived() []objective.Point {
	return slices.DeleteFunc(slices.Clone(c.Points), func(p objective.Point) bool { return p.Reached < 1 })
}

func (c Curve) cheapest(arrived []objective.Point) Critical {
	best := slices.MinFunc(arrived, func(p, q objective.Point) int { return cmp.Compare(p.SFO, q.SFO) })
	b, smallest, largest := best.BatchSize, c.Points[0].BatchSize, c.Points[len(c.Points)-1].BatchSize
	tied := [2]int{b, b}
	for _, p := range arrived {
		if p.SFOCI[0] <= best.SFOCI[1] {
			tied = [2]int{min(tied[0], p.BatchSize), max(tied[1], p.BatchSize)}
		}
	}
	return Critical{
		Point: Point{best, c.Epsilon}, Tied: tied, AtEdge: b == largest || b == smallest && b > 1,
		Theory: theory.FitSteps(c.Schedule, arrived),
	}
}
