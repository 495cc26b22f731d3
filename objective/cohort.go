package objective

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/internal/parallel"
)

// A cohort is independent runs that advance in lockstep, so that they share the lanes of
// the vector kernel. An optimiser's step is written in its methods.
type cohort struct {
	ctx       context.Context
	err       error // of ctx. A step that it cuts short leaves the iterates undefined
	method    Method
	config    Config
	optimizer *optimizer
	oracle    oracle
	size      int // of a point
	samples   int

	// Each live run has a part of all of these.
	live             []member
	xs               []float64
	vectors, scalars [][]float64

	steps int
	// cost and calls count one run's sample gradients: see [Outcome].
	cost, calls   int64
	position      int     // in the epoch
	gradientScale float64 // the last batch's gradient over its mean gradient

	// Scratch space, kept so that a step allocates nothing.
	picks            []int
	gs, others, part []float64
}

// member is one run that has not ended.
type member struct {
	index   int // among the runs that were asked for
	samples stream
}

// newCohort puts count of the runs at their starting points, from the one with index first on.
func newCohort(ctx context.Context, o oracle, e Experiment, c Config, runs Runs, first, count int) *cohort {
	size := e.Problem.Manifold().Size()
	g := &cohort{
		ctx: ctx, method: e.Method.WithDefaults(), config: c, optimizer: c.optimizer(), oracle: o,
		size: size, samples: e.Problem.Len(), live: make([]member, count), xs: make([]float64, count*size),
	}
	start := startOf(e.Problem)
	for r := range g.live {
		g.live[r] = member{first + r, newStream(runs.Seed, runs.First+first+r)}
		if data, ok := e.Problem.(sampled); ok && g.method.Start == StartSample {
			start = data.Sample(g.live[r].samples.below(g.samples))
		}
		copy(nth(g.xs, size, r), start)
	}
	for range g.optimizer.vectors {
		g.vectors = append(g.vectors, make([]float64, count*size))
	}
	for range g.optimizer.scalars {
		g.scalars = append(g.scalars, make([]float64, count))
	}
	copy(g.results(), g.xs)
	return g
}

// results returns the points whose loss counts.
func (g *cohort) results() []float64 {
	if g.optimizer.averages {
		return g.vectors[0]
	}
	return g.xs
}

// advance takes the runs on to step k.
func (g *cohort) advance(k int) error {
	for g.steps < k && g.err == nil {
		g.optimizer.step(g, g.config, g.steps)
		g.steps++
	}
	return g.err
}

// outcome describes a run that ends now.
func (g *cohort) outcome(status Status) Outcome {
	return Outcome{Status: status, Steps: g.steps, Cost: g.cost, Calls: g.calls}
}

// retire drops run r, and puts the last in its place.
func (g *cohort) retire(r int) {
	g.live, g.xs = dropNth(g.live, 1, r), dropNth(g.xs, g.size, r)
	for i, v := range g.vectors {
		g.vectors[i] = dropNth(v, g.size, r)
	}
	for i, s := range g.scalars {
		g.scalars[i] = dropNth(s, 1, r)
	}
}

// gradients draws a batch for each run, and returns its gradient, which is scratch space.
func (g *cohort) gradients(batchSize int) []float64 {
	gradients, _ := g.gradientsAlsoAt(nil, batchSize)
	return gradients
}

// gradientsAlsoAt is gradients, and the same batches' gradients at other points if there are any.
func (g *cohort) gradientsAlsoAt(points []float64, batchSize int) (here, there []float64) {
	drawn := batchSize
	if g.method.Sampling != SamplingIID {
		drawn = min(batchSize, g.samples-g.position)
	}
	g.gs, g.others = resized(g.gs, len(g.xs)), resized(g.others, len(points))
	g.average(g.gs, g.others, points, g.method.Sampling, g.position, drawn)
	g.position = (g.position + drawn) % g.samples

	if g.count(batchSize, drawn); points != nil {
		g.count(batchSize, drawn)
	}
	if g.gradientScale = 1; g.method.Gradient == GradientSum {
		g.gradientScale = float64(drawn)
		floats.Scale(g.gradientScale, g.gs)
		floats.Scale(g.gradientScale, g.others)
	}
	return g.gs, g.others
}

