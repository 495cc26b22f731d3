package dataset

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/objective/dataset/internal/array"
)

const fisherAdvice = "if the numbers are Fisher z values, apply tanh first"

func (c *matrixChecker) diagnose(a []float64) fault {
	d := c.dim
	// all reports whether the entries (i, j) that are chosen pass a test.
	all := func(chosen func(i, j int) bool, test func(float64) bool) bool {
		for k, v := range a {
			if chosen(k/d, k%d) && !test(v) {
				return false
			}
		}
		return true
	}
	isZero := func(v float64) bool { return v == 0 }
	onDiagonal := func(i, j int) bool { return i == j }

	switch {
	case floats.Norm(a, 1) == 0:
		return fault{detail: fmt.Sprintf("is all zeros, so singular (rank 0 of %d)", d), remedy: "remove it"}
	case d > 1 && !notFinite(a[1]) && all(onDiagonal, func(v float64) bool { return v == 0 || notFinite(v) }):
		return fault{
			detail: fmt.Sprintf("is not positive definite: its diagonal is all %v", a[0]),
			remedy: "if these are correlations, put 1 on the diagonal; " + fisherAdvice,
		}
	case slices.ContainsFunc(a, notFinite):
		for row, label := range c.labels {
			if all(func(i, j int) bool { return i != j && (i == row || j == row) }, math.IsNaN) && math.IsNaN(a[row*d+row]) {
				return fault{detail: fmt.Sprintf("has no values for %.40q: that row and column are missing", label), remedy: "fill them in, or remove that label from all matrices"}
			}
		}
		k := slices.IndexFunc(a, notFinite)
		return fault{detail: fmt.Sprintf("has %v at entry %s", a[k], c.entry(k/d, k%d)), remedy: "fill in the value"}
	}
	i, j := c.pack(make([]float64, packed(d, 0)), a)
	if i < 0 {
		return c.diagnoseSpectrum(a)
	}
	f := fault{
		detail: fmt.Sprintf("is not symmetric: entry %s is %g and entry %s is %g", c.entry(i, j), a[i*d+j], c.entry(j, i), a[j*d+i]),
		remedy: "check how it was computed",
	}
	if a[0] > 0 && (all(func(i, j int) bool { return i < j }, isZero) || all(func(i, j int) bool { return i > j }, isZero)) {
		f.remedy = "if only one triangle was saved, copy it to the other"
	} else if symmetry(a, d) > 0 {
		f.remedy = "save (A + A')/2"
	}
	return f
}

func (c *matrixChecker) entry(i, j int) string {
	if c.labels != nil {
		return fmt.Sprintf("(%.40q, %.40q)", c.labels[i], c.labels[j])
	}
	return fmt.Sprintf("(%d, %d)", i, j)
}

func (c *matrixChecker) diagnoseSpectrum(a []float64) fault {
	spectrum := c.spectrum(a)
	noise := c.noise(floats.Max(spectrum))
	if spectrum[0] < -noise { // float32 may have had a part in it, and left no other sign
		noise = max(noise, newTolerance(c.dim, array.Float32.Precision()).noise(floats.Max(spectrum)))
	}
	if !(spectrum[0] >= -noise) {
		f := fault{detail: "is not positive definite: it has a negative eigenvalue", remedy: "check how it was computed"}
		if spectrum[0] > -0.01 && c.shrink == 0 { // text of a few digits counts as exact, and may not be
			f.remedy += " (if it was rounded, save more digits or try `shrink=0.01`)"
		} else if a[0] == 1 && a[len(a)-1] == 1 {
			f.remedy += " (" + fisherAdvice + ")"
		}
		return f
	}
	rank := 0
	for _, v := range spectrum[1:] {
		if v > noise {
			rank++
		}
	}
	remedy := "regularise with `shrink=0.01`"
	if c.shrink > 0 {
		remedy = "raise `shrink`"
	}
	return fault{detail: fmt.Sprintf("is singular to the precision stored (rank %d of %d)", rank, c.dim), remedy: remedy, singular: true}
}

func notFinite(v float64) bool { return !(math.Abs(v) <= math.MaxFloat64) }
