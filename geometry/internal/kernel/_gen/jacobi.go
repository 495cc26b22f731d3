package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func orthogonalize() {
	function("orthogonalize", "rows, skew []float64", func(d reg.Register) {
		length := index(d, 0)
		build.ADDQ(d, length)
		// eachRow runs body for the rows before number end.
		eachRow := func(end reg.Register, body func(i reg.Register, entries array)) {
			entries := param("rows")
			upTo(end, func(i reg.Register) {
				body(i, entries)
				build.ADDQ(length, entries.base)
			})
		}
		skew := zero()
		eachRow(d, func(i reg.Register, x array) {
			eachRow(i, func(_ reg.Register, y array) {
				xx, yy, xy := dot(x, x, d), dot(y, y, d), dot(x, y, d)
				skew.raiseTo(xy.over(xx).times(xy.over(yy)))
				cotangent := yy.minus(xx).addProduct(constant(1e-30), xx).over(xy.plus(xy))
				tangent := cotangent.abs().plus(hypotenuse(cotangent)).inverse().xor(cotangent.sign())
				cos := hypotenuse(tangent).inverse()
				rotate(x, y, cos, cos.times(tangent), length)
			})
		})
		param("skew").at(nil).set(skew)
	})
}

// rotate turns the first n entries of x and y in their plane.
func rotate(x, y array, cos, sin vec, n reg.Register) {
	upTo(n, func(k reg.Register) {
		xk, yk := x.at(k).loaded(), y.at(k).loaded()
		x.at(k).set(cos.times(xk).subProduct(sin, yk))
		y.at(k).set(cos.times(yk).addProduct(sin, xk))
	})
}

// hypotenuse is √(1 + x²).
func hypotenuse(x vec) vec { return constant(1).copied().addProduct(x, x).sqrt() }
