package objective

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"
)

func TestGradientAtTheOriginIsTheMeanOfItsLogarithms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, _ := drawCloud(t)
		batch := rapid.SliceOfN(rapid.IntRange(0, c.Len()-1), 1, 200).Draw(t, "batch")
		got, want, log := make([]float64, c.size), make([]float64, c.size), make([]float64, c.size)
		for _, i := range batch {
			c.manifold.Log(log, c.origin, c.Sample(i))
			floats.AddScaled(want, -2/float64(len(batch)), log)
		}
		if c.Gradient(got, c.origin, batch); !floats.EqualApprox(got, want, 1e-8) {
			t.Fatalf("%v, want %v", got, want)
		}
	})
}
