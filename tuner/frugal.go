package tuner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

const (
	// DefaultRuns is the most runs that a frugal search makes by default.
	DefaultRuns = 200
	// MaxRuns is the largest budget of a frugal search, whose model takes cubic time in it.
	MaxRuns = 1000
	// runsPerCell lowers the default for a small space.
	runsPerCell = 40
	// choosingShare of the runs, or of the time, goes to choosing, and the rest to fresh runs.
	choosingShare = 0.7
	// firstFailures is how many runs may fail before one has worked.
	firstFailures = 3
)

// ErrNoRunWorks wraps what Objective returns when the first runs of a frugal search have all failed.
var ErrNoRunWorks = errors.New("the first runs all failed")

// NewFrugal prepares a search for an evaluator whose runs are expensive, such as an
// [objective.Loop]. Each trial is one run, under the first-hit rule. The target is the
// evaluator's, and the spec must give the ranges of the batch size and alpha.
//
// Short runs over a ladder of step sizes, and then longer ones of the best, find one that
// reaches the target. From there the frontier grows by a batch size at a time. All runs share
// one model: steps that follow a + c/b (McCandlish et al.), and a Gaussian process for what
// that misses. It picks each step size, sends the repeats to where the best or the knee may
// lie, and ends a run at 2.5 times the steps of its batch size's best.
//
// A run is planned from all that have finished, so only one worker repeats a study exactly.
func NewFrugal(e objective.Evaluator, spec Spec) (*Search, error) {
	spec = spec.withFrugalDefaults()
	if err := cmp.Or(spec.Validate(), spec.validateFrugal()); err != nil {
		return nil, err
	}
	meter := stats.NewMeter(e, spec.Rule, spec.Seed)
	meter.Hints = spec.frugalHints(meter.Hints)
	if spec.Epsilon != 0 && spec.Epsilon != meter.Hints.Epsilon {
		return nil, invalid.Errorf("`epsilon` is %g, but the evaluator's target is %g", spec.Epsilon, meter.Hints.Epsilon)
	}
	s := &Search{spec: spec, meter: meter, space: newSpace(spec, meter.Hints)}
	s.frugal = &frugal{Search: s, stored: map[int]observation{}, own: map[int]*attempt{}, scalings: map[string]fittedScaling{}}
	return s, nil
}

// frugalHints fills in the hints that a space needs. Only the default range of a period uses them.
func (s Spec) frugalHints(h objective.Hints) objective.Hints {
	h.MaxSteps = cmp.Or(s.MaxSteps, h.Method.WithDefaults().MaxSteps)
	unknown := objective.Mode{Curvature: 1, Excess: float64(h.MaxSteps)}
	h.Samples, h.Bias, h.Noise, h.Centroid = max(h.Samples, 1), unknown, []objective.Mode{unknown}, false
	return h
}

// frugal is the state of a frugal search.
type frugal struct {
	*Search

	mu        sync.Mutex
	stored    map[int]observation // the finished trials, by number
	unread    int                 // the first number that is not among them
	own       map[int]*attempt    // this search's trials, until they are stored
	scalings  map[string]fittedScaling
	planned   int // runs, since the first at start
	start     time.Time
	failures  int  // of this search's runs
	exhausted bool // no run has reached the target, and nothing is left to try
}

// A nextRun is the plan for one trial.
type nextRun struct {
	config objective.Config
	steps  int  // after which it is given up
	fresh  bool // it measures a choice, and takes no part in making it
}

// An attempt is a trial of this search. It has an outcome once its run has ended.
type attempt struct {
	nextRun
	outcome *observation
}

func (f *frugal) budget() int {
	return cmp.Or(f.spec.Trials, min(runsPerCell*len(f.space.cells()), DefaultRuns))
}

