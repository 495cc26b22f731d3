package metrics

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/internal/compare"
	"github.com/critbatch/critbatch/objective"
	"github.com/critbatch/critbatch/tuner"
)

var (
	studyState    = studyGauge("critbatch_study_state", "Always 1; the label holds the study's state.", "state")
	studyTrials   = studyGauge("critbatch_study_trials", "Trials finished by all workers.")
	studyBudget   = studyGauge("critbatch_study_budget", "Trials that the study will have when it is done.")
	targetLoss    = studyGauge("critbatch_target_loss", "The loss, epsilon, that a run must get below.")
	minLoss       = studyGauge("critbatch_min_loss", "The lowest loss possible on the study's data, or 0 if that is not known.")
	criticalBatch = studyGauge("critbatch_critical_batch_size", "Batch size of the cheapest configuration.")
	kneeBatch     = studyGauge("critbatch_knee_batch_size", "Batch size with the fewest steps for at most twice the least cost.")
	bestSFO       = studyGauge("critbatch_best_sfo", "Gradient evaluations of the cheapest configuration.")
	bestSteps     = studyGauge("critbatch_best_steps", "Steps of the cheapest configuration.")
	bestReached   = studyGauge("critbatch_best_reached_ratio", "Share of the cheapest configuration's runs that reached the target.")
	studyGroup    = studyGauge("critbatch_study_group", "Always 1; studies of one group have the same data or program, and the same stop rule.", "group")
	leastCost     = studyGauge("critbatch_least_cost", "Cost of an answer that holds. The target is the gap, or else epsilon.", "group", "method", "target")
	bandLoss      = studyGauge("critbatch_band_loss", "The low, median or high line of the loss over runs of the cheapest configuration.", "line", "step")
	bestParameter = studyGauge("critbatch_best_parameter", "A parameter of the cheapest configuration.", "schedule", "parameter")
	bestLoss      = studyGauge("critbatch_best_loss", "Loss at a step of a schedule's cheapest configuration.", "schedule", "step")
	frontierSteps = studyGauge("critbatch_frontier_steps", "Steps of the best configuration for a schedule and batch size.", "schedule", "batch_size")
	frontierSFO   = studyGauge("critbatch_frontier_sfo", "Gradient evaluations of the best configuration for a schedule and batch size.", "schedule", "batch_size")
)

func collectAnswer(out gauges, a tuner.Answer) {
	if a.State == "" {
		return // trials came before any answer
	}
	out.set(studyState, 1, a.State)
	out.set(studyGroup, 1, compare.Group(a))
	out.set(studyTrials, float64(a.Trials))
	out.setMeasured(studyBudget, float64(a.Budget))
	if a.Epsilon != 0 {
		out.set(targetLoss, a.Epsilon)
		out.set(minLoss, a.MinLoss)
	}
	out.setMeasured(criticalBatch, float64(a.CriticalBatchSize))
	out.setMeasured(kneeBatch, a.KneeBatchSize)
	if best := a.Best; best != nil {
		out.setMeasured(bestSFO, best.SFO)
		out.setMeasured(bestSteps, best.Steps)
		out.set(bestReached, best.Reached)
		for _, p := range best.Params() {
			out.set(bestParameter, best.Get(p), best.Schedule, p.Name)
		}
	}
	if a.Holds() {
		// Grafana drops the words that all lines' names share, so this is one word.
		method := strings.TrimSuffix(a.Optimizer+"/"+a.Sampling, "/"+objective.SamplingIID)
		if a.DataHash == "" {
			method = "program"
		}
		out.set(leastCost, a.Cost(*a.Best), compare.Group(a), method, strconv.FormatFloat(cmp.Or(a.Gap, a.Epsilon), 'g', 6, 64))
	}
	for _, p := range a.Frontier {
		out.setMeasured(frontierSteps, p.Steps, p.Schedule, strconv.Itoa(p.BatchSize))
		out.setMeasured(frontierSFO, p.SFO, p.Schedule, strconv.Itoa(p.BatchSize))
	}
	for _, c := range a.Curves {
		collectCurve(out, c)
	}
}

func collectCurve(out gauges, c tuner.Curve) {
	losses := map[int]float64{}
	for i, step := range c.Steps {
		if step > 0 {
			losses[tuner.CurveStep(step)] = c.Loss[i] // Curves share their steps, since each is a stored series.
		}
	}
	for step, loss := range losses {
		out.set(bestLoss, loss, c.Schedule, strconv.Itoa(step))
	}
	if b := c.Band; b != nil {
		for line, losses := range map[string][]float64{"low": b.Low, "median": b.Median, "high": b.High} {
			for i, step := range b.Steps {
				out.set(bandLoss, losses[i], line, strconv.Itoa(step))
			}
		}
	}
}
