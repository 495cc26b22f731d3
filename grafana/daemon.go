package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

func daemonBoard() board {
	return board{"daemon", "The health and throughput of every daemon, over all studies.", []*dashboard.PanelBuilder{
		figure("Daemons up", "Processes that answered the last scrape.",
			`sum(up{job="critbatch"}) or vector(0)`).Span(6),
		figure("Daemons with a failing store", "They retry with backoff; their logs give the cause.",
			"sum(1 - critbatch_store_up)").Span(6),
		breakdown("Studies", "Studies by state.",
			series{"{{state}}", "count by (state) (max by (study, state) (critbatch_study_state))"}).Span(6),
		word("Version", "The builds that are running.",
			series{"{{version}}", "count by (version) (critbatch_build_info)"}).Span(6),

		history("Oracle calls a second", "Gradients of single samples, counted as each trial ends.",
			series{"{{instance}}", "rate(critbatch_oracle_calls_total[$__rate_interval])"}).Unit(units.OpsPerSecond),
		history("Trials a second", "Finished trials, in all and for the selected study.",
			series{"all studies", "sum(rate(critbatch_trials_total[$__rate_interval])) or vector(0)"},
			series{"$study", `sum(rate(critbatch_trials_total{study="$study"}[$__rate_interval])) or vector(0)`}).Unit(units.OpsPerSecond),

		history("Workers", "Cores in use, against the number that the daemons may use.",
			series{"busy", "sum(critbatch_workers_busy)"},
			series{"available", "sum(critbatch_workers)"}),
		history("Store errors", "Failed store operations a second: a full disk, a locked file or a lost database.",
			series{"{{instance}}", "rate(critbatch_store_errors_total[$__rate_interval])"}).Unit(units.OpsPerSecond),

		history("Memory", "Resident memory. It follows the size of the data sets in use, not the number of trials.",
			series{"{{instance}}", `process_resident_memory_bytes{job="critbatch"}`}).Unit(units.BytesIEC),
		history("Processor time", "100% is one core. An idle daemon is near zero.",
			series{"{{instance}}", `rate(process_cpu_seconds_total{job="critbatch"}[$__rate_interval])`}).Unit(units.PercentUnit),
	}}
}
