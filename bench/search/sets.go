package main

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/critbatch/critbatch/geometry"
)

// The synthetic sets have 1,000 matrices of 4 x 4 around a centre that is not the identity.
var synthetic = geometry.SPD{Dim: 4}

// sets draw one matrix each. They break the search's model, which is of small, Gaussian noise on a quadratic.
var sets = map[string]func(d drawer, i int) []float64{
	// Three tight clusters of unequal sizes, far apart.
	"clusters": func(d drawer, i int) []float64 { return d.near(d.clusters[max(i%6-3, 0)], 0.15) },
	// Student's t with three degrees of freedom.
	"heavy-tails": func(d drawer, _ int) []float64 {
		return d.near(d.centre, 0.1*math.Sqrt(3)/floats.Norm(d.normal(1)[:3], 2))
	},
	// A wide cloud almost centred on the identity, where runs start.
	"centred": func(d drawer, _ int) []float64 { return d.near(d.besideOrigin, 1.5) },
	// One matrix in fifty is a million times too large.
	"outliers": func(d drawer, i int) []float64 {
		factor := d.near(d.centre, 0.3)
		if i%50 == 7 {
			floats.Scale(1e3, factor)
		}
		return factor
	},
}

type drawer struct {
	*rand.Rand
	centre, besideOrigin []float64
	clusters             [3][]float64
}

func (d drawer) normal(deviation float64) []float64 {
	v := make([]float64, synthetic.Size())
	for i := range v {
		v[i] = deviation * d.NormFloat64()
	}
	return v
}

func (d drawer) near(x []float64, deviation float64) []float64 {
	y := d.normal(deviation)
	synthetic.Exp(y, x, y)
	return y
}

func drawSet(draw func(drawer, int) []float64) []float64 {
	d := drawer{Rand: rand.New(rand.NewPCG(1, 2)), centre: make([]float64, synthetic.Size())}
	synthetic.Origin(d.centre)
	d.besideOrigin = slices.Repeat([]float64{0.2}, synthetic.Size())
	synthetic.Exp(d.besideOrigin, d.centre, d.besideOrigin)
	d.centre = d.near(d.centre, 1)
	for i := range d.clusters {
		d.clusters[i] = d.near(d.centre, 1)
	}
	points := make([][]float64, 1000)
	for i := range points {
		points[i] = draw(d, i)
	}
	return slices.Concat(points...)
}
