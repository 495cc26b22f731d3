package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestADivergedLaneSkipsJacobi(t *testing.T) {
	for _, set := range Available() {
		for _, broken := range []float64{math.NaN(), math.Inf(1), 0} {
			for _, entry := range []int{0, 2, 5} {
				for side := range 2 {
					b := set.NewBlock(3)
					factors := [2]Lanes{b.NewLanes(), b.NewLanes()}
					for _, lanes := range factors {
						b.Gather(lanes, []float64{1, 0.5, 1, 0.5, 0.5, 1}, make([]int, set.Width))
					}
					factors[side][entry*set.Width] = broken
					if got := b.Log(factors[0], factors[1]); b.rows != nil || !slices.ContainsFunc(got, math.IsNaN) {
						t.Errorf("%s, %g in entry %d of factor %d: Jacobi ran, or no NaN came back", set.Name, broken, entry, side)
					}
				}
			}
		}
	}
}
