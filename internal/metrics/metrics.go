// Package metrics exports studies and the daemon's health to Prometheus.
//
// Trials finish far faster than Prometheus scrapes, and there can be millions,
// so no label grows with them: counters and histograms see every trial, and the
// latest few are shown one by one in a fixed ring of slots.
package metrics

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/critbatch/critbatch/tuner"
)

// maxStudies bounds the size of a scrape.
const maxStudies = 16

// Metrics holds what a scrape reports. It is safe for concurrent use.
type Metrics struct {
	registry                 *prometheus.Registry
	oracleCalls, storeErrors prometheus.Counter
	storeUp, workers, busy   prometheus.Gauge

	mu      sync.Mutex
	studies map[string]*study
	clock   int // ticks when a study appears or changes state
}

// New returns the metrics of a daemon with no studies and a healthy store.
func New(version string) *Metrics {
	registry := prometheus.NewRegistry()
	counter := func(name, help string) prometheus.Counter {
		return promauto.With(registry).NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return promauto.With(registry).NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m := &Metrics{
		registry:    registry,
		oracleCalls: counter("critbatch_oracle_calls_total", "Gradients of single samples evaluated by this process's trials."),
		storeErrors: counter("critbatch_store_errors_total", "Store operations that failed."),
		storeUp:     gauge("critbatch_store_up", "1 while the store works, else 0."),
		workers:     gauge("critbatch_workers", "Trials that this process can run at once."),
		busy:        gauge("critbatch_workers_busy", "Trials that this process is running."),
		studies:     map[string]*study{},
	}
	m.SetStoreUp(true)
	promauto.With(registry).NewGauge(prometheus.GaugeOpts{
		Name:        "critbatch_build_info",
		Help:        "Always 1; the label holds the version.",
		ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		studyCollector{m},
	)
	return m
}

// Handler serves the metrics in the Prometheus exposition format.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// ObserveTrial records a trial that this process finished.
func (m *Metrics) ObserveTrial(study string, t tuner.Trial) {
	m.oracleCalls.Add(float64(t.OracleCalls))
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.study(study)
	s.totals.observe(t)
	s.latest.put(t)
}

// RestoreTrials shows trials read from the store, without counting them.
// Only the [RingSize] latest matter.
func (m *Metrics) RestoreTrials(study string, latest []tuner.Trial) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.study(study)
	for _, t := range latest {
		s.latest.put(t)
	}
}

// SetAnswer replaces a study's answer. The caller must not modify a's slices afterwards.
func (m *Metrics) SetAnswer(a tuner.Answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := m.study(a.Study)
	if a.State != s.answer.State {
		m.clock++
		s.changed = m.clock
	}
	s.answer = a
}

// Forget drops all that is known of a study.
func (m *Metrics) Forget(study string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.studies, study)
}

// StoreError counts a failed store operation.
func (m *Metrics) StoreError() { m.storeErrors.Inc() }

// SetStoreUp records whether the store works.
func (m *Metrics) SetStoreUp(up bool) { m.storeUp.Set(indicator(up)) }

// SetWorkers records how many trials this process can run at once.
func (m *Metrics) SetWorkers(total int) { m.workers.Set(float64(total)) }

// AddBusy adds delta to the number of running trials.
func (m *Metrics) AddBusy(delta int) { m.busy.Add(float64(delta)) }

// study returns the named study, adding it if it is new. The caller holds mu.
func (m *Metrics) study(name string) *study {
	s, ok := m.studies[name]
	if !ok {
		m.clock++
		s = &study{name: name, changed: m.clock, totals: newTotals(name)}
		m.studies[name] = s
	}
	return s
}

// snapshot copies the studies to export: running ones first, then those whose
// state changed last.
func (m *Metrics) snapshot() []study {
	m.mu.Lock()
	defer m.mu.Unlock()
	all := slices.SortedFunc(maps.Values(m.studies), func(a, b *study) int {
		return cmp.Or(cmp.Compare(indicator(b.running()), indicator(a.running())), b.changed-a.changed)
	})
	chosen := make([]study, min(len(all), maxStudies))
	for i := range chosen {
		chosen[i] = *all[i]
	}
	return chosen
}

type studyCollector struct{ metrics *Metrics }

// Describe names nothing, because studies come and go with their counters.
func (studyCollector) Describe(chan<- *prometheus.Desc) {}

func (c studyCollector) Collect(ch chan<- prometheus.Metric) {
	for _, s := range c.metrics.snapshot() {
		s.collect(ch)
	}
}

func indicator(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
