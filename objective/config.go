package objective

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/invalid"
)

// MaxBatchSize is the largest batch size that a [Config] may have.
const MaxBatchSize = 1 << 24

// Config is what a search chooses: a batch size and a schedule with its parameters.
// A parameter that the schedule lacks is zero.
type Config struct {
	BatchSize int     `json:"batch_size"`
	Schedule  string  `json:"schedule"`
	Alpha     float64 `json:"alpha"`
	Gamma     float64 `json:"gamma,omitempty"`
	Period    int     `json:"period,omitempty"`
	Decays    int     `json:"decays,omitempty"`
	Power     float64 `json:"power,omitempty"`
}

func (c Config) has(parameter string) bool {
	return slices.Contains(scheduleNamed(c.Schedule).parameters, parameter)
}

// WithDefaults fills in the parameters other than alpha that are zero, for a problem
// of n samples, and clears those that the schedule lacks. The period is one epoch.
func (c Config) WithDefaults(n int) Config {
	out := Config{BatchSize: c.BatchSize, Schedule: c.Schedule, Alpha: c.Alpha}
	if c.has("gamma") {
		out.Gamma = cmp.Or(c.Gamma, 0.5)
	}
	if c.has("period") {
		out.Period = cmp.Or(c.Period, (n-1)/max(c.BatchSize, 1)+1)
	}
	if c.has("decays") {
		out.Decays = cmp.Or(c.Decays, 10)
	}
	if c.has("power") {
		out.Power = cmp.Or(c.Power, 1)
	}
	return out
}

// Validate checks a configuration whose defaults are filled in.
func (c Config) Validate() error {
	if err := oneOf("schedule", c.Schedule, Schedules()...); err != nil {
		return err
	}
	switch {
	case c.BatchSize < 1 || c.BatchSize > MaxBatchSize:
		return invalid.Errorf("batch size %d is not between 1 and %d", c.BatchSize, MaxBatchSize)
	case !positive(c.Alpha):
		return invalid.Errorf("alpha must be a positive number, not %g", c.Alpha)
	case c.has("gamma") && !(c.Gamma > 0 && c.Gamma < 1):
		return invalid.Errorf("gamma must be above 0 and below 1, not %g", c.Gamma)
	case c.has("period") && c.Period < 1:
		return invalid.Errorf("period must be at least 1, not %d", c.Period)
	case c.has("decays") && c.Decays < 1:
		return invalid.Errorf("decays must be at least 1, not %d", c.Decays)
	case c.has("power") && !(c.Power > 0.5 && c.Power <= 1):
		return invalid.Errorf("power must be above 0.5 and at most 1, not %g", c.Power)
	}
	return nil
}

// StepSize returns alpha_k, for a valid configuration.
func (c Config) StepSize(k int) float64 { return scheduleNamed(c.Schedule).stepSize(c, k) }

// String returns the configuration in words.
func (c Config) String() string {
	values := map[string]any{"alpha": c.Alpha, "gamma": c.Gamma, "period": c.Period, "decays": c.Decays, "power": c.Power}
	words := []string{fmt.Sprintf("batch size %d", c.BatchSize), c.Schedule}
	for _, name := range Parameters(c.Schedule) {
		words = append(words, fmt.Sprint(name, " ", values[name]))
	}
	return strings.Join(words, ", ")
}

// positive is false for NaN and infinity too.
func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func oneOf(option, value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return invalid.Errorf("unknown %s %q: choose from %s", option, value, strings.Join(choices, ", "))
}
