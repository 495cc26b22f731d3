package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/critbatch/critbatch/tuner"
)

// RingSize is how many of a study's latest trials are exported one by one.
const RingSize = 100

var (
	trialNumber = studyGauge("critbatch_trial_number", "Number of the trial in a slot of the ring of latest trials.", "slot")
	trialBatch  = studyGauge("critbatch_trial_batch_size", "Batch size of the trial in a slot.", "slot")
	trialSteps  = studyGauge("critbatch_trial_steps", "Steps to the target of the trial in a slot.", "slot")
	trialSFO    = studyGauge("critbatch_trial_sfo", "Gradient evaluations of the trial in a slot.", "slot")
	trialLoss   = studyGauge("critbatch_trial_loss", "Mean final loss of the trial in a slot.", "slot")
)

// A ring holds trial n in slot n mod RingSize until a later trial replaces it.
// It is nil while empty.
type ring []slot

type slot struct {
	used              bool
	number, batchSize int
	steps, sfo, loss  float64
}

func (r *ring) put(t tuner.Trial) {
	if *r == nil {
		*r = make(ring, RingSize)
	}
	if s := &(*r)[t.Number%RingSize]; t.State != tuner.Running && t.Number >= s.number {
		*s = slot{true, t.Number, t.BatchSize, t.Steps, t.SFO, t.FinalLoss}
	}
}

func (r *ring) collect(out gauges) {
	for i, s := range *r {
		if !s.used {
			continue
		}
		label := strconv.Itoa(i)
		out.set(trialNumber, float64(s.number), label)
		out.setMeasured(trialBatch, float64(s.batchSize), label)
		out.setMeasured(trialSteps, s.steps, label)
		out.setMeasured(trialSFO, s.sfo, label)
		out.setMeasured(trialLoss, s.loss, label)
	}
}

// totals count every trial of one study that this process finished.
type totals struct {
	trials          *prometheus.CounterVec
	steps, duration *prometheus.HistogramVec
}

func newTotals(study string) *totals {
	labels := prometheus.Labels{"study": study}
	return &totals{
		trials: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name:        "critbatch_trials_total",
			Help:        "Trials finished by this process.",
			ConstLabels: labels,
		}, []string{"schedule", "state"}),
		steps: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:        "critbatch_steps_to_target",
			Help:        "Steps of each trial that this process completed.",
			ConstLabels: labels,
			Buckets:     prometheus.ExponentialBuckets(1, 4, 10),
		}, []string{"schedule"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name:        "critbatch_trial_duration_seconds",
			Help:        "Wall time of each trial that this process finished.",
			ConstLabels: labels,
			Buckets:     prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"state"}),
	}
}

func (c *totals) observe(t tuner.Trial) {
	c.trials.WithLabelValues(t.Schedule, t.State).Inc()
	c.duration.WithLabelValues(t.State).Observe(t.Duration.Seconds())
	if t.State == tuner.Complete {
		c.steps.WithLabelValues(t.Schedule).Observe(t.Steps)
	}
}

func (c *totals) collect(ch chan<- prometheus.Metric) {
	c.trials.Collect(ch)
	c.steps.Collect(ch)
	c.duration.Collect(ch)
}
