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
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/critbatch/critbatch/tuner"
)

// MaxDetailed is how many studies have their frontier, curves and trials exported,
// which take about a thousand series each. The rest of an answer takes about twenty.
const MaxDetailed = 16

// Metrics holds what a scrape reports. It is safe for concurrent use.
type Metrics struct {
	registry                 *prometheus.Registry
	oracleCalls, storeErrors prometheus.Counter
	storeUp, workers, busy   prometheus.Gauge
	configErrors             *prometheus.GaugeVec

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
		workers:     gauge("critbatch_workers", "Cores that this process may use."),
		busy:        gauge("critbatch_workers_busy", "Cores that this process is using."),
		configErrors: promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{
			Name: "critbatch_config_error", Help: "1 if a study of the config was rejected, else 0.",
		}, []string{"study"}),
		studies: map[string]*study{},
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
	if s.totals == nil {
		s.totals = newTotals(study)
	}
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

// SetWorkers records how many cores this process may use, and how many it is using.
func (m *Metrics) SetWorkers(total, busy int) {
	m.workers.Set(float64(total))
	m.busy.Set(float64(busy))
}

// SetConfig records, for each study of the config, whether it was rejected.
func (m *Metrics) SetConfig(rejected map[string]bool) {
	m.configErrors.Reset()
	for study, bad := range rejected {
		m.configErrors.WithLabelValues(strings.ToValidUTF8(study, "?")).Set(indicator(bad))
	}
}

// study returns the named study, adding it if it is new. The caller holds mu.
func (m *Metrics) study(name string) *study {
	s, ok := m.studies[name]
	if !ok {
		m.clock++
		s = &study{name: name, changed: m.clock}
		m.studies[name] = s
	}
	return s
}

// SelectDetailed names the studies that are exported in detail, and drops the details
// of the others. A study that comes back needs its whole answer and its trials again.
func (m *Metrics) SelectDetailed() (names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, s := range m.ranked() {
		if i < MaxDetailed {
			names = append(names, s.name)
		} else {
			s.dropDetails()
		}
	}
	return names
}

// ranked returns the running studies, and then those whose state changed last. The caller holds mu.
func (m *Metrics) ranked() []*study {
	return slices.SortedFunc(maps.Values(m.studies), func(a, b *study) int {
		return cmp.Or(cmp.Compare(indicator(b.running()), indicator(a.running())), b.changed-a.changed)
	})
}

// snapshot copies what is to be exported.
func (m *Metrics) snapshot() []study {
	m.mu.Lock()
	defer m.mu.Unlock()
	copies := make([]study, len(m.studies))
	for i, s := range m.ranked() {
		copies[i] = *s
		if i < MaxDetailed {
			copies[i].latest = slices.Clone(s.latest)
		} else {
			copies[i].dropDetails()
			copies[i].totals = nil
		}
	}
	return copies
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
