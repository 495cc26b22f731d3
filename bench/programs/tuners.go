package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/internal/text"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// grid tries a dozen step sizes at every power of two, on several seeds. A run ends at the
// target, at divergence or at the step limit. Its cheap configurations are then measured
// again, free of charge, so that its least cost and its knee owe nothing to luck.
func (s subject) grid(ctx context.Context, truth truth) (r result, err error) {
	const stepSizes = 12
	costs := map[objective.Config]float64{}
	for b := int(s.Batch.Low); b <= int(s.Batch.High); b *= 2 {
		for i := range stepSizes {
			alpha := s.Alpha.Low * math.Pow(s.Alpha.High/s.Alpha.Low, float64(i)/(stepSizes-1))
			c := objective.Config{Schedule: objective.Constant, BatchSize: b, Alpha: text.Significant(alpha, 3)}
			spent, reached, err := s.measure(ctx, c, objective.Runs{Count: s.gridSeeds})
			if err != nil {
				return r, err
			}
			if r.spent += spent; reached == s.gridSeeds {
				costs[c] = spent / float64(reached)
			}
		}
	}
	lucky, _ := bestAndKnee(costs)
	for c, cost := range costs {
		if cost <= 2.5*costs[lucky] && err == nil {
			_, err = truth.cost(ctx, c)
		}
	}
	r.best, r.knee = bestAndKnee(truth.costs)
	return r, err
}

// bestAndKnee returns the cheapest configuration, and the batch size with the fewest steps at up to twice its cost.
func bestAndKnee(costs map[objective.Config]float64) (best objective.Config, knee int) {
	least, fewest := math.Inf(1), math.Inf(1)
	for c, cost := range costs {
		if cost < least || cost == least && c.String() < best.String() {
			best, least = c, cost
		}
	}
	for c, cost := range costs {
		if steps := cost / float64(c.BatchSize); cost <= 2*least && (steps < fewest || steps == fewest && c.BatchSize < knee) {
			knee, fewest = c.BatchSize, steps
		}
	}
	return best, knee
}

func (s subject) frugal(ctx context.Context, seed uint64) (result, error) {
	s.Seed, s.MaxRuns = seed, *maxRuns
	search, err := tuner.NewFrugal(s.Loop, s.Spec)
	if err != nil {
		return result{}, err
	}
	study, err := goptuna.CreateStudy("bench", goptuna.StudyOptionLogger(nil), goptuna.StudyOptionSampler(search.Sampler()))
	if err != nil {
		return result{}, err
	}
	if err := study.Optimize(search.Objective, search.Trials()); err != nil && !search.Finished() {
		return result{}, err
	}
	a, err := search.Answer(ctx, study, 1)
	if a.Best == nil {
		return result{spent: float64(a.OracleCalls)}, err
	}
	return result{a.Best.Config, int(a.KneeBatchSize), float64(a.OracleCalls), a.Best.SFOCI}, err
}

//go:embed pruned_tpe.py
var driver string

// tpe makes the runs that pruned_tpe.py asks for. Its pick is its best trial, as in Optuna.
func (s subject) tpe(ctx context.Context, seed uint64) (r result, err error) {
	cmd := exec.CommandContext(ctx, *python, "-c", driver, fmt.Sprint(seed), fmt.Sprint(*maxRuns), s.Batch.String(), s.Alpha.String())
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return r, err
	}
	replies, costs, train := bufio.NewReader(out), map[objective.Config]float64{}, s.Train
	// The pruner is asked whenever the gradients have grown by a fifth.
	s.Train = func(ctx context.Context, c objective.Config, seed uint64, report func(int, float64) bool) error {
		asked := 0
		return train(ctx, c, seed, func(step int, loss float64) (stop bool) {
			if stop = report(step, loss); !stop && 5*step >= 6*asked {
				asked = step
				fmt.Fprintln(in, "loss", step*c.BatchSize, loss)
				_, err := fmt.Fscanln(replies, &stop)
				return stop || err != nil
			}
			return stop
		})
	}
	for run := 0; run < *maxRuns && err == nil; run++ {
		c := objective.Config{Schedule: objective.Constant}
		if _, err = fmt.Fscanln(replies, &c.BatchSize, &c.Alpha); err != nil {
			break
		}
		var spent float64
		var reached int
		spent, reached, err = s.measure(ctx, c, objective.Runs{Seed: seed, First: run, Count: 1})
		if r.spent += spent; reached == 1 {
			costs[c] = spent
		}
		fmt.Fprintln(in, "end", spent, reached)
	}
	r.best, r.knee = bestAndKnee(costs)
	return r, errors.Join(err, in.Close(), cmd.Wait())
}
