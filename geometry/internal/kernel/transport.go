package kernel

// Parallel transport from llᵀ to l exp(v) lᵀ is a rotation between their frames. If
// exp(v/2) = cq, with c lower triangular and q orthogonal, then lc is the factor of
// the geodesic's end, and w is carried to q w qᵀ.

// ExpWithRotation is Exp, and also sets the rotation that Rotate applies.
func (b *Block) ExpWithRotation(l, v Lanes) Lanes {
	b.factorHalfStep(v)
	b.multiply(b.g, l, b.m, b.Dim)
	return b.g
}

// SetRotation sets the rotation for the geodesic between the factors l and c. It overwrites both.
func (b *Block) SetRotation(l, c Lanes) {
	const floor = 1e-4 // the logarithm's error is the rounding error over this
	b.reducedLog(l, c, floor)
	b.rotateBack(b.g, b.t, b.m, b.work, b.Dim)
	copy(l, b.g)
	b.factorHalfStep(l)
	b.jacobiFallback(b.rotation, c, rotationTerm)
}

// Rotate transports the symmetric w along the geodesic that last set the rotation.
func (b *Block) Rotate(w Lanes) Lanes {
	b.conjugate(b.m, b.rotation, w, b.work, b.Dim)
	return b.m
}

// factorHalfStep leaves c in m, and q in rotation.
func (b *Block) factorHalfStep(v Lanes) {
	if b.rotation == nil {
		b.rotation = b.alloc(b.Dim * b.Dim)
	}
	b.exponential(v, 0.5)
	b.factorLQ(b.m, b.rotation, b.g, b.Dim)
}
