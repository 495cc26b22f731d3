package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Plain loads and stores are faster here than the gather and scatter instructions.

func gather() {
	transpose("gather", func(lanes, low, high operand.Mem) {
		pair := build.XMM()
		build.VMOVSD(low, pair)
		build.VMOVHPD(high, pair, pair)
		build.VMOVUPD(pair, lanes)
	})
}

func scatter() {
	transpose("scatter", func(lanes, low, high operand.Mem) {
		pair := build.XMM()
		build.VMOVUPD(lanes, pair)
		build.VMOVSD(pair, low)
		build.VMOVHPD(pair, high)
	})
}

// transpose emits a kernel that calls move for each entry of each pair of lanes, with
// its address and those of the same entry in the lanes' two points. d is a point's size.
func transpose(name string, move func(lanes, low, high operand.Mem)) {
	function(name, "lanes, points []float64, index []int", func(end reg.Register) {
		const lanesAtOnce = 8 // a cache line
		for first := 0; first < target.width(); first += lanesAtOnce {
			size, indexes, points := build.Load(build.Param("d"), build.GP64()), param("index"), param("points")
			var starts [lanesAtOnce]reg.Register
			for i := range starts {
				starts[i] = build.GP64()
				build.MOVQ(operand.Mem{Base: indexes.base, Disp: 8 * (first + i)}, starts[i])
				build.IMULQ(size, starts[i])
				build.LEAQ(operand.Mem{Base: points.base, Index: starts[i], Scale: 8}, starts[i])
			}
			lanes, e, ahead := param("lanes"), index(nil, 0), build.GP64()
			// A pass over the data takes the points in order: fetch those of its next block.
			build.LEAQ(operand.Mem{Base: starts[0], Index: end, Scale: 1}, ahead)
			upTo(end, func(k reg.Register) {
				build.PREFETCHT1(operand.Mem{Base: ahead})
				build.ADDQ(operand.U32(8*lanesAtOnce), ahead)
				for i := 0; i < lanesAtOnce; i += 2 {
					move(operand.Mem{Base: lanes.base, Index: k, Scale: 1, Disp: 8 * (first + i)},
						operand.Mem{Base: starts[i], Index: e, Scale: 8},
						operand.Mem{Base: starts[i+1], Index: e, Scale: 8})
				}
				build.INCQ(e)
			})
		}
	})
}
