package kernel

// Log returns log(l⁻¹ ccᵀ l⁻ᵀ) for the Cholesky factors l and c. It overwrites c.
func (b *Block) Log(l, c Lanes) Lanes {
	b.reducedLog(l, c, lowestFloor)
	b.rotateBack(b.g, b.t, b.m, b.work, b.Dim)
	b.jacobiFallback(b.g, c, logTerm)
	return b.g
}

// SquaredDistance returns the squared norm of each lane's Log. It overwrites c.
func (b *Block) SquaredDistance(l, c Lanes) []float64 {
	b.reducedLog(l, c, lowestFloor)
	b.jacobiFallback(b.g, c, logTerm)
	b.squaredNorm(b.norm, b.g, symmetric, b.Dim)
	return b.norm
}

// reducedLog leaves in g the logarithm in the basis of its tridiagonal form, using
// the cheapest rule that covers every lane. It lists the lanes whose spectrum may reach
// below least, and leaves them out.
func (b *Block) reducedLog(l, c Lanes, least float64) {
	b.solve(c, l, b.Dim)
	b.gram(b.m, b.offset, c, b.Dim)
	b.tridiagonalize(b.t, b.m, b.work, b.Dim)
	b.enclose(b.t, b.offset, b.floor, b.work, b.Dim)

	b.illConditioned = b.illConditioned[:0]
	chosen := 0
	for lane, floor := range b.floor {
		if !(floor >= least) {
			b.illConditioned = append(b.illConditioned, lane)
			continue
		}
		for floor < rules[chosen].floor {
			chosen++
		}
	}
	for lane := range b.offset {
		b.offset[lane] += rules[chosen].constant
	}
	b.logTridiagonal(b.g, b.t, b.offset, rules[chosen].poles, b.work, b.Dim)
}

var lowestFloor = rules[len(rules)-1].floor

// rule approximates log x on [floor, 1] by constant + Σ weight / (x + shift).
type rule struct {
	floor, constant float64
	poles           []float64 // pairs (shift, weight)
}
