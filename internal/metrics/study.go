package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/critbatch/critbatch/tuner"
)

// A study is all that is exported under one value of the study label.
type study struct {
	name    string
	changed int // Metrics.clock when the state last changed
	answer  tuner.Answer
	latest  ring
	totals  *totals // nil until this process finishes a trial
}

func (s *study) running() bool { return s.answer.State == "running" }

func (s *study) collect(ch chan<- prometheus.Metric) {
	out := gauges{ch, s.name}
	collectAnswer(out, s.answer)
	s.latest.collect(out)
	if s.totals != nil {
		s.totals.collect(ch)
	}
}

func (s *study) dropDetails() { s.answer.Frontier, s.answer.Curves, s.latest = nil, nil, nil }

// studyGauge describes a gauge whose first label is the study.
func studyGauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"study"}, labels...), nil)
}

// gauges sends one study's gauges to a scrape.
type gauges struct {
	ch    chan<- prometheus.Metric
	study string
}

func (g gauges) set(d *prometheus.Desc, v float64, labels ...string) {
	g.ch <- prometheus.MustNewConstMetric(d, prometheus.GaugeValue, v, append([]string{g.study}, labels...)...)
}

// setMeasured leaves out zero, which stands for a figure not measured and
// would be plotted as a result.
func (g gauges) setMeasured(d *prometheus.Desc, v float64, labels ...string) {
	if v != 0 {
		g.set(d, v, labels...)
	}
}
