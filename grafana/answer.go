package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"
)

func answerBoard() board {
	return board{"answer", "Which batch size and schedule reach the target with the fewest gradient evaluations.", []*dashboard.PanelBuilder{
		figure("Critical batch size", "The batch size of the cheapest configuration found.", selected("critbatch_critical_batch_size")),
		figure("Steps", "How many steps to run. Under the first-hit rule, their mean.", selected("critbatch_best_steps")),
		figure("Runs at the target", "The share of that configuration's runs that reached the target.",
			selected("critbatch_best_reached_ratio")).Unit(units.PercentUnit),
		figure("Gradient evaluations", "That configuration's SFO complexity.", selected("critbatch_best_sfo")).Unit(units.Short),
		figure("Knee batch size", "The batch size with the fewest steps for at most twice the least cost.",
			selected("critbatch_knee_batch_size")).Decimals(0),
		studyState(),

		grid("Best configuration", "The cheapest configuration. `critbatch best` prints it as a command.", "schedule",
			pivot{selectedBy("schedule, parameter", "critbatch_best_parameter"), "schedule", "parameter"}).Span(20).Height(4),
		figure("Target loss", "Epsilon: the loss that a run must get below.", selected("critbatch_target_loss")).Decimals(5),

		frontier("critbatch_frontier_sfo", "Gradient evaluations (SFO)").
			panel("Cost against batch size", "The best configuration of each schedule and batch size. Lower is cheaper."),
		frontier("critbatch_frontier_steps", "Steps").
			panel("Steps against batch size", "Where a line flattens, larger batches stop saving steps."),

		byMethod("min by (target, method) ("+alike+")", axis{"Cost", log10}).
			panel("Cost against the gap", "Each optimiser's least cost."+ofAlike),
		byMethod(ofCheapest("critbatch_critical_batch_size"), axis{"Critical batch size", log2}).
			panel("Critical batch size against the gap", "The batch size of each optimiser's cheapest configuration."+ofAlike),

		lossCurves().panel("Loss against steps", "The median and the edges of a band of runs of the cheapest configuration. "+
			"Without a band, one run of each schedule's cheapest, with its steps rounded up. A centroid's is drawn once its study is done.").Span(24),
	}}
}

func studyState() *dashboard.PanelBuilder {
	return word("State", "Figures are provisional until the study is done.",
		series{"{{state}}", selectedBy("state", "critbatch_study_state")})
}

func frontier(metric, label string) plot {
	return plot{
		data: pivot{selectedBy("batch_size, schedule", metric), "batch_size", "schedule"},
		x:    axis{"Batch size", log2},
		y:    axis{label, log10},
		show: xychart.XYShowModePointsAndLines,
	}
}

func lossCurves() plot {
	aboveMinimum := func(loss string) string { return loss + " - scalar(" + selected("critbatch_min_loss") + ")" }
	runs := `label_replace(` + selectedBy("step, schedule", "critbatch_best_loss") + `, "line", "$1", "schedule", "(.*)")`
	lines := "max by (step, line) (" + selectedBy("step, line", "critbatch_band_loss") + " or on () " + runs + ")"
	target := level("target", aboveMinimum(selected("critbatch_target_loss")), "max by (step) ("+lines+")")
	return plot{
		data:      pivot{"(" + aboveMinimum(lines) + "\nor " + target.labelled("line") + ") > 0", "step", "line"},
		x:         axis{"Step", log10},
		y:         axis{"Loss, less f* if that is known", log10},
		show:      xychart.XYShowModePointsAndLines, // a run of one step has no line
		reference: target.name,
	}
}

const (
	// alike is the cost of each study that the selected one can be compared with. A logarithmic axis has no negative target.
	alike   = `max by (study, target, method) (critbatch_least_cost{target!~"-.*"} and on (group) critbatch_study_group{study="$study"})`
	ofAlike = " It covers the studies with the selected one's data or program, and its stop rule."
)

// ofCheapest is a gauge of the cheapest study of each target and method.
func ofCheapest(metric string) string {
	return "max by (target, method) (0 * bottomk by (target, method) (1, " + alike + ") + on (study) group_left max by (study) (" + metric + "))"
}

func byMethod(expr string, y axis) plot {
	return plot{data: pivot{expr, "target", "method"}, x: axis{"Gap (for a program, epsilon)", log10}, y: y, show: xychart.XYShowModePointsAndLines}
}
