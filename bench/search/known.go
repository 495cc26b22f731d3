package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/critbatch/critbatch/objective"
)

type cell struct {
	Schedule  string
	BatchSize int
}

func cellOf(c objective.Config) cell { return cell{c.Schedule, c.BatchSize} }

// bestKnown returns the best configuration known for each cell of the studies' frontiers,
// and for the batch sizes between the cheap ones. They come from a grid, and from the
// cheapest point that any study stated. The grid's part is kept in a file, if one is named.
func (t truth) bestKnown(ctx context.Context, studies []study, o options) (map[cell]known, error) {
	stated := map[cell]objective.Point{}
	least := math.Inf(1)
	for _, s := range studies {
		for _, p := range s.answer.Frontier {
			if held, ok := stated[cellOf(p.Config)]; !ok || p.SFO < held.SFO {
				stated[cellOf(p.Config)], least = p, min(least, p.SFO)
			}
		}
	}
	var fromGrid []known
	text, err := os.ReadFile(o.cache)
	if err == nil {
		err = json.Unmarshal(text, &fromGrid)
	} else if errors.Is(err, fs.ErrNotExist) {
		fromGrid, err = t.searchGrids(ctx, stated, least, o), nil
		if text, _ := json.Marshal(fromGrid); o.cache != "" {
			err = os.WriteFile(o.cache, text, 0o600)
		}
	}
	best := map[cell]known{}
	for _, k := range fromGrid {
		best[cellOf(k.Config)] = k
	}
	for at, p := range stated {
		if held, ok := best[at]; !ok || p.SFO < held.Cost {
			if cost := t.cost(ctx, p.Config, 2*p.SFO); !math.IsInf(cost, 0) && (!ok || cost < held.Cost) {
				best[at] = known{p.Config, cost}
			}
		}
	}
	return best, err
}

func (t truth) searchGrids(ctx context.Context, stated map[cell]objective.Point, least float64, o options) (found []known) {
	for at, p := range stated {
		ceiling := p.SFO
		if !o.frontier {
			ceiling = least
		}
		switch {
		case p.Steps == 1: // Nothing is cheaper.
			found = append(found, known{p.Config, p.SFO})
		case float64(at.BatchSize) <= ceiling:
			found = append(found, t.gridBest(ctx, grid(at, o.spec, t.Hints.Samples), ceiling))
		}
		fmt.Fprint(os.Stderr, ".")
	}
	fmt.Fprintln(os.Stderr)
	// With few steps, a batch size between the powers of two can be cheaper.
	for _, k := range slices.Clone(found) {
		if k.Cost > 1.5*least || k.Cost > 16*float64(k.Config.BatchSize) {
			continue
		}
		for _, b := range ladder(float64(k.Config.BatchSize), 8, 8)[1:] {
			if c := k.Config.With(objective.BatchSize, b); c.BatchSize&(c.BatchSize-1) != 0 && t.estimate(ctx, c, gridSeed, 512, least) < 1.1*least {
				found = append(found, known{c, t.cost(ctx, c, 2*least)})
			}
		}
	}
	slices.SortFunc(found, func(a, b known) int { return cmp.Compare(b.Cost, a.Cost) }) // The cheapest of a cell comes last.
	return slices.DeleteFunc(found, func(k known) bool { return math.IsInf(k.Cost, 0) })
}
