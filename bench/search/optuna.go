package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"

	"github.com/critbatch/critbatch/objective"
)

//go:embed tpe.py
var driver string

// optuna runs tpe.py, which asks for its runs over a pipe, one line of JSON
// each way. So both tuners use one objective, and one count of oracle calls.
type optuna struct {
	python, pruner string
	trials, runs   int
}

// A request asks for runs of a configuration or, with a count of zero, recommends it.
type request struct {
	Config               objective.Config
	First, Count, Budget int
}

func (o optuna) tune(ctx context.Context, e objective.Experiment, seed int, noise float64) (progress, error) {
	cmd := exec.CommandContext(ctx, o.python, "-c", driver,
		fmt.Sprint("--seed=", seed), fmt.Sprint("--trials=", o.trials), fmt.Sprint("--runs=", o.runs),
		"--pruner="+o.pruner, fmt.Sprint("--noise=", noise))
	cmd.Stderr = os.Stderr
	replies, inErr := cmd.StdinPipe()
	requests, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return progress{}, err
	}
	p, err := serve(ctx, e, uint64(seed), json.NewDecoder(requests), json.NewEncoder(replies))
	return p, errors.Join(err, replies.Close(), cmd.Wait())
}

// serve answers each request with the steps of its runs, or with none if one missed the target.
func serve(ctx context.Context, e objective.Experiment, seed uint64, requests *json.Decoder, replies *json.Encoder) (progress, error) {
	var p progress
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return p, nil
		} else if err != nil {
			return p, err
		}
		c := r.Config.WithDefaults(e.Problem.Len())
		if r.Count == 0 {
			p.picks = append(p.picks, pick{p.calls, c})
		}
		steps, outcomes := []int{}, []objective.Outcome(nil)
		if r.Count > 0 {
			runs := objective.Runs{Seed: seed, First: r.First, Count: r.Count, MaxCost: float64(r.Budget*c.BatchSize) / float64(r.Count)}
			var err error
			if outcomes, err = e.Run(ctx, c, runs); err != nil {
				return p, err
			}
		}
		for _, o := range outcomes {
			p.calls += o.Calls
			if o.Status == objective.Reached {
				steps = append(steps, o.Steps)
			}
		}
		if len(steps) < r.Count {
			steps = steps[:0]
		}
		if err := replies.Encode(steps); err != nil {
			return p, err
		}
	}
}
