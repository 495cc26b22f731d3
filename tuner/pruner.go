package tuner

import "github.com/c-bata/goptuna"

// Pruner returns the racing pruner. After each rung of runs, Objective reports
// the least value that they leave plausible; the pruner stops the trial if the
// incumbent of its cell did as well as that.
func (s *Search) Pruner() goptuna.Pruner { return pruner{s} }

type pruner struct{ *Search }

func (p pruner) Prune(study *goptuna.Study, trial goptuna.FrozenTrial) (bool, error) {
	planned, err := p.proposal(contextOf(study), study, trial.Number)
	if err != nil {
		return false, err
	}
	runs, reported := trial.GetLatestStep()
	return reported && planned.summary.prunes(cellOf(configOf(trial)), runs, trial.IntermediateValues[runs]), nil
}
