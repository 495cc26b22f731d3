package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// In these kernels a vec is consecutive entries of one matrix's row. They are described
// in ../rowwise.go.

const tileRows = 4

// integer returns the int parameter of that name, as the bytes in so many float64s.
func integer(name string) reg.Register {
	n := build.Load(build.Param(name), build.GP64())
	build.IMUL3Q(operand.U32(8), n, n)
	return n
}

// number returns the address of the one float64 that lies i bytes into a.
func (a array) number(i reg.Register) operand.Mem { return a.at(i)[0].(operand.Mem) }

// eachNumber runs body for the byte offsets of single float64s from i up to end, and leaves i at end.
func eachNumber(i, end reg.Register, body func()) {
	while(i, end, func() {
		body()
		build.ADDQ(operand.U32(8), i)
	})
}

// tileOf returns the first rows of the named parameter.
func tileOf(name string, stride reg.Register) (rows [tileRows]array) {
	rows[0] = param(name)
	for r := 1; r < tileRows; r++ {
		rows[r] = array{index(rows[r-1].base, 0)}
		build.ADDQ(stride, rows[r].base)
	}
	return rows
}

func addTile() {
	function("addTile", "c, a, b []float64, stride int", func(reg.Register) {
		stride, k := integer("stride"), index(nil, 0)
		a, b, c := tileOf("a", stride), param("b"), tileOf("c", stride)
		var sums [tileRows]vec
		for r := range sums {
			sums[r] = c[r].at(nil).copied()
		}
		eachNumber(k, integer("d"), func() {
			bk := b.at(nil).loaded()
			for r, sum := range sums {
				sum.addProduct(broadcast(a[r].number(k)), bk)
			}
			build.ADDQ(stride, b.base)
		})
		for r, sum := range sums {
			c[r].at(nil).set(sum)
		}
	})
}

func reflectRows() {
	function("reflectRows", "m, u, p, nextU, nextP []float64, stride, rows int", func(d reg.Register) {
		mj, u, p, nextU, nextP := param("m"), param("u"), param("p"), param("nextU"), param("nextP")
		stride, rows, j := integer("stride"), integer("rows"), index(nil, 0)
		upTo(d, func(diagonal reg.Register) {
			eachNumber(j, smaller(rows, index(diagonal, 1)), func() {
				uj, pj, nextUj, sum := broadcast(u.number(j)), broadcast(p.number(j)), broadcast(nextU.number(j)), zero()
				update := func(k reg.Register) vec {
					mjk := mj.at(k).copied().subProduct(uj, p.at(k)).subProduct(pj, u.at(k))
					mj.at(k).set(mjk)
					sum.addProduct(mjk, nextU.at(k))
					return mjk
				}
				upTo(diagonal, func(k reg.Register) { nextP.at(k).set(nextP.at(k).copied().addProduct(update(k), nextUj)) })
				update(diagonal)
				sum.storeTotal(nextP.number(j))
				build.ADDQ(stride, mj.base)
			})
		})
		eachNumber(j, rows, func() {
			pj, sum := broadcast(p.number(j)), zero()
			upTo(d, func(k reg.Register) {
				mjk := mj.at(k).copied().subProduct(pj, u.at(k))
				mj.at(k).set(mjk)
				sum.addProduct(mjk, nextU.at(k))
			})
			sum.storeTotal(nextP.number(j))
			build.ADDQ(stride, mj.base)
		})
	})
}

func addDecays() {
	function("addDecays", "dst, records, unit []float64, stride int", func(reg.Register) {
		out, record, stride, rows := param("dst"), param("records").number(nil), integer("stride"), integer("d")
		unit := from("unit", rows)
		decays := [polesAtOnce]vec{zero(), zero(), zero(), zero()}
		eachNumber(index(nil, 0), rows, func() {
			sum := out.at(nil).copied()
			for p, decay := range decays {
				decay.set(unit.at(nil).copied().addProduct(broadcast(record.Offset(8*p)), decay))
				sum.addProduct(broadcast(record.Offset(8*(polesAtOnce+p))), decay)
			}
			out.at(nil).set(sum)
			build.ADDQ(stride, out.base)
			build.ADDQ(operand.I32(8*workRecord), record.Base)
			build.ADDQ(operand.I32(-8), unit.base)
		})
	})
}

func pairProducts() {
	function("pairProducts", "dst, x, y []float64", func(d reg.Register) {
		x, y, xx, yy, xy := param("x"), param("y"), zero(), zero(), zero()
		upTo(d, func(k reg.Register) {
			xk, yk := x.at(k).loaded(), y.at(k).loaded()
			xx.addProduct(xk, xk)
			yy.addProduct(yk, yk)
			xy.addProduct(xk, yk)
		})
		dst := param("dst").number(nil)
		for i, sum := range []vec{xx, yy, xy} {
			sum.storeTotal(dst.Offset(8 * i))
		}
	})
}

func rotatePair() {
	function("rotatePair", "x, y []float64, cos, sin float64", func(d reg.Register) {
		rotate(param("x"), param("y"), scalar("cos"), scalar("sin"), d)
	})
}
