package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"
)

func searchBoard() board {
	const sinceStart = " Counted since each worker started."
	trials, best := selected("critbatch_study_trials"), selected("critbatch_best_sfo")
	return board{"search", "How the selected study's search is going, trial by trial.", []*dashboard.PanelBuilder{
		studyState(),
		figure("Progress", "Finished trials as a share of the study's budget.",
			trials+" / "+selected("critbatch_study_budget")).Unit(units.PercentUnit).Decimals(0),
		figure("Trials", "Trials finished by all workers.", trials).Unit(units.LocaleFormat),
		breakdown("Trials by state", "A pruned trial diverged, missed the target or was clearly more expensive than another."+sinceStart,
			series{"{{state}}", `sum by (state) (critbatch_trials_total{study="$study"})`}).
			Unit(units.LocaleFormat).NoValue("None since the workers started").Span(12),

		perTrial("critbatch_trial_steps", axis{"Steps", log10}, nil).
			panel("Steps of each trial", "Steps to the target of the latest trials. A trial in which no run reached it has no point."),
		perTrial("critbatch_trial_loss", axis{"Final loss", linear}, &series{"target", selected("critbatch_target_loss")}).
			panel("Loss of each trial", "Mean loss at which the runs of the latest trials stopped, against the target."),
		perTrial("critbatch_trial_sfo", axis{"Gradient evaluations (SFO)", log10}, &series{"best", best}).
			panel("Cost of each trial", "What the search minimises. The best is measured again on fresh seeds, so a lucky trial can lie below it."),
		perTrial("critbatch_trial_batch_size", axis{"Batch size", log2}, nil).
			panel("Batch size of each trial", "Where the search has looked lately."),

		history("Best so far", "Gradient evaluations of the cheapest configuration, as the answer changed.",
			series{"SFO", best}).Unit(units.Short),
		grid("Trials by schedule", "How the trials of each schedule ended."+sinceStart, "schedule",
			pivot{`sum by (schedule, state) (critbatch_trials_total{study="$study"})`, "schedule", "state"}).Height(8),
	}}
}

// perTrial plots a gauge of the ring of latest trials against the trial's
// number, with an optional reference level.
func perTrial(metric string, y axis, reference *series) plot {
	// Each worker has its own ring, so a slot alone does not identify a trial.
	ring := func(metric string) string {
		return fmt.Sprintf(`max by (key) (label_join(%s{study="$study"}, "key", "/", "instance", "slot"))`, metric)
	}
	columns := []series{
		{"number", ring("critbatch_trial_number") + " and " + ring(metric)},
		{"trials", ring(metric)},
	}
	c := plot{against: "number", x: axis{"Trial", linear}, y: y, show: xychart.XYShowModePoints}
	if reference != nil {
		columns = append(columns, level(reference.name, reference.expr, ring(metric)))
		c.reference = reference.name
	}
	c.data = sideBySide("key", columns...)
	return c
}
