package sweep

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
)

// mostDefaultRuns gives a point an interval of about ±10%.
const mostDefaultRuns = 256

// Run carries out the plan. If ctx ends first, it returns the error with the
// points that were finished, which are spread over the whole range.
func (p Plan) Run(ctx context.Context) (Result, error) {
	if err := p.validate(); err != nil {
		return Result{}, err
	}
	sizes := p.batchSizes()
	schedules, err := p.schedules(sizes[len(sizes)-1])
	if err != nil {
		return Result{}, err
	}
	m, jobs, progress := p.meter(), make([][]*job, len(schedules)), &progress{report: p.Progress}
	err = parallel.For(ctx, len(schedules), p.Workers, func(i int) (err error) {
		jobs[i], err = p.jobs(ctx, m, schedules[i], sizes, progress)
		return err
	})
	if err == nil {
		err = p.measureAll(ctx, m, slices.Concat(jobs...), progress)
	}
	return p.result(m.Criterion, slices.Concat(jobs...), err != nil), err
}

// schedules returns the plan's schedules, checked and with a step size.
func (p Plan) schedules(largest int) ([]objective.Config, error) {
	schedules := slices.Clone(p.Schedules)
	for i := range schedules {
		if schedules[i].Alpha == 0 {
			schedules[i].Alpha = p.defaultAlpha(schedules[i].Schedule, largest)
		}
		if err := p.config(schedules[i], largest).Validate(); err != nil {
			return nil, err
		}
	}
	return schedules, nil
}

// A job is one schedule at one batch size.
type job struct {
	config objective.Config
	rank   int // among its schedule's batch sizes
	runs   int

	// These have an entry for each target. There are no points until all are measured.
	cheapest, points []objective.Point
}

// jobs returns those of a schedule. If no pilot reaches a target, only the pilots' batch sizes are measured.
func (p Plan) jobs(ctx context.Context, m stats.Meter, schedule objective.Config, sizes []int, progress *progress) ([]*job, error) {
	cheapest, err := p.cheapestPilots(ctx, m, schedule, halvings(sizes), progress)
	if err != nil {
		return nil, err
	}
	pilot := cheapest[p.tightestFirst()[0]]
	runs := p.runs(m, pilot, sizes, mostDefaultRuns)
	if pilot.Runs == 0 && p.Method.MaxSteps == 0 {
		sizes, runs = halvings(sizes), 0
	}
	jobs := make([]*job, len(sizes))
	for i, b := range sizes {
		jobs[i] = &job{config: p.config(schedule, b), rank: i, runs: runs, cheapest: cheapest}
	}
	return jobs, nil
}

func (p Plan) measure(ctx context.Context, base stats.Meter, j *job) (err error) {
	meters, points := p.meters(base), make([]objective.Point, len(p.Epsilons))
	for _, i := range p.tightestFirst() {
		m, effort := meters[i], stats.Effort{Runs: j.runs, Limit: p.limit(base, j.cheapest[i], j.config.BatchSize), Persist: p.Method.MaxSteps > 0}
		if p.Runs == 0 { // A point far above the cheapest needs no narrow interval.
			effort.TotalCost = 4 * float64(j.runs) * j.cheapest[i].SFO
		}
		var pilot *stats.Series
		if j.runs > 0 {
			points[i], err = m.Measure(ctx, j.config, effort)
		} else if pilot, err = m.Pilot(ctx, j.config, effort.Limit); err == nil {
			points[i], err = m.Miss(ctx, pilot)
		}
		if err != nil {
			return err
		}
	}
	j.points = points
	return nil
}

// measureAll does the jobs from coarse to fine: every 2^n-th batch size, for falling n.
func (p Plan) measureAll(ctx context.Context, m stats.Meter, jobs []*job, progress *progress) error {
	slices.SortStableFunc(jobs, func(a, b *job) int {
		return cmp.Or(bits.TrailingZeros(uint(b.rank))-bits.TrailingZeros(uint(a.rank)), a.rank-b.rank)
	})
	progress.total = len(jobs)
	return parallel.For(ctx, len(jobs), p.Workers, func(i int) error {
		defer progress.add(1)
		return p.measure(ctx, m, jobs[i])
	})
}

// progress counts the finished jobs of all workers.
type progress struct {
	mu          sync.Mutex
	done, total int
	report      func(done, total int)
}

func (p *progress) add(jobs int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += jobs
	if p.report != nil {
		p.report(p.done, p.total)
	}
}
