package objective

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/fields"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

// MaxBatchSize is the largest batch size that a [Config] may have or grow to.
const MaxBatchSize = 1 << 24

// Config is what a search chooses: a batch size, and a schedule and an optimiser with
// their parameters. A parameter that it lacks is zero, and no optimiser means [RSGD].
type Config struct {
	BatchSize int     `json:"batch_size"`
	Schedule  string  `json:"schedule"`
	Alpha     float64 `json:"alpha"`
	Gamma     float64 `json:"gamma,omitempty"`
	Period    int     `json:"period,omitempty"`
	Decays    int     `json:"decays,omitempty"`
	Power     float64 `json:"power,omitempty"`
	Horizon   int     `json:"horizon,omitempty"`

	Optimizer string  `json:"optimizer,omitempty"`
	Momentum  float64 `json:"momentum,omitempty"`
	Beta1     float64 `json:"beta1,omitempty"`
	Beta2     float64 `json:"beta2,omitempty"`
	Inner     int     `json:"inner,omitempty"`

	Warmup int     `json:"warmup,omitempty"`
	Growth float64 `json:"growth,omitempty"`
	Stage  int     `json:"stage,omitempty"`
}

// extras go with any schedule. A configuration has a group of them if it sets one of its members.
var extras = [][]Param{
	{{Name: "warmup", Usage: "steps over which the step size rises to its schedule's", Integer: true}},
	{
		{Name: "growth", Usage: "factor by which the batch grows at each stage", Above: 1, Default: fixed(2), Search: between(1.1, 4)},
		{Name: "stage", Usage: "steps between growths of the batch", Integer: true, Default: oneEpoch, Search: Hints.periods},
	},
}

// Params returns the parameters that the configuration has, the batch size and alpha first.
func (c Config) Params() []Param {
	params := slices.Concat([]Param{BatchSize, Alpha}, c.schedule().params, c.optimizer().params)
	for _, group := range extras {
		if slices.ContainsFunc(group, func(p Param) bool { return c.Get(p) != 0 }) {
			params = append(params, group...)
		}
	}
	return params
}

// Get returns the value of a parameter.
func (c Config) Get(p Param) float64 {
	field := fields.Of(&c, p.Name)
	if p.Integer {
		return float64(field.Int())
	}
	return field.Float()
}

// With returns the configuration with a parameter set to v, rounded if it is an integer.
func (c Config) With(p Param, v float64) Config {
	if field := fields.Of(&c, p.Name); p.Integer {
		field.SetInt(int64(math.Round(v)))
	} else {
		field.SetFloat(v)
	}
	return c
}

// WithDefaults fills in the parameters that are zero and have a default, for a problem
// of so many samples, and clears those that the configuration lacks.
func (c Config) WithDefaults(samples int) Config {
	out := Config{Schedule: c.Schedule}
	if c.Optimizer != RSGD {
		out.Optimizer = c.Optimizer
	}
	for _, p := range c.Params() {
		v := c.Get(p)
		if v == 0 && p.Default != nil {
			v = p.Default(c, samples)
		}
		out = out.With(p, v)
	}
	return out
}

// Validate checks a configuration whose defaults are filled in.
func (c Config) Validate() error {
	err := cmp.Or(oneOf("schedule", c.Schedule, Schedules()...), oneOf("optimizer", cmp.Or(c.Optimizer, RSGD), Optimizers()...))
	for _, p := range c.Params() {
		if err == nil && c.Get(p) == 0 {
			return invalid.Errorf("%s has no default: give `%[1]s`", p.Name)
		}
		err = cmp.Or(err, p.Check(c.Get(p)))
	}
	return err
}

// StepSize returns alpha_k, for a valid configuration.
func (c Config) StepSize(k int) float64 {
	alpha := c.schedule().stepSize(c, k)
	if k < c.Warmup {
		alpha *= float64(k+1) / float64(c.Warmup)
	}
	return alpha
}

// BatchAt returns the batch size of step k.
func (c Config) BatchAt(k int) int {
	if c.Growth == 0 {
		return c.BatchSize
	}
	return int(min(math.Round(float64(c.BatchSize)*math.Pow(c.Growth, float64(k/c.Stage))), MaxBatchSize))
}

// StepLimit returns limit, or the step at which the schedule ends if that is sooner.
func (c Config) StepLimit(limit int) int { return min(cmp.Or(c.Horizon, limit), limit) }

// Decreasing reports whether the step size falls and stays positive, as the paper's theorems ask.
func (c Config) Decreasing() bool { return c.schedule().decreasing && c.Warmup <= 1 }

// StepFormula returns alpha_k as a formula in k, with the configuration's numbers in it.
func (c Config) StepFormula() string {
	formula := c.schedule().formula
	if c.Warmup > 1 {
		formula = "min(1, (k+1)/{warmup}) * " + formula
	}
	return c.fill(formula)
}

// BatchFormula returns the batch size of step k in the same way.
func (c Config) BatchFormula() string {
	if c.Growth == 0 {
		return c.fill("{batch_size}")
	}
	return c.fill("round({batch_size} * {growth}^floor(k/{stage}))")
}

// fill replaces each {name} by that parameter's value.
func (c Config) fill(template string) string {
	for _, p := range c.Params() {
		template = strings.ReplaceAll(template, "{"+p.Name+"}", text.Exact(c.Get(p)))
	}
	return template
}

// String returns the configuration in words.
func (c Config) String() string {
	words := []string{fmt.Sprintf("batch size %d", c.BatchSize), c.Schedule}
	if c.Optimizer != "" {
		words = append(words, c.Optimizer)
	}
	for _, p := range c.Params()[1:] {
		words = append(words, p.Name+" "+text.Exact(c.Get(p)))
	}
	return strings.Join(words, ", ")
}

func oneOf(option, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return invalid.Errorf("unknown %s %q: choose from %s", option, value, strings.Join(choices, ", "))
}
