package main

import (
	"context"
	"errors"
	"math"

	"github.com/c-bata/goptuna"

	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

// A pick is what a search would recommend after so many oracle calls.
type pick struct {
	calls  int64
	config objective.Config
}

// progress is the course of one search.
type progress struct {
	picks []pick
	calls int64
}

type study struct {
	answer tuner.Answer
	progress
}

// tune runs a study as a user's program would.
func tune(ctx context.Context, p objective.Problem, spec tuner.Spec) (study, error) {
	search, err := tuner.New(p, spec)
	if err != nil {
		return study{}, err
	}
	g, err := goptuna.CreateStudy("bench", goptuna.StudyOptionLogger(nil),
		goptuna.StudyOptionSampler(search.Sampler()), goptuna.StudyOptionPruner(search.Pruner()))
	if err != nil {
		return study{}, err
	}
	if err := g.Optimize(search.Objective, search.Trials()); err != nil {
		return study{}, err
	}
	var s study
	if s.answer, err = search.Answer(ctx, g, 1); err != nil {
		return study{}, err
	}
	if s.answer.Knee == nil {
		return study{}, errors.New("no trial reached the target")
	}
	trials, err := g.GetTrials()
	least := math.Inf(1)
	for _, frozen := range trials {
		t := tuner.TrialOf(frozen)
		s.calls += t.OracleCalls
		if t.State == tuner.Complete && frozen.Value < least {
			least, s.picks = frozen.Value, append(s.picks, pick{s.calls, t.Config})
		}
	}
	return s, err
}
