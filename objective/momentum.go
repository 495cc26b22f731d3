package objective

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
)

// Momentum is the heavy-ball method, with its velocity carried by parallel transport.
const Momentum = "momentum"

var momentum = optimizer{
	name: Momentum, vectors: 1,
	formula: "m = {momentum} m + g, then x = Move(x, -a m), transporting m along (m starts at 0)",
	params: []Param{
		{Name: "momentum", Usage: "share of the velocity that a step keeps", Decay: true, Below: 1, Default: fixed(0.9), Search: between(0.01, 0.99)},
	},
	step: func(runs *cohort, c Config, k int) {
		g, m := runs.gradients(c.BatchAt(k)), runs.vectors[0]
		floats.AddScaledTo(m, g, c.Momentum, m)
		runs.moveCarrying(-c.StepSize(k), m, m)
	},
	// Against noise, little momentum is best. In the long run it multiplies the step by 1/(1-β).
	adapt: func(c Config, _ Hints) Config {
		c.Momentum = cmp.Or(c.Momentum, 0.01)
		c.Alpha *= 1 - c.Momentum
		return c
	},
}
