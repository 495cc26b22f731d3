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

// workersFor returns how many trials a study on the data runs at once. It is fewer than the
// workers where those would take over a quarter of the budget, or keep the study from ever fitting.
func (m *memoryAccount) workersFor(data store.Shape) int {
	if m.budget == 0 {
		return m.workers
	}
	room := min(m.budget/4, m.budget-m.budget/8-problemBytes(pointSize(data), int64(data.Numbers)))
	return int(max(1, min(int64(m.workers), room/trialBytes(pointSize(data)))))
}

func pointSize(data store.Shape) int64 {
	return int64((&dataset.Set{Kind: data.Kind, Dim: data.Dim}).Manifold().Size())
}

// need returns what a study on the data takes by itself, and what it would add now.
func (m *memoryAccount) need(data store.Shape) (alone, added int64) {
	trials := int64(m.workersFor(data)) * trialBytes(pointSize(data))
	alone = trials + problemBytes(pointSize(data), int64(data.Numbers))
	if m.loaded[data.Hash] {
		return alone, trials
	}
	return alone, alone
}

// fits reports whether a study can start and leave room for smaller ones: as much as
// it takes by itself, or else an eighth of the budget.
func (m *memoryAccount) fits(data store.Shape) bool {
	alone, added := m.need(data)
	return m.budget == 0 || m.used+added+min(alone, m.budget/8) <= m.budget
}

func (m *memoryAccount) add(data store.Shape) {
	_, added := m.need(data)
	m.used += added
	m.loaded[data.Hash] = true
}
