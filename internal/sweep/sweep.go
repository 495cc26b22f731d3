package sweep

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/critbatch/critbatch/internal/parallel"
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
	jobs, progress := make([][]*job, len(schedules)), &progress{report: p.Progress}
	err = parallel.For(ctx, len(schedules), p.Workers, func(i int) error {
		jobs[i] = p.jobs(ctx, schedules[i], sizes, progress)
		return nil
	})
	if err == nil {
		err = p.work(ctx, slices.Concat(jobs...), progress)
	}
	return p.result(slices.Concat(jobs...), err != nil), err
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

// jobs lists a schedule's work. Where no scout arrives, the scouts' own runs are all of it.
func (p Plan) jobs(ctx context.Context, schedule objective.Config, sizes []int, progress *progress) []*job {
	rungs := ladder(sizes)
	yardsticks := p.scout(ctx, schedule, rungs, progress)
	y := yardsticks[p.tightestFirst()[0]]
	runs := p.runs(y, sizes, mostDefaultRuns)
	if y.steps == 0 && p.Method.MaxSteps == 0 {
		sizes, runs = rungs, 1
	}
	jobs := make([]*job, len(sizes))
	for i, b := range sizes {
		jobs[i] = &job{config: p.config(schedule, b), rank: i, runs: runs, yardsticks: yardsticks}
	}
	return jobs
}

// work does the jobs from coarse to fine: every 2^n-th batch size, for falling n.
func (p Plan) work(ctx context.Context, jobs []*job, progress *progress) error {
	slices.SortStableFunc(jobs, func(a, b *job) int {
		return cmp.Or(bits.TrailingZeros(uint(b.rank))-bits.TrailingZeros(uint(a.rank)), a.rank-b.rank)
	})
	progress.total = len(jobs)
	return parallel.For(ctx, len(jobs), p.Workers, func(i int) error {
		p.measure(ctx, jobs[i])
		progress.add(1)
		return nil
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
	if p.done += jobs; p.report != nil {
		p.report(p.done, p.total)
	}
}