// fullGradients sets dst to each run's mean gradient over all the data.
func (g *cohort) fullGradients(dst []float64) {
	distinct := dst
	if allEqual(g.xs, g.size) { // as they are at the start
		distinct = dst[:g.size]
	}
	g.average(distinct, nil, nil, SamplingSequential, 0, g.samples)
	for rest := range slices.Chunk(dst[len(distinct):], g.size) {
		copy(rest, distinct)
	}
	g.count(g.samples, g.samples)
}

func (g *cohort) count(cost, calls int) { g.cost, g.calls = g.cost+int64(cost), g.calls+int64(calls) }

// average draws n samples for each run that here has room for, and writes their mean gradient at
// the iterates to here, and at any other points to there. It works in slices, so that a step of any
// size takes little memory and can be interrupted.
func (g *cohort) average(here, there, points []float64, sampling string, position, n int) {
	slice := g.oracle.drawsInASlice(n)
	runs, share := max(slice/n, 1), min(slice, n)
	for first, end := 0, len(here)/g.size; first < end; first += runs {
		members := g.live[first:min(first+runs, end)]
		from, to := first*g.size, (first+len(members))*g.size
		for done := 0; done < n; done += share {
			if g.err = parallel.Yield(g.ctx); g.err != nil {
				return
			}
			count := min(share, n-done)
			g.picks = resized(g.picks, len(members)*count)
			for r := range members {
				members[r].samples.draw(nth(g.picks, count, r), sampling, position+done, g.samples)
			}
			if g.addSlice(here[from:to], g.xs[from:to], done, count); points != nil {
				g.addSlice(there[from:to], points[from:to], done, count)
			}
		}
	}
}

// addSlice brings the gradients of count picks a run into mean, which is over done of them.
func (g *cohort) addSlice(mean, xs []float64, done, count int) {
	if done == 0 {
		g.oracle.gradients(mean, xs, g.picks)
		return
	}
	g.part = resized(g.part, len(mean))
	g.oracle.gradients(g.part, xs, g.picks)
	floats.Sub(g.part, mean)
	floats.AddScaled(mean, float64(count)/float64(done+count), g.part)
}

// move takes each run along factor times its vector in ds.
func (g *cohort) move(factor float64, ds []float64) {
	if vs := floats.ScaleTo(g.gs, factor, ds); g.method.Retraction == RetractionSecondOrder {
		g.oracle.Retracts(g.xs, g.xs, vs)
	} else {
		g.oracle.Exps(g.xs, g.xs, vs)
	}
}

// moveCarrying is move, and transports each run's vector in carried to its new iterate.
func (g *cohort) moveCarrying(factor float64, ds, carried []float64) {
	if g.method.Retraction == RetractionExp {
		g.oracle.ExpsCarrying(g.xs, floats.ScaleTo(g.gs, factor, ds), carried)
		return
	}
	g.others = append(g.others[:0], g.xs...)
	g.move(factor, ds)
	g.oracle.Transports(carried, g.others, g.xs, carried)
}

// approach moves each of ys a share of the way to its run's iterate.
func (g *cohort) approach(ys []float64, share float64) {
	g.picks = g.picks[:0]
	for r := range g.live {
		g.picks = append(g.picks, r)
	}
	g.oracle.MeanLogs(g.gs, ys, g.xs, g.picks)
	g.oracle.Exps(ys, ys, floats.ScaleTo(g.gs, share, g.gs))
}

// nth returns part i of a flat slice whose parts have the given size.
func nth[T any](flat []T, size, i int) []T { return flat[i*size : (i+1)*size : (i+1)*size] }

// allEqual reports whether all the parts of a flat slice are the same.
func allEqual(flat []float64, size int) bool { return slices.Equal(flat[size:], flat[:len(flat)-size]) }

// dropNth replaces part i by the last part.
func dropNth[T any](flat []T, size, i int) []T {
	last := len(flat) - size
	copy(nth(flat, size, i), flat[last:])
	return flat[:last]
}

// resized returns s with length n and undefined contents.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
