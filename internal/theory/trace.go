package theory

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/critbatch/critbatch/geometry"
	"github.com/critbatch/critbatch/internal/invalid"
	"github.com/critbatch/critbatch/internal/parallel"
	"github.com/critbatch/critbatch/objective"
)

// A Trace holds the quantities of the theorems at each step, as means over runs.
type Trace struct {
	Steps     []Step // for k = 0 to K
	Runs      int
	Constants Constants

	config  objective.Config
	method  objective.Method
	minLoss float64
}

// A Step is the state at x_k.
type Step struct {
	Loss            float64 // f(x_k)
	SquaredGradient float64 // |grad f(x_k)|²
	V               float64 // V_k(x*) = <grad f(x_k), -Log(x_k, x*)>
}

// Constants are what the theorems assume, each as its largest value at any iterate.
type Constants struct {
	Sigma2 float64 `json:"sigma2"` // the variance of one sample's gradient
	G      float64 `json:"g"`      // the norm of the full gradient
	D      float64 `json:"d"`      // the distance from x*
	Zeta   float64 `json:"zeta"`   // the distortion by curvature at distance D
	L      float64 `json:"l"`      // a bound on the norm of the Hessian
}

func (c Constants) maximum(d Constants) Constants {
	return Constants{max(c.Sigma2, d.Sigma2), max(c.G, d.G), max(c.D, d.D), max(c.Zeta, d.Zeta), max(c.L, d.L)}
}

// maxTraceSteps is the longest trace.
const maxTraceSteps = 1_000_000

// TraceOptions say which runs to follow.
type TraceOptions struct {
	Method objective.Method
	Config objective.Config
	Seed   uint64
	Runs   int
	// Steps is K. The theorems average over a fixed number of steps, so no run stops at a target.
	Steps    int
	Workers  int    // 0 means all cores; the trace is the same for any number
	Progress func() // called, concurrently, once for each iterate; may be nil
}

// NewTrace follows runs step by step. Each iterate costs three passes over the data.
func NewTrace(ctx context.Context, p *objective.Centroid, o TraceOptions) (Trace, error) {
	if o.Steps < 1 || o.Steps > maxTraceSteps || o.Runs < 1 {
		return Trace{}, invalid.Errorf("cannot trace %d runs of %d steps: a trace has at least one run, of 1 to %d steps", o.Runs, o.Steps, maxTraceSteps)
	}
	if err := cmp.Or(o.Method.Validate(), o.Config.Validate()); err != nil {
		return Trace{}, err
	}
	e := objective.Experiment{Problem: p, Method: o.Method}
	o.Steps = o.Config.StepLimit(o.Steps)

	runs := make([]*observer, o.Runs)
	err := parallel.For(ctx, o.Runs, o.Workers, func(r int) error {
		runs[r] = newObserver(p)
		err := e.Walk(ctx, o.Config, o.Seed, r, o.Steps, func(_ int, x []float64) bool {
			runs[r].observe(x)
			if o.Progress != nil {
				o.Progress()
			}
			return runs[r].finite()
		})
		if !runs[r].finite() {
			return ErrDiverged
		}
		return err
	})
	if err != nil {
		return Trace{}, err
	}

	t := Trace{Steps: make([]Step, o.Steps+1), Runs: o.Runs, config: o.Config, method: o.Method.WithDefaults(), minLoss: p.MinLoss()}
	for _, run := range runs {
		t.Constants = t.Constants.maximum(run.constants)
		for k, step := range run.steps {
			t.Steps[k].Loss += step.Loss / float64(o.Runs)
			t.Steps[k].SquaredGradient += step.SquaredGradient / float64(o.Runs)
			t.Steps[k].V += step.V / float64(o.Runs)
		}
	}
	return t, nil
}

// ErrDiverged means that a run left what float64 can hold, so that no constant bounds it.
var ErrDiverged = errors.New("a run diverged, so there is no trace: lower `alpha`")

// TraceHeader is the first line that [Trace.WriteCSV] writes.
const TraceHeader = "step,step_size,loss,squared_gradient_norm,v"

// WriteCSV writes a row for each step.
func (t Trace) WriteCSV(w io.Writer) error {
	rows := [][]string{strings.Split(TraceHeader, ",")}
	for k, s := range t.Steps {
		rows = append(rows, []string{
			strconv.Itoa(k), fmt.Sprint(t.config.StepSize(k)), fmt.Sprint(s.Loss), fmt.Sprint(s.SquaredGradient), fmt.Sprint(s.V),
		})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// observer records one run.
type observer struct {
	problem   *objective.Centroid
	steps     []Step
	constants Constants

	all                          []int
	optimum, gradient, toOptimum []float64
}

func newObserver(p *objective.Centroid) *observer {
	size := p.Manifold().Size()
	o := &observer{
		problem: p, all: make([]int, p.Len()),
		optimum: p.Optimum(), gradient: make([]float64, size), toOptimum: make([]float64, size),
	}
	for i := range o.all {
		o.all[i] = i
	}
	return o
}

func (o *observer) observe(x []float64) {
	m := o.problem.Manifold()
	o.problem.Gradient(o.gradient, x, o.all)
	m.Log(o.toOptimum, x, o.optimum)
	step := Step{
		Loss:            o.problem.Loss(x),
		SquaredGradient: geometry.Inner(o.gradient, o.gradient),
		V:               -geometry.Inner(o.gradient, o.toOptimum),
	}
	distance := math.Sqrt(geometry.Inner(o.toOptimum, o.toOptimum))
	o.steps = append(o.steps, step)
	o.constants = o.constants.maximum(Constants{
		// One sample's gradient has the squared norm 4 d(x, A_i)², whose mean is 4 f(x).
		Sigma2: 4*step.Loss - step.SquaredGradient,
		G:      math.Sqrt(step.SquaredGradient),
		D:      distance,
		Zeta:   zeta(m.Curvature(), distance),
		// Smoothness is convex along geodesics, so its largest value at an iterate
		// also holds on the way from each iterate to the next.
		L: o.problem.Smoothness(x),
	})
}

func (o *observer) finite() bool {
	c := o.constants
	return c.Sigma2+c.G+c.D+c.L < math.Inf(1) // false for NaN too
}

// zeta is Lemma 2.3's factor in the law of cosines, for curvature of at least kappa.
func zeta(kappa, distance float64) float64 {
	s := math.Sqrt(-kappa) * distance
	if s == 0 {
		return 1
	}
	return s / math.Tanh(s)
}
