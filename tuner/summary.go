package tuner

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// An incumbent is the best complete trial of a cell.
type incumbent struct {
	observation
	previous objective.Config // of the incumbent that it replaced, if any
}

// compareIncumbents orders as goptuna does when it picks a study's best trial.
func compareIncumbents(a, b *incumbent) int {
	return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.number, b.number))
}

// Between the frontier's batch sizes only this many incumbents are kept, the best.
const offGridIncumbents = 6

// A summary sums up the finished trials in a size that does not grow with their number.
type summary struct {
	space      *space
	incumbents map[cell]*incumbent
	// misses counts the trials of each frontier cell that did not reach the target, and
	// lastStep is the furthest that any of them went.
	misses   map[cell]int
	lastStep int

	trials, diverged, failed int
	oracleCalls              int64
	// tried spans the batch sizes of the trials.
	tried Range
}

func newSummary(s *space) summary {
	return summary{space: s, incumbents: map[cell]*incumbent{}, misses: map[cell]int{}}
}

func (s summary) clone() summary {
	s.incumbents, s.misses = maps.Clone(s.incumbents), maps.Clone(s.misses)
	return s
}

func (s *summary) add(o observation) {
	s.trials++
	s.oracleCalls += o.OracleCalls
	if o.state == Failed {
		s.failed++
		return
	}
	b := float64(o.BatchSize)
	s.tried = Range{min(cmp.Or(s.tried.Low, b), b), max(s.tried.High, b)}
	switch {
	case o.state == Complete && o.Runs > 0:
		s.challenge(&incumbent{observation: o})
	case o.Reason == diverged:
		s.diverged++
	case o.Reason == outOfSteps || o.Reason == givenUp:
		if s.lastStep = max(s.lastStep, o.LastStep); s.space.onGrid(o.BatchSize) {
			s.misses[cellOf(o.Config)]++
		}
	}
}

func (s *summary) challenge(challenger *incumbent) {
	at := cellOf(challenger.Config)
	if held := s.incumbents[at]; held != nil {
		if compareIncumbents(held, challenger) < 0 {
			return
		}
		challenger.previous = held.Config
	}
	s.incumbents[at] = challenger
	offGrid := slices.DeleteFunc(s.ranking(), func(r *incumbent) bool { return s.space.onGrid(r.BatchSize) })
	if len(offGrid) > offGridIncumbents {
		delete(s.incumbents, cellOf(offGrid[offGridIncumbents].Config))
	}
}

// ranking returns the incumbents, the best first.
func (s summary) ranking() []*incumbent {
	return slices.SortedFunc(maps.Values(s.incumbents), compareIncumbents)
}

// bestOf returns the best incumbent of the given schedules, or nil.
func (s summary) bestOf(schedules ...string) *incumbent {
	var best *incumbent
	for _, r := range s.incumbents {
		if slices.Contains(schedules, r.Schedule) && (best == nil || compareIncumbents(r, best) < 0) {
			best = r
		}
	}
	return best
}

// best returns the study's best incumbent, or nil.
func (s summary) best() *incumbent { return s.bestOf(s.space.schedules...) }

// contenders returns the incumbents that are close enough to the best that they may yet win, the best first.
func (s summary) contenders() []*incumbent {
	ranking := s.ranking()
	return filter(ranking, func(r *incumbent) bool { return r.value <= contender*ranking[0].value })
}

// fewestSteps returns those of any incumbent.
func (s summary) fewestSteps() float64 {
	fewest := math.Inf(1)
	for _, r := range s.incumbents {
		fewest = min(fewest, r.Steps)
	}
	return fewest
}

// toBeat returns the incumbent that a trial must beat, or nil. Between the
// frontier's batch sizes, only a new best for the whole study is of use.
func (s summary) toBeat(at cell) *incumbent {
	if s.space.onGrid(at.batch) {
		return s.incumbents[at]
	}
	return s.best()
}

// effortShare is that of a configuration with such a cost. It keeps the most expensive
// cells from taking up the whole study.
func (s summary) effortShare(sfo float64) float64 {
	if best := s.best(); best != nil {
		return stats.EffortShare(sfo, max(best.SFO, 1))
	}
	return 1
}

// precision is the relative standard error that a frontier point with such a cost deserves.
func (s summary) precision(sfo float64) float64 { return cellPrecision / math.Sqrt(s.effortShare(sfo)) }

// Under a budget, a gain below leastGain is not worth the runs that would show it, unless it is for the study's best.
const leastGain = 0.03

// bar returns the value that a trial must stay below after so many runs, to replace an
// incumbent. It may or may not share the incumbent's luck on those seeds.
func (s summary) bar(held *incumbent, runs int) float64 {
	bar := max(held.Rungs[runs], held.value)
	if s.space.byShare && held != s.best() {
		bar *= 1 - leastGain
	}
	return bar
}

// prunes reports whether a trial with such a value after so many runs should stop.
func (s summary) prunes(at cell, runs int, value float64) bool {
	held := s.toBeat(at)
	return held != nil && value >= s.bar(held, runs)
}
