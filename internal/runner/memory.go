package runner

import (
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Estimates of what a study holds.
const (
	bytesPerNumber = 16      // the points, and what the stop test keeps of them
	bytesPerTrial  = 1 << 20 // whatever the dimension
	pointsPerTrial = 256     // its runs' iterates, and the kernels' scratch space
)

// A memoryAccount adds up the bytes of running studies, counting each data set once.
type memoryAccount struct {
	budget, used int64 // A budget of zero has no limit.
	workers      int
	loaded       map[string]bool
}

func newMemoryAccount(budget int64, workers int) *memoryAccount {
	return &memoryAccount{budget: budget, workers: workers, loaded: map[string]bool{}}
}

// need returns what one more study on the data would take.
func (m *memoryAccount) need(data store.Shape) int64 {
	pointSize := int64((&dataset.Set{Kind: data.Kind, Dim: data.Dim}).Manifold().Size())
	bytes := int64(m.workers) * (bytesPerTrial + pointsPerTrial*8*pointSize)
	if !m.loaded[data.Hash] {
		bytes += bytesPerNumber * int64(data.Numbers)
	}
	return bytes
}

// fits reports whether a study can start and leave room for smaller ones: as much
// again as it needs, or else a sixteenth of the budget.
func (m *memoryAccount) fits(data store.Shape) bool {
	need := m.need(data)
	return m.budget == 0 || m.used+need+min(need, m.budget/16) <= m.budget
}

func (m *memoryAccount) add(data store.Shape) {
	m.used += m.need(data)
	m.loaded[data.Hash] = true
}
