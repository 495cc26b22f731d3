package tuner

import (
	"cmp"
	"runtime"
	"time"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
)

// coreSeconds returns about how long a centroid's study takes on one core, before any
// run, or zero for another problem. It is good to a factor of about three, but too high
// for batches far above the sample count, which evaluate a repeated sample once.
func (s *Search) coreSeconds() float64 {
	h := s.meter.Hints
	if !h.Centroid || s.frugal != nil {
		return 0
	}
	// A cell's trials and fresh runs add up to some times the runs of one measurement.
	const measurements, stepOverhead = 3, 2
	runs := 1.0
	if !s.meter.Deterministic {
		runs = measurements * max(s.meter.RunsFor(objective.Point{Steps: 1}, cellPrecision), stats.FirstRung)
	}
	var gradients, futile float64
	for _, b := range s.space.grid {
		if h.FullStep(b) > s.space.alpha().High*float64(h.MaxSteps) { // Each trial takes one run to the step limit.
			futile += float64(h.MaxSteps) * float64(b+stepOverhead) / float64(len(s.space.grid))
			continue
		}
		steps := min(2*h.SamplesNeeded()/float64(b)+1, float64(h.MaxSteps))
		gradients += steps * float64(b+stepOverhead) / float64(len(s.space.grid))
	}
	visits := min(float64(s.Trials()), float64(len(s.space.cells())))
	return (visits*runs*gradients + float64(s.Trials())*(min(runs, stats.FirstRung)*gradients+futile)) * h.GradientSeconds
}

// checkDuration refuses a study that would take days, unless something else will end it.
func (s *Search) checkDuration() error {
	const day = 24 * 60 * 60
	if s.coreSeconds() < day || s.spec.Time > 0 || s.spec.Within > 0 {
		return nil
	}
	advice := "loosen the target"
	if h := s.meter.Hints; h.SamplesNeeded() > 8*float64(h.Samples) {
		advice = "for a target this tight give `optimizer=svrg`, which needs only a few passes over the data"
	}
	return invalid.Errorf("the study would take %s on one core: %s, or give `time=10m` to see how far it gets", text.About(s.coreSeconds()), advice)
}

// secondsLeft goes by the pace of this search's own trials, once there are a few. Measuring
// the answer takes about as long as a round of them.
func (s *Search) secondsLeft(finished int) float64 {
	total := float64(s.Trials())
	left := s.coreSeconds() / float64(runtime.GOMAXPROCS(0)) * (1 - float64(finished)/total)
	s.mu.Lock()
	began, since := s.began, finished-s.firstTrial
	s.mu.Unlock()
	if round := float64(roundLength(s.space)); !began.IsZero() && since >= 4 {
		// A cell's first trial makes all its runs, and most later ones are pruned early.
		work := func(trials int) float64 { return 3*min(float64(trials), round) + float64(trials) }
		left = time.Since(began).Seconds() / (work(finished) - work(s.firstTrial)) * (work(s.Trials()) - work(finished) + 2*round)
	}
	return s.boundedSeconds(left, cmp.Or(began, time.Now()))
}

// boundedSeconds rounds an estimate of the time left, which the study's time limit may cut short.
func (s *Search) boundedSeconds(left float64, began time.Time) float64 {
	if s.spec.Time > 0 {
		left = min(left, (time.Duration(s.spec.Time) - time.Since(began)).Seconds())
	}
	return text.Significant(max(left, 0), 2)
}
