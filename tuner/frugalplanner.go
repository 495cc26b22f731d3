package tuner

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

const (
	// A run is given up at so many times the steps expected of its cell's best. A fresh
	// run gets more, since its figures are quoted.
	pruneRatio, freshPruneRatio = 2.5, 8
	// frontierRatio ends the frontier at the first batch size that costs so many times the least.
	frontierRatio = 3
	// cellMisses is how many runs may miss the target in a cell where none has reached it.
	cellMisses = 5
	// exploration is the standard deviations in the lower confidence bound that picks a run.
	exploration = 1.5
	// frugalDigits are few enough that runs repeat a step size.
	frugalDigits = 2
)

// errWait means that the next run depends on some that are in progress.
var errWait = errors.New("the plan waits for a run")

// A frugalPlanner chooses one run, from all runs so far.
type frugalPlanner struct {
	space *space
	rule  objective.Rule
	// runs choose the answer, and fresh ones measure it. Both are in order of number.
	runs, fresh []observation
	running     []nextRun
	scalings    map[string]fittedScaling
}

// A choice is the best configuration of a cell, and what the model expects of it.
type choice struct {
	objective.Config
	steps, cost float64
	model       *stepsModel
}

// next returns trial n's run, or errWait, or ErrFinished.
func (p frugalPlanner) next(n int, fresh bool) (nextRun, error) {
	if !slices.ContainsFunc(p.runs, observation.worked) {
		return p.first()
	}
	if !fresh {
		p.runs = slices.Concat(p.runs, p.fresh)
	}
	choices := p.choices()
	if fresh && len(choices) > 0 {
		return p.confirm(choices)
	}
	// The schedules take turns.
	why := ErrFinished
	for i := range p.space.schedules {
		next, err := p.improve(p.space.schedules[(n+i)%len(p.space.schedules)], choices)
		if err == nil {
			return next, nil
		} else if errors.Is(err, errWait) {
			why = err
		}
	}
	return nextRun{}, why
}

