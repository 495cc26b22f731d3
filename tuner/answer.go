package tuner

import (
	"cmp"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/objective/dataset"
)

// Answer is what a study has found. Once the study is done, and unless it is Unconfirmed, every point in it was
// measured on fresh seeds, which took no part in choosing it.
type Answer struct {
	Study string `json:"study"`
	// State is queued, running, done, cancelled or failed.
	State string `json:"state"`
	Data  string `json:"data,omitempty"`
	// DataHash is the same for studies of the same points. It is empty outside a store.
	DataHash string `json:"data_hash,omitempty"`
	// Program is set in a study of a user's own.
	Program Program `json:"program,omitzero"`
	// Trials have finished, out of Budget, and took OracleCalls sample gradients.
	Trials      int   `json:"trials"`
	Budget      int   `json:"budget"`
	OracleCalls int64 `json:"oracle_calls"`
	// NextBudget is the budget with which a finished study can go on, given the time, or zero if that would not help.
	NextBudget int `json:"next_budget,omitempty"`
	// AnsweredAt is the number of trials that the answer rests on.
	AnsweredAt int `json:"answered_at"`
	// SecondsLeft is a rough estimate, while the study is queued or running. Zero is none.
	SecondsLeft float64 `json:"seconds_left,omitempty"`
	// Unconfirmed means that the study ended without room for fresh runs.
	Unconfirmed bool `json:"unconfirmed,omitempty"`

	// MinLoss is f*, or zero if the problem does not know it. Gap is Epsilon/MinLoss - 1, if f* is positive.
	MinLoss float64 `json:"min_loss"`
	Epsilon float64 `json:"epsilon"`
	Gap     float64 `json:"gap,omitempty"`
	// Excess is set if the target was given as one.
	Excess float64 `json:"excess,omitempty"`
	objective.Rule
	Optimizer string `json:"optimizer"`
	objective.Method
	// Ranges has the preset, and the schedules and ranges that replaced the defaults, such as "batch=1:4".
	Ranges []string `json:"ranges,omitempty"`
	// Limit is set if an earlier study of a comparison limited the study's cost.
	Limit Limit `json:"limit,omitzero"`

	// Best is the cheapest configuration, or nil if none reached the target. Under a
	// budget, a near tie goes to the fewer steps.
	Best *objective.Point `json:"best"`
	// Update says in words and formulas how to run Best.
	Update string `json:"update,omitempty"`
	// CriticalBatchSize is the batch size of Best, or zero if no other was tried.
	CriticalBatchSize int `json:"critical_batch_size"`
	// TiedBatchSizes are the other measured batch sizes that are as cheap.
	TiedBatchSizes []int `json:"tied_batch_sizes,omitempty"`
	// Knee has the fewest steps among the points of the frontier, or near Best, that cost at most twice the least.
	Knee          *objective.Point `json:"knee,omitempty"`
	KneeBatchSize float64          `json:"knee_batch_size"`
	// Fastest took the least time, if the runs were timed.
	Fastest *objective.Point `json:"fastest,omitempty"`
	// Frontier holds the best point of each schedule at each power-of-two batch size.
	Frontier []objective.Point `json:"frontier"`
	// Curves holds one run of each schedule's best configuration, and a band of runs of Best.
	Curves []Curve `json:"curves,omitempty"`

	// These are baselines for a centroid. ShuffledEpoch is the running mean of each sample
	// once, if that is as cheap as Best; ExactSFO is the cost of the centroid to full
	// precision; and PredictedSFO is f*/(epsilon - f*).
	ShuffledEpoch *objective.Point `json:"shuffled_epoch,omitempty"`
	ExactSFO      float64          `json:"exact_sfo,omitempty"`
	RunningMean   *objective.Point `json:"running_mean,omitempty"`
	PredictedSFO  float64          `json:"predicted_sfo,omitempty"`

	// Notes are warnings and advice, in whole sentences. They name settings as `key`.
	Notes []string `json:"notes,omitempty"`
	Error string   `json:"error,omitempty"`
}

// Describe returns a stored answer with what follows from its study's spec and from the
// source of its data, which is nil if that is not known.
func (a Answer) Describe(spec Spec, source *dataset.Source) Answer {
	spec, a.DataHash = spec.WithPreset(), spec.Data
	if a.Stop == "" { // Format 1 kept none of these.
		a.setSpec(spec, spec.Method.WithDefaults())
	}
	if source == nil {
		source = &dataset.Source{}
		if a.Data != "built-in" {
			source.Paths = []string{a.Data}
		}
	}
	for _, p := range []**objective.Point{&a.Best, &a.Knee, &a.Fastest} {
		if *p != nil {
			*p = new(**p)
			(*p).Command = a.command(spec, *source, **p)
		}
	}
	return a
}

func (a *Answer) setSpec(spec Spec, m objective.Method) {
	a.Rule, a.Optimizer, a.Method, a.Gap = spec.Rule.WithDefaults(), spec.optimizer(), m, spec.Gap
	a.Program, a.Excess, a.Ranges = spec.Program, spec.Excess, spec.ranges()
	if a.Gap == 0 && a.MinLoss > 0 {
		a.Gap = text.Significant(a.Epsilon/a.MinLoss-1, 6)
	}
}

// Status is the state or, if the study is done and has no answer that holds, the reason.
func (a Answer) Status() string {
	switch {
	case !a.final() || a.Holds():
		return a.State
	case a.EndedEarly():
		return "ended early"
	case a.Best == nil:
		return "found nothing"
	}
	return "some runs miss"
}

// A Row is a point in an answer's table.
type Row struct {
	objective.Point
	IsBest, IsKnee bool
}

// Rows returns the frontier with the best point and the knee, which may lie between its batch sizes.
func (a Answer) Rows() (rows []Row) {
	is := func(marked *objective.Point, p objective.Point) bool {
		return marked != nil && marked.Config == p.Config
	}
	points := slices.Clone(a.Frontier)
	for _, marked := range []*objective.Point{a.Best, a.Knee} {
		if marked != nil && !slices.ContainsFunc(points, func(p objective.Point) bool { return is(marked, p) }) {
			points = append(points, *marked)
		}
	}
	slices.SortStableFunc(points, byScheduleAndBatchSize)
	for _, p := range points {
		rows = append(rows, Row{p, is(a.Best, p), is(a.Knee, p)})
	}
	return rows
}

func byScheduleAndBatchSize(p, q objective.Point) int {
	return cmp.Or(cmp.Compare(p.Schedule, q.Schedule), cmp.Compare(p.BatchSize, q.BatchSize))
}

func (a Answer) criterion() stats.Criterion {
	return stats.Criterion{Rule: a.Rule.WithDefaults(), Deterministic: a.Deterministic()}
}
