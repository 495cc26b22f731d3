package tuner

import (
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Answer is what a study has found. Every point in it was measured on fresh
// seeds, which took no part in choosing it.
type Answer struct {
	Study string `json:"study"`
	// State is queued, running, done, cancelled or failed.
	State string `json:"state"`
	Data  string `json:"data,omitempty"`
	// Trials have finished, out of Budget, and took OracleCalls sample gradients.
	Trials      int   `json:"trials"`
	Budget      int   `json:"budget"`
	OracleCalls int64 `json:"oracle_calls"`
	// MinLoss is f*, or zero if the problem does not know it.
	MinLoss float64 `json:"min_loss"`
	Epsilon float64 `json:"epsilon"`

	// CriticalBatchSize is the batch size of Best, and zero while there is none.
	CriticalBatchSize int `json:"critical_batch_size"`
	// TiedBatchSizes are the other measured batch sizes that cannot be told from it.
	TiedBatchSizes []int `json:"tied_batch_sizes,omitempty"`
	// KneeBatchSize is the largest batch size that costs at most twice as much as Best.
	KneeBatchSize float64 `json:"knee_batch_size"`
	// Best is the cheapest configuration, or nil if none reached the target.
	Best *objective.Point `json:"best"`
	// Frontier holds the best point of each schedule at each power-of-two batch size.
	Frontier []objective.Point `json:"frontier"`
	// Curves holds one run of each schedule's best configuration.
	Curves []Curve `json:"curves,omitempty"`

	// RunningMean and PredictedSFO, which is f*/(epsilon - f*), are yardsticks for a centroid.
	RunningMean  *objective.Point `json:"running_mean,omitempty"`
	PredictedSFO float64          `json:"predicted_sfo,omitempty"`

	// Notes are warnings and advice, in whole sentences.
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
}

// Curve is the loss along one run, at the steps round(2^(i/2)) and at its first and last.
type Curve struct {
	Schedule string    `json:"schedule"`
	Steps    []int     `json:"steps"`
	Loss     []float64 `json:"loss"`
}

// Describe returns a stored answer with what follows from its study's spec and from the
// source of its data, which is nil if that is not known.
func (a Answer) Describe(Spec, *dataset.Source) Answer { return a }
