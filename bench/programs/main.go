// Command programs compares the frugal search with a full grid, and with Optuna's TPE on
// the same number of runs.
//
//	go run ./bench/programs quadratic valley
//	go build -o /tmp/embedding ./examples/embedding
//	go run ./bench/programs -seeds 3 -embedding /tmp/embedding -pairs mammal-closure.tsv embedding
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"

	"github.com/critbatch/critbatch/internal/program"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

var (
	seeds     = flag.Int("seeds", 10, "studies of each tuner")
	maxRuns   = flag.Int("max-runs", tuner.DefaultRuns, "runs in a study")
	python    = flag.String("python", "python3", "a Python with Optuna, or nothing to leave TPE out")
	embedding = flag.String("embedding", "embedding", "the built examples/embedding")
	pairs     = flag.String("pairs", "mammal-closure.tsv", "its input")
)

// A subject is a training program and what to search in it.
type subject struct {
	tuner.Spec
	objective.Loop
	gridSeeds  int // for each of the grid's configurations
	truthSeeds int // for each configuration that is judged
}

func subjectNamed(name string) (s subject, ok bool) {
	s.gridSeeds, s.truthSeeds = 5, 200
	switch name {
	case "quadratic":
		s.Train, s.Loop.Epsilon, s.MaxSteps = quadratic, 0.002, 10_000
		s.Batch, s.Alpha = tuner.Range{Low: 16, High: 4096}, tuner.Range{Low: 0.003, High: 3}
	case "valley":
		s.Train, s.Loop.Epsilon, s.MaxSteps = valley, 0.05, 10_000
		s.Batch, s.Alpha = tuner.Range{Low: 4, High: 1024}, tuner.Range{Low: 3e-4, High: 0.3}
	case "embedding":
		s.gridSeeds, s.truthSeeds, s.Loop.Epsilon = 3, 10, 0.5
		s.Batch, s.Alpha = tuner.Range{Low: 4, High: 512}, tuner.Range{Low: 0.3, High: 300}
		command := tuner.Spec{Program: tuner.Program{Command: append([]string{*embedding},
			append(strings.Fields("-batch {batch_size} -lr {alpha} -seed {seed} -burn-in 0 -negatives 10 -epochs 15"), *pairs)...)}}
		s.Train = func(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
			return program.Run{Command: command.Fill(c, seed)}.Follow(ctx, report)
		}
	default:
		return s, false
	}
	return s, true
}

// A result is what a tuner recommends, and the gradients that it took.
type result struct {
	best  objective.Config
	knee  int
	spent float64
	// interval is the 95% interval that it gives for the cost of best, if any.
	interval [2]float64
}

func main() {
	log.SetFlags(0)
	flag.Parse()
	for _, name := range flag.Args() {
		s, ok := subjectNamed(name)
		if !ok {
			log.Fatalf("unknown program %q: choose from quadratic, valley and embedding", name)
		}
		if err := s.compare(context.Background(), name); err != nil {
			log.Fatal(err)
		}
	}
}

func (s subject) compare(ctx context.Context, name string) error {
	truth := truth{s, map[objective.Config]float64{}}
	grid, err := s.grid(ctx, truth)
	if err != nil {
		return err
	}
	least := truth.costs[grid.best]
	fmt.Printf("%s: the grid took %.3g gradients. Its least is %s, at %.0f; its knee is %d.\n", name, grid.spent, grid.best, least, grid.knee)
	tuners := map[string]func(context.Context, uint64) (result, error){"critbatch": s.frugal, "TPE": s.tpe}
	for _, tuner := range []string{"critbatch", "TPE"} {
		if tuner == "TPE" && *python == "" {
			break
		}
		var costs, shares []float64
		var passed int
		for seed := range uint64(*seeds) {
			r, err := tuners[tuner](ctx, seed+1)
			cost, judgeErr := truth.cost(ctx, r.best)
			if err := cmp.Or(err, judgeErr); err != nil {
				return err
			}
			costs, shares = append(costs, cost/least), append(shares, r.spent/grid.spent)
			if cost <= 1.25*least && r.knee <= 2*grid.knee && 2*r.knee >= grid.knee && 5*r.spent <= grid.spent {
				passed++
			}
			fmt.Printf("  %s, seed %d: %s costs %.0f (said %.0f); knee %d\n", tuner, seed+1, r.best, cost, r.interval, r.knee)
		}
		fmt.Printf("%s, %s: %d of %d pass. Cost over the grid's: median %.2f, worst %.2f. Share of its gradients: median %.3f, worst %.3f.\n",
			name, tuner, passed, *seeds, median(costs), slices.Max(costs), median(shares), slices.Max(shares))
	}
	return nil
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// truth measures costs on seeds that no tuner has seen, and remembers them.
type truth struct {
	subject
	costs map[objective.Config]float64
}

// cost is all gradients over the runs that reached the target, so a miss counts against it.
func (t truth) cost(ctx context.Context, c objective.Config) (float64, error) {
	if c.BatchSize == 0 {
		return math.Inf(1), nil
	}
	if _, known := t.costs[c]; !known {
		spent, reached, err := t.measure(ctx, c, objective.Runs{Seed: 1000, Count: t.truthSeeds})
		if err != nil {
			return 0, err
		}
		t.costs[c] = spent / float64(reached)
	}
	return t.costs[c], nil
}

func (s subject) measure(ctx context.Context, c objective.Config, runs objective.Runs) (spent float64, reached int, err error) {
	runs.MaxSteps = s.MaxSteps
	outcomes, err := s.Run(ctx, c, runs)
	for _, o := range outcomes {
		if spent += float64(o.Calls); o.Status == objective.Reached {
			reached++
		}
	}
	return spent, reached, err
}
