package objective

import "math"

// The step-size schedules. The first three are the paper's.
const (
	Constant     = "constant"
	Diminishing1 = "diminishing1"
	Diminishing2 = "diminishing2"
	Inverse      = "inverse"
	Cosine       = "cosine"
	Polynomial   = "polynomial"
)

// A schedule gives the step size at each step k = 0, 1, ...
type schedule struct {
	name       string
	params     []Param // beside alpha
	decreasing bool
	formula    string // stepSize for people, with {name} for a parameter
	stepSize   func(c Config, k int) float64
}

var schedules = []*schedule{&constant, &diminishing1, &diminishing2, &inverse, &cosine, &polynomial}

// Schedules returns the names of all schedules.
func Schedules() []string {
	names := make([]string, len(schedules))
	for i, s := range schedules {
		names[i] = s.name
	}
	return names
}

// schedule is empty if its name is unknown.
func (c Config) schedule() *schedule {
	for _, s := range schedules {
		if s.name == c.Schedule {
			return s
		}
	}
	return &schedule{}
}

var constant = schedule{
	name: Constant, formula: "{alpha}",
	stepSize: func(c Config, _ int) float64 { return c.Alpha },
}

var diminishing1 = schedule{
	name: Diminishing1, decreasing: true, formula: "{alpha} / sqrt(k+1)",
	stepSize: func(c Config, k int) float64 { return c.Alpha / math.Sqrt(float64(k+1)) },
}

var diminishing2 = schedule{
	name: Diminishing2, decreasing: true, formula: "{alpha} * {gamma}^min(floor(k/{period}), {decays})",
	params: []Param{
		{Name: "gamma", Usage: "factor of each decay", Decay: true, Below: 1, Default: fixed(0.5), Search: between(0.1, 0.99)},
		{Name: "period", Usage: "steps between decays", Integer: true, Default: oneEpoch, Search: Hints.periods},
		{Name: "decays", Usage: "number of decays", Integer: true, Default: fixed(10)},
	},
	stepSize: func(c Config, k int) float64 {
		return c.Alpha * math.Pow(c.Gamma, float64(min(k/c.Period, c.Decays)))
	},
}

// With alpha 1/2 and power 1, inverse is the running mean. Above 1/2, its squares have a finite sum.
var inverse = schedule{
	name: Inverse, decreasing: true, formula: "{alpha} / (k+1)^{power}",
	params:   []Param{{Name: "power", Usage: "exponent, above 0.5 and at most 1", Above: 0.5, AtMost: 1, Default: fixed(1), Search: between(0.51, 1)}},
	stepSize: func(c Config, k int) float64 { return c.Alpha / math.Pow(float64(k+1), c.Power) },
}

var horizon = Param{
	Name: "horizon", Usage: "the step at which a run ends", Integer: true,
	Search: func(h Hints) (float64, float64) { return 1, float64(h.MaxSteps) },
}

var cosine = schedule{
	name: Cosine, formula: "{alpha} * (1 + cos(pi*k/{horizon})) / 2", params: []Param{horizon},
	stepSize: func(c Config, k int) float64 {
		return c.Alpha * (1 + math.Cos(math.Pi*float64(k)/float64(c.Horizon))) / 2
	},
}

var polynomial = schedule{
	name: Polynomial, formula: "{alpha} * (1 - k/{horizon})^{power}",
	params: []Param{{Name: "power", Usage: "exponent", Default: fixed(1), Search: between(0.5, 16)}, horizon},
	stepSize: func(c Config, k int) float64 {
		return c.Alpha * math.Pow(1-float64(k)/float64(c.Horizon), c.Power)
	},
}
