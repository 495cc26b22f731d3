package runner

import (
	"github.com/critbatch/critbatch/internal/store"
	"github.com/critbatch/critbatch/objective/dataset"
)

// trialBytes and problemBytes are estimates, set above the live heap of default studies
// on matrices of 5 x 5 to 256 x 256.

// trialBytes covers the iterates of a trial's runs, and the kernels' lanes, which only
// smaller matrices use.
func trialBytes(pointSize int64) int64 { return 2<<20 + 1536*pointSize + min(pointSize<<15, 24<<20) }

// problemBytes covers the points, and the stop test's bounds and Hessian.
func problemBytes(pointSize, numbers int64) int64 {
	return 16*numbers + min(8*pointSize*pointSize, 35<<20)
}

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
	bytes := int64(m.workers) * trialBytes(pointSize)
	if !m.loaded[data.Hash] {
		bytes += problemBytes(pointSize, int64(data.Numbers))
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
