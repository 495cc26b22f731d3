package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func factorLQ() {
	function("factorLQ", "c, q, h []float64", func(d reg.Register) {
		qi := param("q")
		firstRow().until(d, func(i row) {
			symmetricRow("h", i, d, func(k reg.Register, hik vec) { qi.at(k).set(hik) })
			build.ADDQ(d, qi.base)
		})
		qi = param("q")
		firstRow().until(d, func(i row) {
			column, norm := from("c", i.number), dot(qi, qi, d).sqrt()
			column.at(i.start).set(norm)
			inverse := norm.inverse()
			upTo(d, func(k reg.Register) { qi.at(k).set(inverse.times(qi.at(k))) })
			build.ADDQ(d, qi.base)
			qj, previous := array{index(qi.base, 0)}, array{index(qi.base, 0)}
			build.SUBQ(d, previous.base)
			rowAt(index(i.number, 1)).until(d, func(j row) {
				along := dot(previous, qj, d)
				column.at(j.start).set(along)
				upTo(d, func(k reg.Register) { qj.at(k).set(qj.at(k).copied().subProduct(along, previous.at(k))) })
				build.ADDQ(d, qj.base)
			})
		})
	})
}

func conjugate() {
	function("conjugate", "dst, q, w, work []float64", func(d reg.Register) {
		qi, product := param("q"), param("work")
		firstRow().until(d, func(i row) {
			firstRow().until(d, func(j row) {
				sum := zero()
				symmetricRow("w", j, d, func(k reg.Register, wjk vec) { sum.addProduct(wjk, qi.at(k)) })
				product.at(j.number).set(sum)
			})
			out, qj := i.of("dst"), param("q")
			upTo(index(i.number, 1), func(j reg.Register) {
				out.at(j).set(dot(product, qj, d))
				build.ADDQ(d, qj.base)
			})
			build.ADDQ(d, qi.base)
		})
	})
}

// symmetricRow runs body for each entry k of row i of the named symmetric matrix.
// Past its diagonal, the row goes on down the column.
func symmetricRow(name string, i row, d reg.Register, body func(k reg.Register, entry vec)) {
	entries := i.of(name)
	upTo(i.number, func(k reg.Register) { body(k, entries.at(k)) })
	column := from(name, i.number)
	i.until(d, func(k row) { body(k.number, column.at(k.start)) })
}
