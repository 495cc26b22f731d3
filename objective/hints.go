package objective

import (
	"math"

	"github.com/critbatch/critbatch/internal/text"
)

// Hints are what a search knows before its first run. They set its default ranges and
// its first guesses, and never decide a reported figure.
type Hints struct {
	Method
	Samples int
	// GradientSeconds is roughly how long one sample's gradient takes.
	GradientSeconds float64
	// MinLoss is f*, or zero if that is not known, and Epsilon is the target.
	MinLoss, Epsilon float64
	// Bias and Noise describe the loss as a quadratic. Bias is the excess loss at the start, and
	// Noise that after one Newton step on one sample. Both are in units of epsilon - f*.
	Bias  Mode
	Noise []Mode
	// Residual is what the best exact step from the start leaves, because the loss is no quadratic.
	Residual Mode
	// Freedom is the degrees of freedom of the excess loss that noise causes, as a chi-squared variable.
	Freedom float64
	// Kurtosis is the mean fourth power of a gradient's length, over the square of its mean square.
	Kurtosis float64
	// Centroid means that all this was measured at a centroid, and is not a guess from the start.
	Centroid bool
	// LongSteps means that the optimiser deals with noise itself, so its steps need not
	// decay. With VarianceReduced, its noise vanishes. See [Hints.For].
	LongSteps, VarianceReduced bool
	// OwnStart means that the problem is [Started].
	OwnStart bool
}

// A Mode is the part of an excess loss that lies along directions of one curvature.
type Mode struct{ Curvature, Excess float64 }

// NoiseRatio is how many samples must be averaged for the mean excess loss to meet the target.
func (h Hints) NoiseRatio() (ratio float64) {
	for _, m := range h.Noise {
		ratio += m.Excess
	}
	return ratio
}

// SamplesNeeded is the noise ratio, but at most a few epochs where those can cancel the noise.
func (h Hints) SamplesNeeded() float64 {
	if h.VarianceReduced || h.Sampling != SamplingIID {
		return min(h.NoiseRatio(), 8*float64(h.Samples))
	}
	return h.NoiseRatio()
}

// RunSeconds returns roughly how long a run takes. A centroid evaluates a repeated sample once.
func (h Hints) RunSeconds(batchSize int, steps float64) float64 {
	const stepOverhead, drawSeconds = 2, 4e-9 // the first in gradients
	b, n := float64(batchSize), float64(h.Samples)
	gradients := b
	if h.Centroid && h.Sampling == SamplingIID {
		gradients = -n * math.Expm1(-b/n)
	}
	return steps * ((gradients+stepOverhead)*h.GradientSeconds + b*drawSeconds)
}

// FullStep returns the step size that would take an exact gradient to the optimum, where the loss is flattest.
func (h Hints) FullStep(batchSize int) float64 {
	return 1 / h.leastCurvature() / h.gradientScale(batchSize)
}

func (h Hints) leastCurvature() float64 {
	least := h.Bias.Curvature
	for _, m := range h.Noise {
		least = min(least, m.Curvature)
	}
	return least
}

// FirstGradient returns the typical length of a batch's gradient at the start.
func (h Hints) FirstGradient(batchSize int) float64 {
	squared := 2 * h.Bias.Curvature * h.Bias.Excess
	for _, m := range h.Noise {
		squared += 2 * m.Curvature * m.Excess / float64(batchSize)
	}
	return math.Sqrt(squared*math.Abs(h.Epsilon-h.MinLoss)) * h.gradientScale(batchSize)
}

func (h Hints) gradientScale(batchSize int) float64 {
	if h.Gradient == GradientSum {
		return float64(batchSize)
	}
	return 1
}

// MaxSearchedBatch is the largest batch size that a search may try.
const MaxSearchedBatch = 1 << 20

// batchSizes run from the least that can reach the target within the step limit to well
// past the knee, which lies within a few times the noise ratio.
func (h Hints) batchSizes() (low, high float64) {
	high = min(PowerOfTwoAbove(max(8*h.NoiseRatio(), 16)), MaxSearchedBatch)
	if h.Sampling != SamplingIID {
		high = min(high, float64(h.Samples))
	}
	if h.VarianceReduced { // A step should cost less than a snapshot.
		high = min(high, PowerOfTwoAbove(max(float64(h.Samples)/8, 1)))
	}
	low = PowerOfTwoAbove(max(4*h.SamplesNeeded()/float64(h.MaxSteps), 1))
	return max(min(low, math.Floor(high/32)), 1), high
}

func (h Hints) periods() (low, high float64) {
	return 1, math.Ceil(min(64+h.NoiseRatio(), float64(h.MaxSteps)))
}

// PowerOfTwoAbove returns the least power of two that is at least v.
func PowerOfTwoAbove(v float64) float64 { return math.Exp2(math.Ceil(math.Log2(v))) }

// rounded keeps three digits of the measured hints, so that all processors plan alike.
func (h Hints) rounded() Hints {
	round := func(m Mode) Mode { return Mode{text.Significant(m.Curvature, 3), text.Significant(m.Excess, 3)} }
	for i := range h.Noise {
		h.Noise[i] = round(h.Noise[i])
	}
	h.Bias, h.Residual = round(h.Bias), round(h.Residual)
	h.Freedom, h.Kurtosis = text.Significant(h.Freedom, 3), text.Significant(h.Kurtosis, 3)
	return h
}
