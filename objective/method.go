package objective

import (
	"cmp"

	"github.com/critbatch/critbatch/internal/invalid"
)

// The values of a [Method]'s options. The first of each group is the default.
const (
	SamplingIID        = "iid"        // with replacement
	SamplingShuffle    = "shuffle"    // without replacement, in a new order each epoch
	SamplingSequential = "sequential" // in the data's own order

	GradientMean = "mean"
	GradientSum  = "sum" // the step grows with the batch size

	RetractionExp         = "exp"
	RetractionSecondOrder = "second-order"

	StartIdentity = "identity" // the manifold's origin
	StartSample   = "sample"   // a random data point, which makes results independent of units
)

const (
	defaultMaxSteps = 100_000
	// mostSteps is the highest step limit, which keeps steps x batch size exact in float64.
	mostSteps = 100_000_000
)

// Method is the variant of Riemannian SGD. The zero value is Algorithm 1, for at most 100,000 steps.
// Without replacement, the last batch of an epoch is short.
type Method struct {
	Sampling   string `json:"sampling,omitempty"   yaml:"sampling,omitempty"`
	Gradient   string `json:"gradient,omitempty"   yaml:"gradient,omitempty"`
	Retraction string `json:"retraction,omitempty" yaml:"retraction,omitempty"`
	Start      string `json:"start,omitempty"      yaml:"start,omitempty"`
	MaxSteps   int    `json:"max_steps,omitempty"  yaml:"max_steps,omitempty"`
}

// WithDefaults fills in the options that are not set.
func (m Method) WithDefaults() Method {
	return Method{
		Sampling:   cmp.Or(m.Sampling, SamplingIID),
		Gradient:   cmp.Or(m.Gradient, GradientMean),
		Retraction: cmp.Or(m.Retraction, RetractionExp),
		Start:      cmp.Or(m.Start, StartIdentity),
		MaxSteps:   cmp.Or(m.MaxSteps, defaultMaxSteps),
	}
}

// Validate names the first option that has no meaning.
func (m Method) Validate() error {
	m = m.WithDefaults()
	if m.MaxSteps < 1 || m.MaxSteps > mostSteps {
		return invalid.Errorf("max steps must be between 1 and %d, not %d", mostSteps, m.MaxSteps)
	}
	return cmp.Or(
		oneOf("sampling", m.Sampling, SamplingIID, SamplingShuffle, SamplingSequential),
		oneOf("gradient", m.Gradient, GradientMean, GradientSum),
		oneOf("retraction", m.Retraction, RetractionExp, RetractionSecondOrder),
		oneOf("start", m.Start, StartIdentity, StartSample),
	)
}

// Deterministic reports whether every run is the same.
func (m Method) Deterministic() bool {
	return m.Sampling == SamplingSequential && m.Start != StartSample
}
