package objective

// RSGD is Riemannian stochastic gradient descent, the paper's Algorithm 1.
const RSGD = "rsgd"

var rsgd = optimizer{
	name: RSGD, formula: "x = Move(x, -a g)",
	step: func(runs *cohort, c Config, k int) {
		g := runs.gradients(c.BatchAt(k)) // grad f_B(x_k)
		runs.move(-c.StepSize(k), g)      // x_{k+1} = Exp(x_k, -α_k g)
	},
}
