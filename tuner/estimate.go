package tuner

import (
	"cmp"
	"math"
	"runtime"
	"time"

	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/text"
)

// coreSeconds returns about how long a centroid's study takes on one core, before any
// run, or zero for another problem. It is good to a factor of about three.
func (s *Search) coreSeconds() (seconds float64) {
	h := s.meter.Hints
	if !h.Centroid || s.frugal != nil {
		return 0
	}
	trials := float64(s.Trials()) / float64(len(s.space.grid)) // at each batch size
	cells := min(trials, float64(len(s.space.schedules)))
	gradients, quickestBest := 2*h.SamplesNeeded(), math.Inf(1)
	if h.VarianceReduced { // The runs share their first snapshot, and most need one or two more.
		gradients = min(gradients, 1.5*float64(h.Samples))
	}
	for _, b := range s.space.grid {
		if h.FullStep(b) > s.space.alpha().High*float64(h.MaxSteps) { // Each trial takes one run to the step limit.
			seconds += trials * h.RunSeconds(b, float64(h.MaxSteps))
			continue
		}
		steps := min(gradients/float64(b)+1, float64(h.MaxSteps))
		run, e := h.RunSeconds(b, steps), newEffort(s.meter, s.space, b, steps)
		// A cell's runs are made again on fresh seeds, and most later trials end at their first rung.
		seconds += 2 * cells * float64(e.cell) * run
		if !e.isSlow() {
			seconds += trials * float64(s.meter.Round(0)) * run
		}
		quickestBest = min(quickestBest, float64(e.best)*run)
	}
	const candidatesForBest = 16
	return seconds + candidatesForBest*min(quickestBest, seconds)
}

const trySVRG = "give `optimizer=svrg`, which needs only a few passes over the data"

// TightTarget is the note on a long study that SVRG would shorten.
const TightTarget = "This target takes many epochs of samples: " + trySVRG + "."

// suitsSVRG reports whether a run of this study draws more samples than one of SVRG would.
func (s *Search) suitsSVRG() bool {
	h := s.meter.Hints
	return h.SamplesNeeded() > 8*float64(h.Samples)
}

// checkDuration refuses a study that would take days, or hours where SVRG needs
// moments, unless something else will end it.
func (s *Search) checkDuration() error {
	longest, advice := 24*time.Hour, "loosen the target"
	if s.suitsSVRG() {
		longest, advice = time.Hour, "for a target this tight "+trySVRG
	}
	if s.coreSeconds() < longest.Seconds() || s.spec.Time > 0 || s.spec.Within > 0 {
		return nil
	}
	return invalid.Errorf("the study would take %s on one core: %s, or give `time=10m` to see how far it gets", text.About(s.coreSeconds()), advice)
}

// secondsLeft moves from coreSeconds to the pace of this search's own trials. The first of
// those also prepare the stop test, so it trusts their pace only after half a round.
func (s *Search) secondsLeft(finished int) float64 {
	// A cell's first trial makes all its runs, and most later ones are pruned early.
	// Measuring the answer takes about as long as a round.
	const firstTrialExtra, leastShareLeft = 3, 0.25 // in later trials; of an estimate that has run out
	round := float64(roundLength(s.space))
	work := func(trials int) float64 { return firstTrialExtra*min(float64(trials), round) + float64(trials) }
	total := work(s.Trials()) + 2*round
	left := s.coreSeconds() / float64(runtime.GOMAXPROCS(0)) * (1 - work(finished)/total)

	s.mu.Lock()
	began := cmp.Or(s.began, time.Now())
	latest, first := cmp.Or(s.latest, began), s.firstTrial
	s.mu.Unlock()
	if began.Before(latest) && finished > first {
		byPace := latest.Sub(began).Seconds() / (work(finished) - work(first)) * (total - work(finished))
		trust := min(2*float64(finished-first)/round, 1)
		left = math.Pow(byPace, trust) * math.Pow(cmp.Or(left, byPace), 1-trust)
	}
	return s.boundedSeconds(max(left-time.Since(latest).Seconds(), leastShareLeft*left), began)
}

// boundedSeconds rounds an estimate of the time left, which the study's time limit may cut short.
func (s *Search) boundedSeconds(left float64, began time.Time) float64 {
	if s.spec.Time > 0 {
		left = min(left, (time.Duration(s.spec.Time) - time.Since(began)).Seconds())
	}
	return text.Significant(max(left, 0), 2)
}
