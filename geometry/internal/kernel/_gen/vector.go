package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// isa is an instruction set. The kernels are written once, for the current target.
type isa struct {
	name     string
	bytes    int // in one register
	register func() reg.VecVirtual
}

var (
	avx512 = isa{"AVX512", 64, build.ZMM}
	avx2   = isa{"AVX2", 32, build.YMM}
	target isa
)

// vec is one number in each lane, in registers or in memory. It spans two
// registers, so that every chain of dependent instructions has a twin to overlap.
type vec [2]operand.Op

// width is the number of lanes in a vec.
func (i isa) width() int { return len(vec{}) * i.bytes / 8 }

// entry is the size of a vec in bytes.
func entry() int { return len(vec{}) * target.bytes }

func newVec() vec { return vec{target.register(), target.register()} }

func (v vec) set(x vec) {
	if operand.IsMem(v[0]) {
		x = x.loaded()
	}
	for half := range v {
		build.VMOVUPD(x[half], v[half])
	}
}

// copied returns v in new registers.
func (v vec) copied() vec {
	out := newVec()
	out.set(v)
	return out
}

// loaded returns v in registers.
func (v vec) loaded() vec {
	if operand.IsMem(v[0]) {
		return v.copied()
	}
	return v
}

type instruction func(...operand.Op)

// assign sets v, which must be in registers, to the result of op on x and y.
func (v vec) assign(op instruction, x, y vec) vec {
	x = x.loaded()
	for half := range v {
		op(y[half], x[half], v[half])
	}
	return v
}

func (v vec) plus(x vec) vec  { return newVec().assign(build.VADDPD, v, x) }
func (v vec) minus(x vec) vec { return newVec().assign(build.VSUBPD, v, x) }
func (v vec) times(x vec) vec { return newVec().assign(build.VMULPD, v, x) }
func (v vec) over(x vec) vec  { return newVec().assign(build.VDIVPD, v, x) }
func (v vec) and(x vec) vec   { return newVec().assign(build.VANDPD, v, x) }
func (v vec) xor(x vec) vec   { return newVec().assign(build.VXORPD, v, x) }

func (v vec) inverse() vec    { return constant(1).over(v) }
func (v vec) sign() vec       { return bits(1 << 63).and(v) }
func (v vec) negated() vec    { return bits(1 << 63).xor(v) }
func (v vec) abs() vec        { return bits(1<<63 - 1).and(v) }
func (v vec) powerOfTwo() vec { return bits(0x7ff << 52).and(v) }

func (v vec) sqrt() vec {
	out := newVec()
	for half := range v {
		build.VSQRTPD(v[half], out[half])
	}
	return out
}

// log2 is the exponent of a positive v. Placed in the last bits of 2⁵², the
// exponent's field reads as a number.
func (v vec) log2() vec {
	field := v.copied()
	for half := range field {
		build.VPSRLQ(operand.U8(52), field[half], field[half])
	}
	return field.xor(constant(0x1p52)).minus(constant(0x1p52 + 1023))
}

// storeTotal writes the sum of v's lanes, which must be in registers, to address.
func (v vec) storeTotal(address operand.Mem) {
	sum, upper := target.register(), build.YMM()
	build.VADDPD(v[0], v[1], sum)
	if target.bytes == avx512.bytes {
		build.VEXTRACTF64X4(operand.U8(1), sum, upper)
		build.VADDPD(upper, sum.AsY(), sum.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), sum.AsY(), upper.AsX())
	build.VADDPD(upper.AsX(), sum.AsX(), sum.AsX())
	build.VHADDPD(sum.AsX(), sum.AsX(), sum.AsX())
	build.VMOVSD(sum.AsX(), address)
}

// These update v, which must be in registers.
func (v vec) addProduct(x, y vec) vec { return v.assign(build.VFMADD231PD, x, y) }
func (v vec) subProduct(x, y vec) vec { return v.assign(build.VFNMADD231PD, x, y) }
func (v vec) scale(x vec)             { v.assign(build.VMULPD, v, x) }
func (v vec) raiseTo(x vec)           { v.assign(build.VMAXPD, v, x) }
func (v vec) lowerTo(x vec)           { v.assign(build.VMINPD, v, x) }

// broadcast returns a read-only vec with the number at address in every lane.
func broadcast(address operand.Mem) vec {
	r := target.register()
	build.VBROADCASTSD(address, r)
	return vec{r, r}
}

var constants = map[uint64]operand.Mem{}

func bits(pattern uint64) vec {
	if _, ok := constants[pattern]; !ok {
		constants[pattern] = build.ConstData(fmt.Sprintf("bits%016x", pattern), operand.U64(pattern))
	}
	return broadcast(constants[pattern])
}

func constant(x float64) vec { return bits(math.Float64bits(x)) }

func zero() vec { return constant(0).copied() }
