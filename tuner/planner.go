package tuner

import (
	"cmp"
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// lag is how many trials can run at once. Each is planned without the results
// of those just before it, even when they are in, so that the number of
// workers changes nothing.
const lag = 32

// needs returns how many leading trials trial n is planned from.
// The lag starts short, while each result still tells a lot.
func needs(n int) int { return max(n-lag, (n-1)/2, 0) }

// An observation is a finished trial, as the planner sees it.
type observation struct {
	result
	number int
	state  string
	value  float64
}

// A proposal is what the planner holds for one trial.
type proposal struct {
	config objective.Config
	// steps is what the model expects of its cell at best, or zero if it expects a miss.
	steps   float64
	summary summary // of the trials that it was planned from
}

// A planner turns observations, taken in order of number, into configurations to try.
// It depends on nothing else but the seed, so each process replays it alike.
type planner struct {
	model   *model
	seed    uint64
	summary summary
	// seen holds the hashes of all configurations so far: 8 bytes for each, not 130.
	seen     map[uint64]struct{}
	hashSeed maphash.Seed

	// round is the order of visits, repeated for ever. The zero cell stands for the study's best.
	round    []cell
	position int

	// proposals holds the trials from observed up to planned.
	proposals         map[int]*proposal
	observed, planned int
}

func newPlanner(s *space, criterion stats.Criterion, seed uint64) *planner {
	p := &planner{
		model: newModel(s, criterion), seed: seed, summary: newSummary(s),
		seen: map[uint64]struct{}{}, hashSeed: maphash.MakeSeed(), proposals: map[int]*proposal{},
	}
	// The likely winners go first, because their costs bound the steps of the others.
	cells := s.cells()
	slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(p.model.rank(a), p.model.rank(b)) })
	for group := range slices.Chunk(cells, cellsPerBest) {
		p.round = append(append(p.round, group...), cell{})
	}
	p.extend()
	return p
}

// cellsPerBest is how many cells are visited between visits to the study's best.
const cellsPerBest = 3

// roundLength returns the number of visits in a round.
func roundLength(s *space) int {
	cells := len(s.cells())
	return cells + (cells+cellsPerBest-1)/cellsPerBest
}

// observe takes in the next trial, which has finished or been given up.
func (p *planner) observe(o observation) {
	p.isNew(o.Config) // It differs from the proposal if the user enqueued it.
	p.summary.add(o)
	delete(p.proposals, p.observed)
	p.observed++
	p.extend()
}

// extend plans every trial whose needs are met.
func (p *planner) extend() {
	for ; needs(p.planned) <= p.observed; p.planned++ {
		rng := rand.New(rand.NewPCG(p.seed, uint64(p.planned)))
		c := p.next(localSearch{p.summary, p.model, rng})
		p.proposals[p.planned] = &proposal{c, p.model.guesses[cellOf(c)].Steps, p.summary.clone()}
	}
}

// next returns an untried configuration from the next cell that has one to offer.
func (p *planner) next(search localSearch) objective.Config {
	for range p.round {
		at := p.round[p.position]
		p.position = (p.position + 1) % len(p.round)
		if p.awaits(at) {
			continue
		}
		if c, ok := p.firstNew(slices.Values(search.candidates(at))); ok {
			return c
		}
	}
	if float64(p.planned) < search.space.size() {
		if c, ok := p.firstNew(search.anywhere); ok {
			return c
		}
	}
	// The space is used up, and the study has been asked for more trials than Search.Trials.
	return search.space.snap(search.draw(), shortDigits)
}

// awaits reports whether a cell's next trial should wait for one that is under way. Without
// an incumbent it would look far from the model's guess, and nothing would end its runs early.
func (p *planner) awaits(at cell) bool {
	if p.summary.incumbents[at] != nil || p.summary.best() == nil {
		return false
	}
	for _, planned := range p.proposals {
		if cellOf(planned.config) == at {
			return true
		}
	}
	return false
}

// firstNew rounds to more digits as new values get hard to come by: one more for each
// tenfold of trials from 1,000 on, and after many tries.
func (p *planner) firstNew(candidates iter.Seq[objective.Config]) (objective.Config, bool) {
	digits, tries := max(len(strconv.Itoa(p.planned)), shortDigits), 0
	for c := range candidates {
		if c = p.summary.space.snap(c, min(digits+tries/128, exactDigits)); p.isNew(c) {
			return c, true
		}
		tries++
	}
	return objective.Config{}, false
}

// isNew reports whether c has not been seen, and remembers it.
func (p *planner) isNew(c objective.Config) bool {
	hash := maphash.Comparable(p.hashSeed, c)
	_, seen := p.seen[hash]
	p.seen[hash] = struct{}{}
	return !seen
}
