package metrics

import (
	"strconv"

	"github.com/critbatch/critbatch/tuner"
)

var (
	studyState    = studyGauge("critbatch_study_state", "Always 1; the label holds the study's state.", "state")
	studyTrials   = studyGauge("critbatch_study_trials", "Trials finished by all workers.")
	studyBudget   = studyGauge("critbatch_study_budget", "Trials that the study will have when it is done.")
	targetLoss    = studyGauge("critbatch_target_loss", "The loss, epsilon, at which a run stops.")
	minLoss       = studyGauge("critbatch_min_loss", "The lowest loss possible on the study's data.")
	criticalBatch = studyGauge("critbatch_critical_batch_size", "Batch size of the cheapest configuration.")
	kneeBatch     = studyGauge("critbatch_knee_batch_size", "Largest batch size that costs at most twice the cheapest.")
	bestSFO       = studyGauge("critbatch_best_sfo", "Mean gradient evaluations of the cheapest configuration.")
	bestParameter = studyGauge("critbatch_best_parameter", "A parameter of the cheapest configuration.", "schedule", "parameter")
	bestLoss      = studyGauge("critbatch_best_loss", "Loss at a step of a schedule's cheapest configuration.", "schedule", "step")
	frontierSteps = studyGauge("critbatch_frontier_steps", "Mean steps of the best configuration for a schedule and batch size.", "schedule", "batch_size")
	frontierSFO   = studyGauge("critbatch_frontier_sfo", "Mean gradient evaluations of the best configuration for a schedule and batch size.", "schedule", "batch_size")
)

func collectAnswer(out gauges, a tuner.Answer) {
	if a.State == "" {
		return // trials came before any answer
	}
	out.set(studyState, 1, a.State)
	out.set(studyTrials, float64(a.Trials))
	out.setMeasured(studyBudget, float64(a.Budget))
	if a.Epsilon > 0 {
		out.set(targetLoss, a.Epsilon)
		out.set(minLoss, a.MinLoss)
	}
	out.setMeasured(criticalBatch, float64(a.CriticalBatchSize))
	out.setMeasured(kneeBatch, a.KneeBatchSize)
	if best := a.Best; best != nil {
		out.setMeasured(bestSFO, best.SFO)
		for _, p := range best.Params() {
			out.set(bestParameter, best.Get(p), best.Schedule, p.Name)
		}
	}
	for _, p := range a.Frontier {
		out.setMeasured(frontierSteps, p.Steps, p.Schedule, strconv.Itoa(p.BatchSize))
		out.setMeasured(frontierSFO, p.SFO, p.Schedule, strconv.Itoa(p.BatchSize))
	}
	for _, c := range a.Curves {
		losses := map[int]float64{}
		for i, step := range c.Steps {
			if step > 0 {
				losses[tuner.CurveStep(step)] = c.Loss[i] // Curves share their steps, since each is a stored series.
			}
		}
		for step, loss := range losses {
			out.set(bestLoss, loss, c.Schedule, strconv.Itoa(step))
		}
	}
}