// choices returns one for each cell in which a run has reached the target, the cheapest first.
func (p frugalPlanner) choices() (choices []choice) {
	for _, schedule := range p.space.schedules {
		model := p.fit(schedule)
		for _, b := range p.space.grid {
			if c, ok := p.choose(cell{schedule, b}, model); ok {
				choices = append(choices, c)
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(a.cost, b.cost) })
	return choices
}

// choose goes by the model's mean, so that one lucky run decides little.
func (p frugalPlanner) choose(at cell, model *stepsModel) (best choice, ok bool) {
	runs, least := runsIn(p.runs, at), math.Inf(1)
	for _, o := range runs {
		if !o.reached() {
			continue
		}
		mean, _ := model.predict(o.Config)
		// Where some runs diverge or never end, the mean of the others is no guide.
		unsafe := count(runs, func(other observation) bool {
			return other.Config == o.Config && !other.reached() && other.Reason != givenUp
		})
		if score := mean + float64(unsafe)*missNoise; score < least {
			steps := math.Exp(mean)
			best, ok, least = choice{o.Config, steps, steps * (float64(at.batch) + p.rule.StepCost), model}, true, score
		}
	}
	return best, ok && !p.crashes(at.batch)
}

// crashes reports whether runs at a batch size fail too often to go on with it.
func (p frugalPlanner) crashes(batchSize int) bool {
	var failed, worked int
	for _, o := range p.runs {
		if o.BatchSize == batchSize && o.worked() {
			worked++
		} else if o.BatchSize == batchSize {
			failed++
		}
	}
	return failed >= 2 && failed > 2*worked
}

// improve returns a run in the cell of a schedule that is furthest behind its share of runs.
// The frontier grows by one batch size at a time, so each new one has a neighbour to go by.
func (p frugalPlanner) improve(schedule string, choices []choice) (nextRun, error) {
	own := filter(choices, func(c choice) bool { return c.Schedule == schedule })
	if len(own) == 0 {
		return p.scout(schedule, choices)
	}
	var next nextRun
	leastLoad := math.Inf(1)
	for i, b := range p.space.grid {
		at, near := cell{schedule, b}, p.space.grid[max(i-1, 0):min(i+2, len(p.space.grid))]
		runs, running := runsIn(p.runs, at), count(p.running, func(r nextRun) bool { return cellOf(r.config) == at })
		from, share := slices.IndexFunc(own, func(c choice) bool { return c.BatchSize == b }), 1.0
		if from >= 0 {
			share = runShare(own[from].cost / choices[0].cost)
		} else {
			from = slices.IndexFunc(own, func(c choice) bool { return slices.Contains(near, c.BatchSize) })
			if from < 0 || own[from].cost > frontierRatio*own[0].cost || running > 0 || len(runs) >= cellMisses || p.crashes(b) {
				continue
			}
		}
		if load := float64(len(runs)+running) / share; load < leastLoad {
			next, leastLoad = p.around(own[from], b, runs), load
		}
	}
	return next, nil
}

// runShare weighs a cell that costs so many times the least. Runs can change the answer
// where it may be the cheapest, or the knee.
func runShare(ratio float64) float64 {
	near := func(to float64) float64 { return math.Exp(-math.Pow(math.Log(ratio/to)/0.3, 2)) }
	return 0.5 + 3*near(1) + near(kneeCost)
}

// around returns the most promising run at batch size b, near a choice at that one or the next.
func (p frugalPlanner) around(from choice, b int, runs []observation) nextRun {
	center := from.model.rescale(from.Config, b)
	next := nextRun{steps: p.limit(pruneRatio * from.steps * max(float64(from.BatchSize)/float64(b), 1))}
	if len(runs) > 0 && !slices.ContainsFunc(runs, observation.worked) { // Too long a step can crash a program too.
		next.config = p.space.snap(center.With(objective.Alpha, center.Alpha/4), frugalDigits)
		return next
	}
	candidates := []objective.Config{center}
	for _, a := range p.space.stepAxes(center.Schedule) {
		for _, length := range []float64{0.2, 0.45, 0.7, 1.1} {
			candidates = append(candidates, a.shift(center, -length*lengthScale(a)), a.shift(center, length*lengthScale(a)))
		}
	}
	least := math.Inf(1)
	for _, c := range candidates {
		c = p.space.snap(c, frugalDigits)
		mean, deviation := from.model.predict(c)
		if slices.ContainsFunc(p.running, func(r nextRun) bool { return r.config == c }) {
			deviation = -deviation // so that concurrent runs differ
		}
		if lowerBound := mean - exploration*deviation; lowerBound < least {
			next.config, least = c, lowerBound
		}
	}
	return next
}

// confirm returns a fresh run of the choice that is furthest behind its share of them.
func (p frugalPlanner) confirm(choices []choice) (next nextRun, err error) {
	if slices.ContainsFunc(p.running, func(r nextRun) bool { return !r.fresh }) {
		return next, errWait
	}
	leastLoad := math.Inf(1)
	for i, c := range choices {
		made := count(p.fresh, func(o observation) bool { return o.Config == c.Config }) + count(p.running, func(r nextRun) bool { return r.config == c.Config })
		share := min(runShare(c.cost/choices[0].cost), 1.5)
		if i == 0 {
			share = 5
		}
		load := float64(made+1) / share
		if made == 1 { // One run gives no interval.
			load = 0
		}
		if load < leastLoad {
			next, leastLoad = nextRun{c.Config, p.limit(freshPruneRatio * c.steps), true}, load
		}
	}
	return next, nil
}

func (p frugalPlanner) limit(steps float64) int {
	return int(min(math.Ceil(steps), float64(p.space.hints.MaxSteps)))
}

func runsIn(runs []observation, at cell) []observation {
	return filter(runs, func(o observation) bool { return cellOf(o.Config) == at })
}

// filter returns a new slice of the items to keep.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func count[T any](items []T, counts func(T) bool) (n int) {
	for _, item := range items {
		if counts(item) {
			n++
		}
	}
	return n
}
