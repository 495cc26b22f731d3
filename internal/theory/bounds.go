package theory

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/critbatch/critbatch/objective"
)

// A Report sets the theorems' bounds beside what a trace measured.
type Report struct {
	Runs  int `json:"runs"`
	Steps int `json:"steps"`
	Constants
	Bounds []Bound `json:"bounds"`
}

// A Bound is one theorem's limit on the mean of a quantity over the steps k < K.
type Bound struct {
	Theorem  string  `json:"theorem"`
	Quantity string  `json:"quantity"`
	Measured float64 `json:"measured"`
	// Limit is 0 if the runs break an assumption of the theorem. Unmet then names it.
	Limit float64 `json:"bound,omitempty"`
	Unmet string  `json:"unmet,omitempty"`
}

// Report evaluates Theorems 3.4, 3.8 and 3.9.
func (t Trace) Report() Report {
	steps := len(t.Steps) - 1
	k := float64(steps)
	var squaredGradient, v, meanAlpha float64
	for i, step := range t.Steps[:steps] {
		squaredGradient += step.SquaredGradient / k
		v += step.V / k
		meanAlpha += t.config.StepSize(i) / k
	}

	c, alpha := t.Constants, t.config.Alpha
	noise := c.Sigma2 / float64(t.config.BatchSize)
	smooth := (2*(t.Steps[0].Loss-t.minLoss)/(alpha*k) + c.L*alpha*noise) / (2 - c.L*alpha)
	// Theorem 3.8 is Theorem 3.9 for a constant step size.
	bounded := c.Zeta/2*(noise+c.G*c.G)*meanAlpha + c.D*c.D/(2*t.config.StepSize(steps-1)*k)

	m := t.method
	method := cmp.Or(
		assume(isAlgorithm1(t.config), "needs "+algorithm1),
		assume(m.Sampling == objective.SamplingIID && m.Gradient == objective.GradientMean && m.Retraction == objective.RetractionExp,
			"needs iid sampling, the mean gradient and exp"))
	constant := assume(t.config.Schedule == objective.Constant && t.config.Warmup <= 1, "needs a constant step size")
	decreasing := assume(t.config.Decreasing(), "needs a decreasing step size")
	small := assume(alpha < 2/c.L, fmt.Sprintf("needs alpha below 2/L = %.3g", 2/c.L))

	return Report{Runs: t.Runs, Steps: steps, Constants: c, Bounds: []Bound{
		newBound("3.4", "squared gradient norm", squaredGradient, smooth, cmp.Or(method, constant, small)),
		newBound("3.8", "V_k(x*)", v, bounded, cmp.Or(method, constant)),
		newBound("3.9", "V_k(x*)", v, bounded, cmp.Or(method, decreasing)),
	}}
}

const algorithm1 = "rsgd with a fixed batch size"

func isAlgorithm1(c objective.Config) bool { return c.Optimizer == "" && c.Growth == 0 }

// assume returns the message unless the assumption holds.
func assume(holds bool, message string) string {
	if holds {
		return ""
	}
	return message
}

func newBound(theorem, quantity string, measured, limit float64, unmet string) Bound {
	if unmet != "" {
		limit = 0
	}
	return Bound{theorem, quantity, measured, limit, unmet}
}

// WriteText writes the constants, and the bounds as a table.
func (r Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Traced runs: %d. Steps: %d. sigma^2 = %.4g, G = %.4g, D = %.4g, zeta = %.4g, L = %.4g.\n\n",
		r.Runs, r.Steps, r.Sigma2, r.G, r.D, r.Zeta, r.L)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "theorem\tmean of\tmeasured\tbound")
	for _, b := range r.Bounds {
		fmt.Fprintf(table, "%s\t%s\t%.4g\t%s\n", b.Theorem, b.Quantity, b.Measured, cmp.Or(b.Unmet, fmt.Sprintf("%.4g", b.Limit)))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	_, err := io.WriteString(w, text.String())
	return err
}
