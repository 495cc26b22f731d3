// Package stats turns runs into points. It decides how many runs to make, when to give
// them up, how wide an interval is and what counts as a tie, for every command alike.
package stats

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/objective"
)

// Quantile95 is the half-width of a 95% interval, in standard errors, for a mean of n values.
func Quantile95(n int) float64 { return distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(0.975) }

// shareInterval is Wilson's 95% interval for a share of n runs.
func shareInterval(share float64, n int) [2]float64 {
	z := distuv.UnitNormal.Quantile(0.975)
	pull := z * z / float64(n)
	middle, half := share+pull/2, math.Sqrt(pull*(share*(1-share)+pull/4))
	return [2]float64{max((middle-half)/(1+pull), 0), min((middle+half)/(1+pull), 1)}
}

// StandardError returns that of a point's SFO.
func StandardError(p objective.Point) float64 {
	reached := p.Runs - p.Diverged - p.OutOfSteps
	if reached < 2 {
		return 0
	}
	return (p.SFOCI[1] - p.SFO) / Quantile95(reached)
}

// Summarise makes a point of the runs that were not abandoned. With together, they all
// took the same steps by design. Otherwise the means are over those that reached the target.
func Summarise(c objective.Config, outcomes []objective.Outcome, together bool) objective.Point {
	p := objective.Point{Config: c}
	var steps, costs, losses []float64
	for _, o := range outcomes {
		switch o.Status {
		case objective.Abandoned:
			continue
		case objective.Diverged:
			p.Diverged++
		case objective.OutOfSteps:
			p.OutOfSteps++
		case objective.Reached:
		}
		if p.Runs++; together || o.Status == objective.Reached {
			steps, costs = append(steps, float64(o.Steps)), append(costs, float64(o.Cost))
			if o.HasLoss {
				losses = append(losses, o.Loss)
			}
		}
	}
	if p.Runs > 0 {
		p.Reached = float64(p.Runs-p.Diverged-p.OutOfSteps) / float64(p.Runs)
		p.ReachedCI = shareInterval(p.Reached, p.Runs)
	}
	p.Steps, p.SFO, p.FinalLoss = mean(steps), mean(costs), mean(losses)
	p.SFOCI = [2]float64{p.SFO, p.SFO}
	if n := len(costs); !together && n > 1 && p.Steps > 0 {
		// That n runs agree leaves room for 3 in n to take a step more, or one less.
		step := p.SFO / p.Steps
		margin := Quantile95(n) * stat.StdDev(costs, nil) / math.Sqrt(float64(n))
		if margin == 0 {
			margin = 3 * step / float64(n)
		}
		p.SFOCI = [2]float64{max(p.SFO-margin, min(step, p.SFO)), p.SFO + margin}
	}
	return p
}

func mean(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return stat.Mean(values, nil)
}

// QuantileOverMean returns a quantile of a chi-squared variable, over its mean.
func QuantileOverMean(share, freedom float64) float64 {
	return distuv.ChiSquared{K: freedom}.Quantile(share) / freedom
}
