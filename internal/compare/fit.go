package compare

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/critbatch/critbatch/internal/stats"
)

// An Exponent is the p of a power law c (epsilon - f*)^p, by least squares in the logarithms.
type Exponent struct {
	Value float64 `json:"value"`
	// CI is its 95% interval, from the scatter about the law. Two targets give none.
	CI      *[2]float64 `json:"ci"`
	Targets int         `json:"targets"`
}

// fit returns nil unless two finished studies have the quantity.
func fit(rows []Row, quantity func(Row) float64) *Exponent {
	var x, y []float64
	for _, r := range rows {
		if r.done() && r.excess() > 0 && quantity(r) > 0 {
			x, y = append(x, math.Log(r.excess())), append(y, math.Log(quantity(r)))
		}
	}
	n := len(x)
	if n < 2 {
		return nil
	}
	intercept, slope := stat.LinearRegression(x, y, nil, false)
	e := &Exponent{Value: slope, Targets: n}
	if n > 2 {
		var squares float64
		for i := range x {
			residual := y[i] - intercept - slope*x[i]
			squares += residual * residual
		}
		// A line leaves n-2 degrees of freedom, as a mean of n-1 values does.
		half := stats.Quantile95(n-1) * math.Sqrt(squares/float64(n-2)/(float64(n-1)*stat.Variance(x, nil)))
		e.CI = &[2]float64{slope - half, slope + half}
	}
	return e
}
