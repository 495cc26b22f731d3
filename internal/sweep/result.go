package sweep

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/theory"
	"github.com/critbatch/critbatch/objective"
)

// A Result is what a sweep measured, in the order of its targets, schedules and
// batch sizes.
type Result struct {
	MinLoss float64 `json:"min_loss"`
	objective.Rule
	// Critical has an entry for each target and schedule that has several batch sizes, and a K at one.
	Critical    []Critical `json:"critical"`
	Points      []Point    `json:"points"`
	Interrupted bool       `json:"interrupted,omitempty"`

	criterion stats.Criterion
	gaveUp    string // names the limit on the runs
}

// A Point is a measurement for one target.
type Point struct {
	objective.Point
	Epsilon float64 `json:"epsilon"`
}

// Critical is the best point of a curve, as [stats.Criterion.Value] ranks those that have a K.
type Critical struct {
	Point
	// Tied are the other batch sizes that are as cheap.
	Tied []int `json:"tied_batch_sizes,omitempty"`
	// AtEdge means that a cheaper batch size may lie just outside the range.
	AtEdge bool       `json:"at_edge"`
	Theory theory.Fit `json:"theory"`
}

// A Curve is the points of one schedule for one target.
type Curve struct {
	Epsilon  float64
	Schedule string
	Points   []objective.Point
	Holding  []objective.Point // those of Points that have a K
	Critical *Critical         // nil if there is none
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
		if r.criterion.Holds(p.Point) {
			curve.Holding = append(curve.Holding, p.Point)
		}
	}
	for i, c := range r.Critical {
		if c.Epsilon == curve.Epsilon && c.Schedule == curve.Schedule {
			curve.Critical = &r.Critical[i]
		}
	}
	return curve
}

// chunkBy splits points into consecutive groups with the same key.
func chunkBy[K comparable](points []Point, key func(Point) K) [][]Point {
	var chunks [][]Point
	for start, i := 0, 1; i <= len(points); i++ {
		if i == len(points) || key(points[i]) != key(points[start]) {
			chunks, start = append(chunks, points[start:i]), i
		}
	}
	return chunks
}

func (p Plan) result(criterion stats.Criterion, jobs []*job, interrupted bool) Result {
	r := Result{MinLoss: p.Problem.MinLoss(), Rule: criterion.Rule, criterion: criterion, Critical: []Critical{}, Points: []Point{}, Interrupted: interrupted}
	r.gaveUp = fmt.Sprintf("Runs were given up at `max_steps=%d`.", p.Method.MaxSteps)
	if p.Method.MaxSteps == 0 {
		r.gaveUp = fmt.Sprintf("Runs were given up at about %g times the least cost, or where more steps did not help. `max_steps` sets a limit in place of that.", giveUpRatio(criterion))
	}
	for target, epsilon := range p.Epsilons {
		for _, j := range jobs {
			if j.points != nil {
				r.Points = append(r.Points, Point{j.points[target], epsilon})
			}
		}
	}
	for _, curve := range slices.Concat(r.Curves()...) {
		if len(curve.Holding) > 0 && len(curve.Points) > 1 {
			r.Critical = append(r.Critical, curve.best(criterion))
		}
	}
	return r
}

func (c Curve) best(criterion stats.Criterion) Critical {
	best := slices.MinFunc(c.Holding, func(p, q objective.Point) int { return cmp.Compare(criterion.Value(p), criterion.Value(q)) })
	b, smallest, largest := best.BatchSize, c.Points[0].BatchSize, c.Points[len(c.Points)-1].BatchSize
	return Critical{
		Point: Point{best, c.Epsilon}, Tied: criterion.TiedBatchSizes(best, c.Holding), AtEdge: b == largest || b == smallest && b > 1,
		Theory: theory.FitSteps(c.Schedule, c.Holding),
	}
}
