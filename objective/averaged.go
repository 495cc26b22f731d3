package objective

// Averaged is RSGD whose result is the running geodesic mean of its iterates (Polyak and Ruppert).
const Averaged = "averaged"

var averaged = optimizer{
	name: Averaged, vectors: 1, averages: true,
	formula: "x = Move(x, -a g), then y = Exp(y, Log(y, x) / (k+1)); the result is y",
	step: func(runs *cohort, c Config, k int) {
		rsgd.step(runs, c, k)
		runs.approach(runs.vectors[0], 1/float64(k+1))
	},
	// The mean removes the noise, so the steps can stay long.
	adapt: func(c Config, h Hints) Config {
		c.Alpha = h.FullStep(c.BatchSize)
		return c
	},
}
