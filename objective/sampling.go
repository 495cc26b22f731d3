package objective

import (
	"math/bits"
	"math/rand/v2"
)

// stream is the sequence of samples that one run sees. Batches are consecutive
// pieces of it, so that configurations are compared on the same luck.
type stream struct {
	random rand.PCG
	// A Fisher-Yates shuffle keeps only the entries that it has moved, so that a run which
	// stops early in an epoch never pays for the whole of it. A longer one keeps the whole order.
	moved map[int]int
	order []int32
}

func newStream(seed uint64, run int) stream {
	// Neighbouring PCG states give related sequences, so the seeds go through one first.
	mixer := rand.NewPCG(seed, uint64(run))
	return stream{random: *rand.NewPCG(mixer.Uint64(), mixer.Uint64())}
}

// below returns a number in [0, n), with a bias of at most n/2⁶⁴.
func (s *stream) below(n int) int {
	high, _ := bits.Mul64(s.random.Uint64(), uint64(n))
	return int(high)
}

// draw fills batch with indexes below n. Without replacement, the batch starts at
// position in its epoch.
func (s *stream) draw(batch []int, sampling string, position, n int) {
	switch sampling {
	case SamplingIID:
		for i := range batch {
			batch[i] = s.below(n)
		}
	case SamplingSequential:
		for i := range batch {
			batch[i] = position + i
		}
	case SamplingShuffle:
		if s.order == nil && position+len(batch) > n/8 { // The map would be as large by then.
			s.spellOut(n)
		}
		for i := range batch {
			first := position + i
			batch[i] = s.take(first, first+s.below(n-first))
		}
	}
}

// take returns the sample at position other, and puts that at position first in its place.
// Position first is done with for this epoch, so it starts the next as it started this one.
func (s *stream) take(first, other int) (sample int) {
	if s.order != nil {
		sample, s.order[other] = int(s.order[other]), s.order[first]
		s.order[first] = int32(first)
		return sample
	}
	if s.moved == nil {
		s.moved = map[int]int{}
	}
	sample, s.moved[other] = s.at(other), s.at(first)
	delete(s.moved, first)
	return sample
}

func (s *stream) at(position int) int {
	if sample, ok := s.moved[position]; ok {
		return sample
	}
	return position
}

func (s *stream) spellOut(n int) {
	s.order = make([]int32, n)
	for i := range s.order {
		s.order[i] = int32(i)
	}
	for position, sample := range s.moved {
		s.order[position] = int32(sample)
	}
	s.moved = nil
}
