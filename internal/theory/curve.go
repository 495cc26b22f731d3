package theory

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/critbatch/critbatch/objective"
)

// A Curve is Theorem 3.10's number of steps as a function of the batch size b.
// The theorem's constants reduce to two:
//
//	K(b) = KInf b / (b - B0)     for constant and diminishing2, where b > B0
//	K(b) = KInf (1 + B0/b)²      for diminishing1
type Curve struct {
	Schedule string  `json:"-"`
	KInf     float64 `json:"k_inf,omitempty"`
	B0       float64 `json:"b0,omitempty"`
}

func (c Curve) hasPole() bool { return c.Schedule != objective.Diminishing1 }

// Steps returns K(b), which is +Inf where the theorem promises nothing.
func (c Curve) Steps(b float64) float64 {
	if c.hasPole() {
		return c.KInf * b / max(b-c.B0, 0)
	}
	return c.KInf * (1 + c.B0/b) * (1 + c.B0/b)
}

// CriticalBatchSize returns the b that minimises K(b) b.
func (c Curve) CriticalBatchSize() float64 {
	if c.hasPole() {
		return 2 * c.B0
	}
	return c.B0
}

// A Fit is the curve that lies closest to some measurements, and what it predicts.
type Fit struct {
	Curve
	// BatchSizes are the smallest and the largest that were fitted.
	BatchSizes [2]float64 `json:"batch_sizes,omitzero"`
	// Error is the root mean square of log(measured K / fitted K): about the relative error.
	Error float64 `json:"error,omitempty"`
	// Good means that Error is at most 0.1.
	Good bool `json:"fits"`
	// Predicted is the critical batch size, or 0 if there is an Objection to it.
	Predicted float64 `json:"predicted_batch_size,omitempty"`
	Objection string  `json:"objection,omitempty"`
}

const (
	minPoints    = 5
	maxError     = 0.1
	maxCostRatio = 2
)

// FitSteps fits a schedule's curve to points of rising batch size, by least
// squares on log K. Each must have a K.
func FitSteps(schedule string, points []objective.Point) Fit {
	if slices.ContainsFunc(points, func(p objective.Point) bool { return !isAlgorithm1(p.Config) || p.Warmup > 1 }) {
		return Fit{Objection: "the theorem is about " + algorithm1 + " and no warm-up"}
	}
	if !slices.Contains([]string{objective.Constant, objective.Diminishing1, objective.Diminishing2}, schedule) {
		return Fit{Objection: "the theorem has no curve for " + schedule}
	}
	curve := Curve{Schedule: schedule}
	points = slices.DeleteFunc(slices.Clone(points), func(p objective.Point) bool { return p.Steps == 0 })
	if curve.hasPole() {
		points = awayFromPole(points)
	}
	if len(points) < minPoints {
		return Fit{Objection: fmt.Sprintf("a fit needs %d batch sizes, and %d can be used", minPoints, len(points))}
	}

	fit := leastSquares(curve, points)
	fit.Good = fit.Error <= maxError
	switch critical := fit.CriticalBatchSize(); {
	case !fit.Good:
		fit.Objection = fmt.Sprintf("its curve does not fit (error %.0f%%)", 100*fit.Error)
	case critical < fit.BatchSizes[0] || critical > fit.BatchSizes[1]:
		fit.Objection = fmt.Sprintf("its curve fits (error %.1f%%), but has no minimum from %.0f to %.0f",
			100*fit.Error, fit.BatchSizes[0], fit.BatchSizes[1])
	default:
		fit.Predicted = critical
	}
	return fit
}

// awayFromPole drops the small batch sizes that cost over maxCostRatio times the least.
// Below its pole the curve says nothing, and yet runs there do dip below the target.
func awayFromPole(points []objective.Point) []objective.Point {
	least := math.Inf(1)
	for _, p := range points {
		least = min(least, p.SFO)
	}
	for len(points) > 0 && points[0].SFO > maxCostRatio*least {
		points = points[1:]
	}
	return points
}

// leastSquares searches over B0 alone, as the best KInf for a given B0 has a closed form.
func leastSquares(curve Curve, points []objective.Point) Fit {
	smallest, largest := float64(points[0].BatchSize), float64(points[len(points)-1].BatchSize)
	residuals := make([]float64, len(points))
	// As t runs over the reals, B0 runs over the values that keep K finite.
	fitAt := func(t float64) Fit {
		c := Curve{Schedule: curve.Schedule, KInf: 1, B0: smallest * math.Exp(t)}
		if c.hasPole() {
			c.B0 = smallest * c.B0 / (smallest + c.B0)
		}
		for i, p := range points {
			residuals[i] = math.Log(p.Steps / c.Steps(float64(p.BatchSize)))
		}
		mean, deviation := stat.PopMeanStdDev(residuals, nil)
		c.KInf = math.Exp(mean)
		return Fit{Curve: c, BatchSizes: [2]float64{smallest, largest}, Error: deviation}
	}

	// Each round narrows the grid to the neighbours of its best point.
	best, grid := 0.0, make([]float64, 41)
	for radius := 20.0; radius > 1e-9; radius /= 20 {
		floats.Span(grid, best-radius, best+radius)
		best = slices.MinFunc(grid, func(s, t float64) int { return cmp.Compare(fitAt(s).Error, fitAt(t).Error) })
	}
	return fitAt(best)
}
