package objective

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/critbatch/critbatch/internal/parallel"
)

// Point is one measured configuration. Its means are over the runs that reached
// the target, and are zero if none did.
type Point struct {
	Config
	Runs    int     `json:"runs"`
	Reached float64 `json:"reached"` // the share of the runs
	Steps   float64 `json:"steps"`
	SFO     float64 `json:"sfo"` // steps x batch size
	// SFOCI is the 95% confidence interval of SFO. One run gives it no width.
	SFOCI      [2]float64 `json:"sfo_ci"`
	FinalLoss  float64    `json:"final_loss"` // see [FinalLoss]
	Diverged   int        `json:"diverged,omitempty"`
	OutOfSteps int        `json:"out_of_steps,omitempty"`
}

// Summarise returns all of a point but its FinalLoss. It leaves cancelled runs out.
func Summarise(c Config, outcomes []Outcome) Point {
	p := Point{Config: c}
	var steps []float64
	for _, o := range outcomes {
		switch o.Status {
		case Reached:
			steps = append(steps, float64(o.Steps))
		case Diverged:
			p.Diverged++
		case OutOfSteps:
			p.OutOfSteps++
		case Cancelled:
		}
	}
	p.Runs = len(steps) + p.Diverged + p.OutOfSteps
	if len(steps) == 0 {
		return p
	}
	n, b := float64(len(steps)), float64(c.BatchSize)
	p.Reached, p.Steps = n/float64(p.Runs), stat.Mean(steps, nil)
	p.SFO = p.Steps * b
	var margin float64
	if n > 1 {
		margin = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * stat.StdDev(steps, nil) / math.Sqrt(n) * b
	}
	p.SFOCI = [2]float64{max(p.SFO-margin, 0), p.SFO + margin}
	return p
}

// WithDoubt gives an interval to random runs that all took the same number of steps.
// That n runs agree leaves room for 3 in n to take a step more, or one less.
func (p Point) WithDoubt(m Method) Point {
	if !m.Deterministic() && p.Runs > 1 && p.SFO > 0 && p.SFOCI[0] == p.SFOCI[1] {
		doubt := 3 * float64(p.BatchSize) / float64(p.Runs)
		p.SFOCI = [2]float64{max(p.SFO-doubt, float64(p.BatchSize)), p.SFO + doubt}
	}
	return p
}

const lossRuns, lossSamples, manySamples = 16, 1 << 13, 1 << 16

// CloseLoss returns the loss at x, for showing. For a centroid of more than 65,536 points
// it uses the stop test's bounds, wherever they fix the loss to a relative tolerance.
func CloseLoss(p Problem, x []float64, tolerance float64) float64 {
	if c, ok := p.(*Centroid); ok && p.Len() > manySamples {
		return c.closeLoss(x, tolerance)
	}
	return p.Loss(x)
}

// FinalLoss returns the mean loss at which runs arrived, or 0 if none did. Each loss
// is a pass over the data, so it takes the first few runs: 16, or fewer once the
// problem has more than 512 samples.
func FinalLoss(p Problem, outcomes []Outcome) float64 {
	most := min(max(lossSamples/p.Len(), 1), lossRuns)
	var losses []float64
	for _, o := range outcomes {
		if o.Status == Reached && len(losses) < most {
			losses = append(losses, CloseLoss(p, o.End, 1e-4))
		}
	}
	if len(losses) == 0 {
		return 0
	}
	return stat.Mean(losses, nil)
}

// Measure performs the runs on that many goroutines, or on all cores if workers is 0.
// The result is the same for any number. It ignores the runs' Budget. If ctx ends
// first, it returns the error with a point made of the shares of runs that had all ended.
func (e Experiment) Measure(ctx context.Context, c Config, runs Runs, workers int) (Point, error) {
	if err := e.Validate(); err != nil {
		return Point{}, err
	}
	if err := c.Validate(); err != nil {
		return Point{}, err
	}
	// Enough shares for several cores, each with enough runs to fill the lanes.
	share := min(max(runs.Count/8, 32/c.BatchSize, 1), 64)
	shares := make([][]Outcome, (runs.Count+share-1)/share)
	err := parallel.For(ctx, len(shares), workers, func(i int) error {
		outcomes := e.Run(ctx, c, Runs{Seed: runs.Seed, First: runs.First + i*share, Count: min(share, runs.Count-i*share)})
		if ctx.Err() != nil {
			return nil // the quick runs alone would flatter the mean
		}
		kept := 0
		for r := range outcomes { // FinalLoss needs few of the iterates, which can be large
			if outcomes[r].Status == Reached && kept < lossRuns {
				kept++
			} else {
				outcomes[r].End = nil
			}
		}
		shares[i] = outcomes
		return nil
	})
	outcomes := slices.Concat(shares...)
	p := Summarise(c, outcomes).WithDoubt(e.Method)
	p.FinalLoss = FinalLoss(e.Problem, outcomes)
	return p, err
}
