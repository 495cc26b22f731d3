package tuner

import (
	"cmp"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// An axis is a parameter with its range. The zero range leaves it at its default.
type axis struct {
	objective.Param
	Range
}

// A space holds the configurations that a study may try.
type space struct {
	hints     objective.Hints
	optimizer string
	schedules []string
	// axes has each schedule's, the batch size and alpha first.
	axes map[string][]axis
	// grid holds the frontier's batch sizes.
	grid []int
	// byShare is [stats.Criterion.ByShare].
	byShare bool
	// wellModelled means that the model's guesses are close: it is of RSGD on a
	// centroid under a budget, with noise that averages out to Gaussian.
	wellModelled bool
}

// A cell is one schedule at one batch size.
type cell struct {
	schedule string
	batch    int
}

func cellOf(c objective.Config) cell { return cell{c.Schedule, c.BatchSize} }

func newSpace(spec Spec, h objective.Hints) *space {
	s := &space{hints: h, optimizer: spec.Optimizer, schedules: spec.Schedules(), axes: map[string][]axis{}}
	s.byShare = stats.Criterion{Rule: spec.Rule.WithDefaults(), Deterministic: h.Deterministic()}.ByShare()
	s.wellModelled = h.Centroid && s.byShare && spec.optimizer() == objective.RSGD && 10*h.Kurtosis <= max(h.NoiseRatio(), 100)
	batch := cmp.Or(spec.Batch, rangeOf(objective.BatchSize.Search(h)))
	alpha := cmp.Or(spec.Alpha, defaultAlpha(spec.Optimizer, h, batch))
	for _, schedule := range s.schedules {
		axes := []axis{{objective.BatchSize, batch}, {objective.Alpha, alpha}}
		for _, p := range spec.Config(schedule).Params()[2:] {
			r := *spec.Range(p)
			// Who fixes alpha asks about the batch size alone.
			if r.IsZero() && p.Search != nil && (p.Default == nil || !alpha.isFixed()) {
				r = rangeOf(p.Search(h))
			}
			axes = append(axes, axis{p, r})
		}
		s.axes[schedule] = axes
	}
	for b := int(objective.PowerOfTwoAbove(batch.Low)); b <= int(batch.High); b *= 2 {
		s.grid = append(s.grid, b)
	}
	if len(s.grid) == 0 {
		s.grid = slices.Compact([]int{int(batch.Low), int(batch.High)})
	}
	// A whole epoch has no noise, which can make it by far the cheapest.
	if h.Sampling != objective.SamplingIID && int(batch.High) == h.Samples {
		s.grid = slices.Compact(append(s.grid, h.Samples))
	}
	return s
}

// defaultAlpha runs from far below the step size at which noise alone misses
// the target to one that overshoots the optimum by as much as it started from it.
func defaultAlpha(optimizer string, h objective.Hints, batch Range) Range {
	widening := 1.0
	if !h.Centroid {
		widening = 32
	}
	small, large := int(batch.Low), int(batch.High)
	scale := objective.Config{Optimizer: optimizer, BatchSize: small, Alpha: h.FullStep(small)}.Adapted(h).Alpha / h.FullStep(small)
	return Range{
		text.Significant(h.FullStep(large)/(64*(1+h.NoiseRatio()))*min(scale, 1)/widening, 1),
		text.Significant(h.FullStep(small)*2*max(scale, 1)*widening, 3),
	}
}

func (s *space) batch() Range { return s.axes[s.schedules[0]][0].Range }

func (s *space) alpha() Range { return s.axes[s.schedules[0]][1].Range }

func (s *space) onGrid(batchSize int) bool { return slices.Contains(s.grid, batchSize) }

// cells returns the frontier's.
func (s *space) cells() (cells []cell) {
	for _, b := range s.grid {
		for _, schedule := range s.schedules {
			cells = append(cells, cell{schedule, b})
		}
	}
	return cells
}

// free returns the axes along which a schedule is searched.
func (s *space) free(schedule string) []axis { return unfixed(s.axes[schedule]) }

// stepAxes returns the free axes other than the batch size.
func (s *space) stepAxes(schedule string) []axis { return unfixed(s.axes[schedule][1:]) }

func unfixed(axes []axis) []axis { return slices.DeleteFunc(slices.Clone(axes), axis.isFixed) }

// size counts the configurations. It is infinite if a real number is searched.
func (s *space) size() float64 {
	var total float64
	for _, schedule := range s.schedules {
		count := 1.0
		for _, a := range s.free(schedule) {
			if !a.Integer {
				return math.Inf(1)
			}
			count *= a.High - a.Low + 1
		}
		total += count
	}
	return total
}

// Real parameters are rounded to few digits, so that they are easy to copy.
const (
	shortDigits = 3
	exactDigits = 17
)

// snap returns the configuration of the space nearest to c, with real numbers rounded to so many digits.
func (s *space) snap(c objective.Config, digits int) objective.Config {
	if s.hints.Gradient == objective.GradientSum {
		digits++ // The full step is not a round number, and is easy to miss.
	}
	c.Optimizer = s.optimizer
	for _, a := range s.axes[c.Schedule] {
		v := c.Get(a.Param)
		if !a.Integer {
			v = text.Significant(v, digits)
		}
		c = c.With(a.Param, a.clamp(v))
	}
	return c.WithDefaults(s.hints.Samples)
}

// coordinate maps a value to the scale on which it is searched, and value maps it back.
func (a axis) coordinate(v float64) float64 {
	if a.Decay {
		return -math.Log(-math.Log(v))
	}
	return math.Log(v)
}

func (a axis) value(coordinate float64) float64 {
	if a.Decay {
		return a.clamp(math.Exp(-math.Exp(-coordinate)))
	}
	return a.clamp(math.Exp(coordinate))
}

// at returns the value a share of the way through the range.
func (a axis) at(share float64) float64 {
	return a.value((1-share)*a.coordinate(a.Low) + share*a.coordinate(a.High))
}

// shift moves c along the axis, an integer by at least one.
func (a axis) shift(c objective.Config, length float64) objective.Config {
	from := c.Get(a.Param)
	to := a.value(a.coordinate(from) + length)
	if a.Integer && math.Abs(to-from) < 1 {
		to = a.clamp(from + math.Copysign(1, length))
	}
	return c.With(a.Param, to)
}