func (f *frugal) gaveUp() bool {
	if f == nil {
		return false
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.exhausted
}

// secondsLeft extrapolates from the mean time of this search's runs, once there are a few. The caller holds f.mu.
func (f *frugal) secondsLeft() float64 {
	ended := f.planned - len(f.own)
	if ended < 4 {
		return 0
	}
	left := time.Since(f.start).Seconds() / float64(ended) * float64(f.budget()-len(f.stored))
	return f.boundedSeconds(left, f.start)
}

// read takes in the trials that have finished since the last call. The caller holds f.mu.
func (f *frugal) read(study *goptuna.Study) error {
	return eachTrial(study, f.unread, func(t goptuna.FrozenTrial) {
		if !t.State.IsFinished() {
			return
		}
		o := observationOf(t)
		if o.state == Failed { // Its parameters lack the optimiser, and its reason is goptuna's.
			o.Optimizer, o.Reason = f.space.snap(o.Config, exactDigits).Optimizer, TrialOf(t).Reason
		}
		f.stored[t.Number] = o
		delete(f.own, t.Number)
		if t.Number == f.unread {
			f.unread++
		}
	})
}

// planner returns one that knows all runs so far. The caller holds f.mu.
func (f *frugal) planner(own map[int]*attempt) frugalPlanner {
	p := frugalPlanner{space: f.space, rule: f.spec.Rule, scalings: f.scalings}
	runs := slices.Collect(maps.Values(f.stored))
	for _, a := range own {
		if a.outcome != nil {
			runs = append(runs, *a.outcome)
		} else {
			p.running = append(p.running, a.nextRun)
		}
	}
	slices.SortFunc(runs, func(a, b observation) int { return cmp.Compare(a.number, b.number) })
	// A trial that was interrupted before it began has no configuration.
	runs = slices.DeleteFunc(runs, func(o observation) bool { return o.BatchSize == 0 || o.Alpha == 0 })
	// Failures before the first run that worked may have had a cause that has since been removed.
	if first := slices.IndexFunc(runs, observation.worked); first > 0 {
		runs = runs[first:]
	}
	// Once a study is extended, its fresh runs so far help to choose.
	chosen := len(runs)
	for chosen > 0 && runs[chosen-1].Fresh {
		chosen--
	}
	p.runs, p.fresh = runs[:chosen], runs[chosen:]
	return p
}

// plan returns the plan for trial n. It waits while that depends on runs in progress.
func (f *frugal) plan(ctx context.Context, study *goptuna.Study, n int) (nextRun, error) {
	for {
		next, err := f.tryPlan(study, n)
		if !errors.Is(err, errWait) {
			return next, err
		}
		if err := parallel.Sleep(ctx, 20*time.Millisecond); err != nil {
			return next, err
		}
	}
}

func (f *frugal) tryPlan(study *goptuna.Study, n int) (next nextRun, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a := f.own[n]; a != nil {
		return a.nextRun, nil
	}
	if err := f.read(study); err != nil {
		return next, err
	}
	fresh := float64(n) >= choosingShare*float64(f.budget())
	if f.spec.Time > 0 {
		end, err := f.clock.at(study, f.spec.Time, choosingShare)
		if err != nil {
			return next, err
		}
		fresh = fresh || time.Now().After(end)
	}
	next, err = f.planner(f.own).next(n, fresh)
	f.exhausted = errors.Is(err, ErrFinished)
	if err == nil {
		f.own[n] = &attempt{nextRun: next}
		f.planned++
		f.start = cmp.Or(f.start, time.Now())
	}
	return next, err
}

// try makes trial n's run.
func (f *frugal) try(ctx context.Context, trial goptuna.Trial, n int) (float64, error) {
	next, err := f.plan(ctx, trial.Study, n)
	if err != nil {
		return 0, err
	}
	var outcome *observation
	defer func() { f.end(n, outcome) }()
	c, err := f.space.suggest(trial)
	if err != nil {
		return 0, err
	} else if c != next.config { // The user enqueued it.
		next = nextRun{config: c, steps: f.meter.Hints.MaxSteps}
	}
	r, failure := f.run(ctx, next, n)
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	value, err := f.record(trial, r)
	outcome = &observation{result: r, number: n, state: Complete}
	switch {
	case failure != nil:
		outcome.state = Failed
		return 0, f.failed(failure)
	case err != nil:
		outcome.state = Pruned
	}
	return value, err
}

func (f *frugal) run(ctx context.Context, next nextRun, n int) (result, error) {
	r := result{Point: objective.Point{Config: next.config}, Fresh: next.fresh}
	outcomes, err := f.meter.Evaluator.Run(ctx, next.config, objective.Runs{Seed: f.spec.Seed, First: n, Count: 1, MaxSteps: next.steps, Losses: 1})
	if len(outcomes) == 1 {
		r.OracleCalls = outcomes[0].Calls
	}
	if err != nil {
		return r, err
	}
	o := outcomes[0]
	r.Point = pointOf(next.config, outcomes)
	r.FinalLoss = o.Loss
	switch {
	case o.Status == objective.Reached:
		r.Trace = o.Trace
		return r, nil
	case o.Status == objective.Diverged:
		r.Reason = diverged
	case o.Steps < next.steps || o.Steps >= f.meter.Hints.MaxSteps:
		r.Reason = outOfSteps
	default:
		r.Reason = givenUp
	}
	r.LastStep = o.Steps
	return r, nil
}

// end records the outcome of trial n, or forgets the trial if it has none.
func (f *frugal) end(n int, outcome *observation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a := f.own[n]; a != nil && outcome != nil {
		a.outcome = outcome
	} else {
		delete(f.own, n)
	}
}

// failed returns the error of a trial whose run has failed.
func (f *frugal) failed(cause error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failures++
	if f.failures >= min(firstFailures, f.budget()) && !slices.ContainsFunc(f.planner(f.own).runs, observation.worked) {
		return fmt.Errorf("%w: %w", ErrNoRunWorks, cause)
	}
	return cause
}

func (o observation) worked() bool { return o.state != Failed }

func (o observation) reached() bool { return o.state == Complete }
