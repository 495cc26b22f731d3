package objective

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
)

// The Riemannian Adam and AMSGrad of Bécigneul and Ganea, with one second moment for
// the whole point, and both moments corrected for their start at zero.
const (
	Adam    = "adam"
	AMSGrad = "amsgrad"
)

var (
	adam    = adaptive(Adam, "u = v", func(_, v float64) float64 { return v })
	amsgrad = adaptive(AMSGrad, "u = max(u, v)", math.Max)
)

// adaptive returns Adam with the second moment v replaced by keep(u, v), where u is what it last kept.
func adaptive(name, keepFormula string, keep func(u, v float64) float64) optimizer {
	return optimizer{
		name: name, vectors: 1, scalars: 2,
		formula: "m = {beta1} m + (1 - {beta1}) g, v = {beta2} v + (1 - {beta2}) |g|^2, " + keepFormula +
			", then x = Move(x, -a m / (1 - {beta1}^(k+1)) / (sqrt(u / (1 - {beta2}^(k+1))) + 1e-8)), transporting m along (m, v and u start at 0)",
		params: []Param{
			{Name: "beta1", Usage: "decay of the first moment", Decay: true, Below: 1, Default: fixed(0.9), Search: between(0.01, 0.99)},
			{Name: "beta2", Usage: "decay of the second moment", Decay: true, Below: 1, Default: fixed(0.999), Search: between(0.01, 0.9999)},
		},
		step: func(runs *cohort, c Config, k int) {
			g, m, v, u := runs.gradients(c.BatchAt(k)), runs.vectors[0], runs.scalars[0], runs.scalars[1]
			bias1, bias2 := 1-math.Pow(c.Beta1, float64(k+1)), 1-math.Pow(c.Beta2, float64(k+1))
			floats.Scale(c.Beta1, m)
			floats.AddScaled(m, 1-c.Beta1, g)
			for r := range v {
				d := nth(g, runs.size, r) // the gradient, and then the direction
				v[r] = c.Beta2*v[r] + (1-c.Beta2)*floats.Dot(d, d)
				u[r] = keep(u[r], v[r])
				floats.ScaleTo(d, 1/bias1/(math.Sqrt(u[r]/bias2)+1e-8), nth(m, runs.size, r))
			}
			runs.moveCarrying(-c.StepSize(k), g, m)
		},
		// Adam divides by the gradient's length, which is largest at the start.
		adapt: func(c Config, h Hints) Config {
			c.Beta1, c.Beta2 = cmp.Or(c.Beta1, 0.01), cmp.Or(c.Beta2, 0.999)
			c.Alpha *= h.FirstGradient(c.BatchSize)
			return c
		},
	}
}
