package main

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/critbatch/critbatch/internal/stats"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// The grid and the true figures each have seeds of their own, which no study shares.
const (
	gridSeed  = 1 << 40
	truthSeed = 1 << 41
)

// truth measures configurations with many more runs than a study takes.
type truth struct {
	stats.Meter
	runs int
}

// cost is infinite unless c has a K that costs at most about ceiling.
func (t truth) cost(ctx context.Context, c objective.Config, ceiling float64) float64 {
	return t.estimate(ctx, c, truthSeed, t.runs, ceiling)
}

func (t truth) estimate(ctx context.Context, c objective.Config, seed uint64, runs int, ceiling float64) float64 {
	t.Seed = seed
	s := t.NewSeries(c, 0)
	if s.Grow(ctx, runs, 0, stats.Limit{Cost: ceiling}) != nil || !s.Met {
		return math.Inf(1)
	}
	return s.SFO
}

// share returns that of the runs which are below the target after a point's steps.
func (t truth) share(ctx context.Context, p objective.Point) float64 {
	t.Seed = truthSeed
	measured, _ := t.AtSteps(ctx, p.Config, int(p.Steps), t.runs) // Only the context can fail it.
	return measured.Reached
}

// A known is the best configuration known of some kind, with its true cost.
type known struct {
	Config objective.Config
	Cost   float64
}

// gridBest returns the best of a grid, if it costs less than about ceiling. It keeps the
// better part of the grid at each of three passes, with more runs each time.
func (t truth) gridBest(ctx context.Context, grid []objective.Config, ceiling float64) known {
	for _, pass := range []struct {
		runs, keep int
		slack      float64
	}{{16, 48, 1.6}, {96, 10, 1.4}, {512, 3, 1.3}} {
		costs := map[objective.Config]float64{}
		for _, c := range grid {
			costs[c] = t.estimate(ctx, c, gridSeed+uint64(pass.runs), pass.runs, pass.slack*ceiling)
		}
		grid = slices.DeleteFunc(slices.Clone(grid), func(c objective.Config) bool { return math.IsInf(costs[c], 0) })
		slices.SortStableFunc(grid, func(a, b objective.Config) int { return cmp.Compare(costs[a], costs[b]) })
		grid = grid[:min(pass.keep, len(grid))]
	}
	best := known{Cost: math.Inf(1)}
	for _, c := range grid {
		if cost := t.cost(ctx, c, 1.3*ceiling); cost < best.Cost {
			best = known{c, cost}
		}
	}
	return best
}

// ladder returns count values from first on, each 2^(-1/perOctave) times the last.
func ladder(first, perOctave float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = first * math.Exp2(-float64(i)/perOctave)
	}
	return values
}

// gridValues are those of each parameter but alpha.
var gridValues = map[string][]float64{
	"gamma":    {0.2, 0.35, 0.5, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9},
	"period":   {1, 2, 3, 4, 6, 8, 12, 16, 24},
	"power":    {0.6, 0.7, 0.8, 0.9, 0.95, 1},
	"momentum": {0.01, 0.1, 0.3, 0.6, 0.9},
	"beta1":    {0.01, 0.1, 0.5, 0.9},
	"beta2":    {0.1, 0.5, 0.9, 0.999},
	"inner":    {1, 2, 4, 16, 64, 256, 1024},
}

// mostConfigs is the size past which a cell's grid is a random part of the whole.
const mostConfigs = 2000

// grid returns the configurations of one cell. Each ladder of step sizes holds 0.5, which
// can land in one step.
func grid(at cell, spec tuner.Spec, samples int) []objective.Config {
	base := spec.Config(at.Schedule)
	base.BatchSize = at.BatchSize
	if spec.Alpha.Low > 0 && spec.Alpha.Low == spec.Alpha.High {
		return []objective.Config{base.WithDefaults(samples)}
	}
	alphas := ladder(1, 8, 80)
	switch {
	case spec.Optimizer == objective.Adam || spec.Optimizer == objective.AMSGrad: // Their step size is a length.
		alphas = ladder(32, 3, 36)
	case at.Schedule == objective.Diminishing2:
		alphas = ladder(math.Sqrt(0.5), 2, 9)
	case at.Schedule == objective.Inverse:
		alphas = ladder(1, 8, 24)
	}
	configs := vary([]objective.Config{base}, objective.Alpha, alphas)
	for _, p := range base.Params() {
		if values := gridValues[p.Name]; values != nil {
			configs = vary(configs, p, values)
		}
	}
	for i := range configs {
		configs[i] = configs[i].WithDefaults(samples)
	}
	rand.New(rand.NewPCG(1, uint64(at.BatchSize))).Shuffle(len(configs), func(i, j int) { configs[i], configs[j] = configs[j], configs[i] })
	return configs[:min(len(configs), mostConfigs)]
}

func vary(configs []objective.Config, p objective.Param, values []float64) (varied []objective.Config) {
	for _, c := range configs {
		for _, v := range values {
			varied = append(varied, c.With(p, v))
		}
	}
	return varied
}
