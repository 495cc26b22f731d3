package tuner

import (
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/objective"
)

// An axis is one numeric parameter of a configuration.
type axis int

const (
	batch axis = iota
	alpha
	gamma
	period
	decays
	power
	axes // how many there are
)

const scheduleParam = "schedule"

// String returns the name of the trial parameter.
func (a axis) String() string {
	return [axes]string{"batch_size", "alpha", "gamma", "period", "decays", "power"}[a]
}

// option returns the name of the flag and of the Spec's key.
func (a axis) option() string {
	if a == batch {
		return "batch"
	}
	return a.String()
}

func (a axis) isInteger() bool { return a == batch || a == period || a == decays }

// axesOf returns the axes that a schedule uses, the batch size first.
func axesOf(schedule string) []axis {
	used, names := []axis{batch}, objective.Parameters(schedule)
	for a := alpha; a < axes; a++ {
		if slices.Contains(names, a.String()) {
			used = append(used, a)
		}
	}
	return used
}

// validate checks a range that a user gave for this axis.
func (a axis) validate(r Range, schedules []string) error {
	user := slices.IndexFunc(schedules, func(s string) bool { return slices.Contains(axesOf(s), a) })
	switch {
	case !isPositive(r.Low) || !isPositive(r.High):
		return invalid.Errorf("%s %s: give positive, finite numbers", a.option(), r)
	case r.Low > r.High:
		return invalid.Errorf("%s range %s is inverted: write %s", a.option(), r, Range{r.High, r.Low})
	case a.isInteger() && (r.Low != math.Trunc(r.Low) || r.High != math.Trunc(r.High) || r.High > math.MaxInt32):
		return invalid.Errorf("%s %s: give whole numbers up to %d", a.option(), r, math.MaxInt32)
	case user < 0:
		return invalid.Errorf("%s is not a parameter of the chosen schedules %v: drop it, or choose a schedule that has it", a.option(), schedules)
	}
	for _, end := range []float64{r.Low, r.High} {
		c := candidate{schedule: schedules[user], at: [axes]float64{batch: 1, alpha: 1}}
		c.at[a] = end
		if err := c.config().WithDefaults(1).Validate(); err != nil {
			return err
		}
	}
	return nil
}

// A candidate is a configuration with its numbers laid out by axis.
// Those that its schedule lacks are zero.
type candidate struct {
	schedule string
	at       [axes]float64
}

func candidateOf(c objective.Config) candidate {
	return candidate{c.Schedule, [axes]float64{
		float64(c.BatchSize), c.Alpha, c.Gamma, float64(c.Period), float64(c.Decays), c.Power,
	}}
}

func (c candidate) config() objective.Config {
	return objective.Config{
		Schedule: c.schedule, BatchSize: int(c.at[batch]), Alpha: c.at[alpha], Gamma: c.at[gamma],
		Period: int(c.at[period]), Decays: int(c.at[decays]), Power: c.at[power],
	}
}
