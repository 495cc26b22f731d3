package objective

import (
	"context"
	"slices"
)

// Most runs start at the origin, so their first step needs only a mean of the logarithms
// there, which are taken once. At large batch sizes that step is all or half of a run.

// keepsOriginLogs reports whether a study draws each point often enough to repay a pass, which nothing interrupts.
func (c *Centroid) keepsOriginLogs() bool {
	const mostPoints = 1 << 15
	return c.Len() <= mostPoints && c.passSeconds() <= longestPass
}

func (c *Centroid) measureOriginLogs() []float64 {
	o := c.scratch(context.Background())
	defer o.release()
	logs := make([]float64, len(c.points))
	o.Logs(logs, c.origin, c.points)
	return logs
}

// allAtOrigin reports whether every point of xs is the origin.
func (c *Centroid) allAtOrigin(xs []float64) bool {
	return slices.Equal(xs[:c.size], c.origin) && allEqual(xs, c.size)
}
