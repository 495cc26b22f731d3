package objective

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
)

// SVRG is the Riemannian stochastic variance-reduced gradient of Zhang, Reddi and Sra.
const SVRG = "svrg"

var svrg = optimizer{
	name: SVRG, vectors: 2, reducesVariance: true,
	formula: "x = Move(x, -a (g - T(g_s - G_s))), where s is x as it was at the last multiple of {inner} steps, " +
		"g_s and G_s are the batch's and the full gradient at s, and T transports from s to x",
	params: []Param{{
		Name: "inner", Usage: "steps between snapshots", Integer: true, Default: oneEpoch,
		Search: func(h Hints) (float64, float64) { return 1, 4 * float64(h.Samples) },
	}},
	step: func(runs *cohort, c Config, k int) {
		snapshot, full := runs.vectors[0], runs.vectors[1]
		if k%c.Inner == 0 {
			copy(snapshot, runs.xs)
			runs.fullGradients(full)
		}
		g, noise := runs.gradientsAlsoAt(snapshot, c.BatchAt(k))
		floats.AddScaled(noise, -runs.gradientScale, full)
		runs.oracle.Transports(noise, snapshot, runs.xs, noise)
		floats.Sub(g, noise)
		runs.move(-c.StepSize(k), g)
	},
	// Unless one exact step is enough, it takes steps that the stiffest curvature allows,
	// shorter for a noisier batch, and as many as undo most of a snapshot's error or cost
	// little beside it.
	adapt: func(c Config, h Hints) Config {
		share := h.leastCurvature() / h.Bias.Curvature
		if b := float64(c.BatchSize); h.Residual.Excess > 1 {
			share = h.leastCurvature() / h.Noise[len(h.Noise)-1].Curvature * b / (b + 3)
		}
		c.Alpha, c.Inner = share*h.FullStep(c.BatchSize), cmp.Or(c.Inner, max(int(4/share), min(h.Samples/(32*c.BatchSize), 16)))
		return c
	},
}
