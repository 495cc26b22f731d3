package tuner

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/c-bata/goptuna"
	"github.com/c-bata/goptuna/tpe"

	"github.com/critbatch/critbatch/objective"
)

const scheduleParam = "schedule"

// Samplers returns the names that a [Spec] can give its sampler. The first is the default.
func Samplers() []string { return []string{"frontier", "tpe", "random"} }

// Sampler returns the sampler that the spec names. Ours, the default, serves
// this search's Objective alone.
func (s *Search) Sampler() goptuna.Sampler {
	if s.spec.Sampler == "tpe" || s.spec.Sampler == "random" {
		return stockSampler{s.spec.Sampler, s.spec.Seed}
	}
	return sampler{s}
}

// stockSampler seeds one of goptuna's samplers afresh for each parameter. Seeded once,
// it would repeat its trials after a restart, and in each process of a study.
type stockSampler struct {
	name string
	seed uint64
}

func (s stockSampler) Sample(study *goptuna.Study, trial goptuna.FrozenTrial, name string, distribution any) (float64, error) {
	seed := rand.New(rand.NewPCG(s.seed, uint64(trial.Number)<<8|uint64(len(trial.Params)))).Int64()
	if s.name == "random" {
		return goptuna.NewRandomSampler(goptuna.RandomSamplerOptionSeed(seed)).Sample(study, trial, name, distribution)
	}
	// With more candidates than one, goptuna's TPE locks onto a single schedule.
	return tpe.NewSampler(tpe.SamplerOptionSeed(seed), tpe.SamplerOptionNumberOfEICandidates(1)).Sample(study, trial, name, distribution)
}

// sampler hands out the plan's configuration one parameter at a time.
type sampler struct{ *Search }

func (s sampler) Sample(study *goptuna.Study, trial goptuna.FrozenTrial, name string, _ any) (float64, error) {
	planned, err := s.proposal(contextOf(study), study, trial.Number)
	if err != nil {
		return 0, err
	}
	c := planned.config
	if name == scheduleParam {
		return float64(slices.Index(s.space.schedules, c.Schedule)), nil
	}
	if enqueued, ok := trial.Params[scheduleParam].(string); ok && enqueued != c.Schedule {
		c = newModel(s.space, s.meter.Criterion).guess(cell{enqueued, c.BatchSize}).Config
	}
	for _, a := range s.space.axes[c.Schedule] {
		if a.Name == name {
			return c.Get(a.Param), nil
		}
	}
	return 0, fmt.Errorf("the frontier sampler has no parameter %q", name)
}

// suggest asks the study's sampler for a configuration. Fixed parameters are
// stored without asking, for goptuna's TPE hangs on a range of one value.
func (s *space) suggest(trial goptuna.Trial) (objective.Config, error) {
	schedule, err := trial.SuggestCategorical(scheduleParam, s.schedules)
	if err != nil {
		return objective.Config{}, err
	}
	c := objective.Config{Schedule: schedule}
	for _, a := range s.free(schedule) {
		v, err := a.suggest(trial)
		if err != nil {
			return objective.Config{}, err
		}
		c = c.With(a.Param, v)
	}
	c = s.snap(c, exactDigits)
	for _, a := range s.axes[schedule] {
		if v := c.Get(a.Param); a.isFixed() {
			if err := trial.Study.Storage.SetTrialParam(trial.ID, a.Name, v, a.single(v)); err != nil {
				return objective.Config{}, err
			}
		}
	}
	return c, nil
}

func (a axis) suggest(trial goptuna.Trial) (float64, error) {
	if a.Integer {
		v, err := trial.SuggestInt(a.Name, int(a.Low), int(a.High))
		return float64(v), err
	}
	return trial.SuggestLogFloat(a.Name, a.Low, a.High)
}

// single returns the distribution of a fixed parameter.
func (a axis) single(v float64) any {
	if a.Integer {
		return goptuna.IntUniformDistribution{Low: int(v), High: int(v)}
	}
	return goptuna.LogUniformDistribution{Low: v, High: v}
}
