package main

import (
	"github.com/mmcloughlin/avo/reg"
)

// Each kernel is described beside its twin of the same name, in ../portable.go.

func solve() {
	function("solve", "c, l []float64", func(d reg.Register) {
		firstRow().until(d, func(i row) {
			ci, li := i.of("c"), i.of("l")
			inverse := li.at(i.number).inverse()
			firstRow().through(i, func(j row) {
				sum, column := ci.at(j.number).copied(), from("c", j.number)
				j.until(i.number, func(k row) { sum.subProduct(li.at(k.number), column.at(k.start)) })
				ci.at(j.number).set(sum.times(inverse))
			})
		})
	})
}

func multiply() {
	function("multiply", "dst, l, c []float64", func(d reg.Register) {
		firstRow().until(d, func(i row) {
			li := i.of("l")
			firstRow().through(i, func(j row) {
				sum, column := zero(), from("c", j.number)
				j.through(i, func(k row) { sum.addProduct(li.at(k.number), column.at(k.start)) })
				i.of("dst").at(j.number).set(sum)
			})
		})
	})
}

func cholesky() {
	function("cholesky", "m []float64", func(d reg.Register) {
		firstRow().until(d, func(i row) {
			mi := i.of("m")
			firstRow().until(i.number, func(j row) {
				mj := j.of("m")
				mi.at(j.number).set(mi.at(j.number).minus(dot(mi, mj, j.number)).over(mj.at(j.number)))
			})
			mi.at(i.number).set(mi.at(i.number).minus(dot(mi, mi, i.number)).sqrt())
		})
	})
}

func gram() {
	function("gram", "dst, unit, b []float64", func(d reg.Register) {
		b := param("b")
		unit := dot(b, b, rowAt(d).start).powerOfTwo()
		param("unit").at(nil).set(unit)
		scale := unit.inverse()
		firstRow().until(d, func(i row) {
			out, bi := i.of("dst"), i.of("b")
			firstRow().through(i, func(j row) {
				out.at(j.number).set(dot(bi, j.of("b"), index(j.number, 1)).times(scale))
			})
		})
	})
}

func weigh() {
	function("weigh", "m []float64, onDiagonal, offDiagonal float64", func(d reg.Register) {
		on, off := scalar("onDiagonal"), scalar("offDiagonal")
		firstRow().until(d, func(i row) {
			mi := i.of("m")
			upTo(i.number, func(j reg.Register) { mi.at(j).set(off.times(mi.at(j))) })
			mi.at(i.number).set(on.times(mi.at(i.number)))
		})
	})
}

func accumulate() {
	function("accumulate", "sum, m, weights []float64", func(size reg.Register) {
		sum, m, weights := param("sum"), param("m"), param("weights").at(nil).loaded()
		upTo(size, func(e reg.Register) { sum.at(e).set(sum.at(e).copied().addProduct(weights, m.at(e))) })
	})
}

func squaredNorm() {
	function("squaredNorm", "dst, m []float64, offDiagonal float64", func(d reg.Register) {
		sum := zero()
		firstRow().until(d, func(i row) {
			mi := i.of("m")
			sum.addProduct(scalar("offDiagonal"), dot(mi, mi, i.number))
			sum.addProduct(mi.at(i.number), mi.at(i.number))
		})
		param("dst").at(nil).set(sum)
	})
}

func combine() {
	function("combine", "dst, a, v []float64, c2, c1, c0 float64", func(d reg.Register) {
		c2, c1 := scalar("c2"), scalar("c1")
		firstRow().until(d, func(i row) {
			dst, a, v := i.of("dst"), i.of("a"), i.of("v")
			upTo(index(i.number, 1), func(j reg.Register) { dst.at(j).set(a.at(j).times(c2).addProduct(c1, v.at(j))) })
			dst.at(i.number).set(scalar("c0").plus(dst.at(i.number)))
		})
	})
}

func polynomial() {
	function("polynomial", "dst, a, b, v []float64, c2, c1, c0 float64", func(d reg.Register) {
		c2, c1 := scalar("c2"), scalar("c1")
		firstRow().until(d, func(i row) {
			firstRow().through(i, func(j row) {
				// Past its diagonal, a row of a symmetric matrix goes on down the column.
				ai := i.of("a")
				sum, bj := dot(ai, j.of("b"), j.number), from("b", j.number)
				j.until(i.number, func(k row) { sum.addProduct(ai.at(k.number), bj.at(k.start)) })
				ai = from("a", i.number)
				i.until(d, func(k row) { sum.addProduct(ai.at(k.start), bj.at(k.start)) })
				i.of("dst").at(j.number).set(sum.times(c2).addProduct(c1, i.of("v").at(j.number)))
			})
			onDiagonal := i.of("dst").at(i.number)
			onDiagonal.set(scalar("c0").plus(onDiagonal))
		})
	})
}
