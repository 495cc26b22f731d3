package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

const (
	tolerance  = 1.15 // of a cost, over the best known
	leastShare = 0.87
)

// reportQuality prints how the studies' answers compare with the best known costs, and returns the least of those.
func reportQuality(ctx context.Context, t truth, studies []study, cells map[cell]known, o options) float64 {
	least := known{Cost: math.Inf(1)}
	for _, k := range cells {
		if k.Cost < least.Cost {
			least = k
		}
	}
	var sizes []int
	for _, s := range studies {
		sizes = append(sizes, s.answer.CriticalBatchSize)
	}
	slices.Sort(sizes)
	median := float64(sizes[len(sizes)/2])
	fmt.Printf("least known cost %.1f, by %s\n", least.Cost, tuner.Flags(least.Config))

	// Under a budget the stated cost is what a user pays. A mean first hit is only an estimate of that.
	cost := func(p objective.Point) float64 {
		if t.ByShare() {
			return p.SFO
		}
		return t.cost(ctx, p.Config, 4*p.SFO)
	}
	var cheap, steady, bestHolds, kneeHolds, points, goodPoints int
	for seed, s := range studies {
		best, knee := *s.answer.Best, *s.answer.Knee
		paid, b := cost(best), float64(best.BatchSize)
		cheap, steady = cheap+count(paid <= tolerance*least.Cost), steady+count(b <= 2*median && median <= 2*b)
		fmt.Printf("seed %2d: cost %.1f in %.3g steps", seed, paid, best.Steps)
		if t.ByShare() {
			share := t.share(ctx, best)
			kneeShare := share
			if knee.Config != best.Config {
				kneeShare = t.share(ctx, knee)
			}
			bestHolds, kneeHolds = bestHolds+count(share >= leastShare), kneeHolds+count(kneeShare >= leastShare)
			fmt.Printf(", true share %.3f; knee %d, true share %.3f", share, knee.BatchSize, kneeShare)
		} else {
			bestHolds += count(best.SFOCI[0] <= paid && paid <= best.SFOCI[1])
			fmt.Printf(", stated %.1f to %.1f", best.SFOCI[0], best.SFOCI[1])
		}
		fmt.Printf("; %s\n", tuner.Flags(best.Config))
		for at, k := range cells {
			i := slices.IndexFunc(s.answer.Frontier, func(p objective.Point) bool { return cellOf(p.Config) == at })
			if !o.frontier || at.BatchSize&(at.BatchSize-1) != 0 {
				continue
			}
			good := i >= 0 && cost(s.answer.Frontier[i]) <= tolerance*k.Cost // A missing point counts against it.
			if points, goodPoints = points+1, goodPoints+count(good); !good && o.verbose && i >= 0 {
				p := s.answer.Frontier[i]
				fmt.Printf("   missed: %.0f by %s, and %.0f by %s\n", p.SFO, tuner.Flags(p.Config), k.Cost, tuner.StepFlags(k.Config))
			}
		}
	}
	n := len(studies)
	if t.ByShare() {
		fmt.Printf("true share at least %g: best %d of %d, knee %d of %d\n", leastShare, bestHolds, n, kneeHolds, n)
	} else {
		fmt.Printf("intervals that cover the true cost: %d of %d\n", bestHolds, n)
	}
	fmt.Printf("best within 15%% of the least known: %d of %d\n", cheap, n)
	fmt.Printf("critical batch size within a factor of 2 of the median, %g: %d of %d\n", median, steady, n)
	if o.frontier {
		fmt.Printf("frontier points within 15%% of their cell's best: %d of %d\n", goodPoints, points)
	}
	if o.frontier && t.ByShare() {
		reportFrontierShares(ctx, t, studies)
	}
	return least.Cost
}

// reportFrontierShares prints how many frontier points hold. There are many, so each gets a quarter of the runs.
func reportFrontierShares(ctx context.Context, t truth, studies []study) {
	t.runs /= 4
	shares := map[objective.Point]float64{}
	var points, holding int
	for _, s := range studies {
		for _, stated := range s.answer.Frontier {
			p := objective.Point{Config: stated.Config, Steps: stated.Steps}
			if _, known := shares[p]; !known {
				shares[p] = t.share(ctx, p)
			}
			points, holding = points+1, holding+count(shares[p] >= leastShare)
		}
	}
	fmt.Printf("frontier points with a true share of at least %g: %d of %d\n", leastShare, holding, points)
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
