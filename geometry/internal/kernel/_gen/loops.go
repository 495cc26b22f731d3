package main

import (
	"fmt"
	mathbits "math/bits"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type signature struct{ name, params string }

// signatures are those of the kernels emitted for the current target.
var signatures []signature

// function emits a kernel for the current target. Its last parameter is the order d,
// which body receives in bytes, as it does every index: times the size of an entry.
func function(name, params string, body func(d reg.Register)) {
	params += ", d int"
	signatures = append(signatures, signature{name, params})
	build.TEXT(name+target.name, build.NOSPLIT, "func("+params+")")
	d := build.Load(build.Param("d"), build.GP64())
	build.IMUL3Q(operand.U32(entry()), d, d)
	body(d)
	build.VZEROUPPER()
	build.RET()
}

// scalar returns the float64 parameter of that name in every lane.
func scalar(name string) vec {
	resolved, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return broadcast(resolved.Addr)
}

// array is the address of a sequence of entries.
type array struct{ base reg.Register }

func param(name string) array { return array{build.Load(build.Param(name).Base(), build.GP64())} }

// at returns the entry at index i, which may be nil for 0, plus a fixed number of entries.
func (a array) at(i reg.Register, plus ...int) vec {
	address := operand.Mem{Base: a.base}
	if i != nil {
		address.Index, address.Scale = i, 1
	}
	for _, entries := range plus {
		address.Disp += entries * entry()
	}
	return vec{address, address.Offset(target.bytes)}
}

// from returns the part of the named parameter that starts at index i.
func from(name string, i reg.Register) array {
	a := param(name)
	build.ADDQ(i, a.base)
	return a
}

// recordOf returns record i of the named parameter, whose records have that many entries.
func recordOf(name string, i reg.Register, entries int) array {
	start := build.GP64()
	build.IMUL3Q(operand.U32(entries), i, start)
	return from(name, start)
}

// index returns a new register that holds i plus a number of entries; nil stands for 0.
func index(i reg.Register, plus int) reg.Register {
	r := build.GP64()
	if i == nil {
		build.MOVQ(operand.U32(plus*entry()), r)
	} else {
		build.LEAQ(operand.Mem{Base: i, Disp: plus * entry()}, r)
	}
	return r
}

var labels int

// while emits a loop that runs for as long as a is less than b.
func while(a, b operand.Op, body func()) {
	labels++
	top, end := fmt.Sprint("loop", labels), fmt.Sprint("done", labels)
	build.CMPQ(a, b)
	build.JGE(operand.LabelRef(end))
	build.Label(top)
	body()
	build.CMPQ(a, b)
	build.JL(operand.LabelRef(top))
	build.Label(end)
}

func advance(i reg.Register, entries int) { build.ADDQ(operand.I32(entries*entry()), i) }

// upTo runs body for k = 0, 1, ..., end-1.
func upTo(end reg.Register, body func(k reg.Register)) {
	k := index(nil, 0)
	while(k, end, func() {
		body(k)
		advance(k, 1)
	})
}

// downFrom runs body for k = end-1, end-2, ..., first.
func downFrom(end reg.Register, first int, body func(k reg.Register)) {
	k := index(end, 0)
	while(index(nil, first), k, func() {
		advance(k, -1)
		body(k)
	})
}

// row is a row of a packed triangle: its number, and the index at which it starts.
type row struct{ number, start reg.Register }

// rowAt computes where row i starts, at i(i+1)/2.
func rowAt(i reg.Register) row {
	start := index(i, 1)
	build.IMULQ(i, start)
	build.SHRQ(operand.U8(mathbits.Len(uint(entry()))), start)
	return row{i, start}
}

func firstRow() row { return row{index(nil, 0), index(nil, 0)} }

// of returns this row of the named parameter.
func (r row) of(name string) array { return from(name, r.start) }

// until runs body for the rows from r up to, but without, row number end.
func (r row) until(end reg.Register, body func(row)) {
	k := row{index(r.number, 0), index(r.start, 0)}
	while(k.number, end, func() {
		body(k)
		advance(k.number, 1)
		build.ADDQ(k.number, k.start)
	})
}

// through is until, with the last row included.
func (r row) through(last row, body func(row)) { r.until(index(last.number, 1), body) }

// dot returns the sum of the products of the first n entries of x and y.
func dot(x, y array, n reg.Register) vec {
	sum := zero()
	upTo(n, func(k reg.Register) { sum.addProduct(x.at(k), y.at(k)) })
	return sum
}
