//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var avx512 = &Set{
	Name: "avx512", Width: 16,
	gather: gatherAVX512, scatter: scatterAVX512, weigh: weighAVX512, accumulate: accumulateAVX512,
	solve: solveAVX512, multiply: multiplyAVX512, cholesky: choleskyAVX512,
	gram: gramAVX512, tridiagonalize: tridiagonalizeAVX512, enclose: encloseAVX512,
	logTridiagonal: logTridiagonalAVX512, rotateBack: rotateBackAVX512, orthogonalize: orthogonalizeAVX512,
	squaredNorm: squaredNormAVX512, polynomial: polynomialAVX512, factorLQ: factorLQAVX512, conjugate: conjugateAVX512,
	addTile: addTileAVX512, reflectRows: reflectRowsAVX512, addDecays: addDecaysAVX512,
}

var avx2 = &Set{
	Name: "avx2", Width: 8,
	gather: gatherAVX2, scatter: scatterAVX2, weigh: weighAVX2, accumulate: accumulateAVX2,
	solve: solveAVX2, multiply: multiplyAVX2, cholesky: choleskyAVX2,
	gram: gramAVX2, tridiagonalize: tridiagonalizeAVX2, enclose: encloseAVX2,
	logTridiagonal: logTridiagonalAVX2, rotateBack: rotateBackAVX2, orthogonalize: orthogonalizeAVX2,
	squaredNorm: squaredNormAVX2, polynomial: polynomialAVX2, factorLQ: factorLQAVX2, conjugate: conjugateAVX2,
	addTile: addTileAVX2, reflectRows: reflectRowsAVX2, addDecays: addDecaysAVX2,
}

// vectorSets follows GODEBUG, so cpu.avx512f=off and cpu.avx2=off switch sets off.
func vectorSets() []*Set {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return nil
	case !cpu.X86.HasAVX512F || !cpu.X86.HasAVX512DQ:
		return []*Set{avx2}
	default:
		return []*Set{avx512, avx2}
	}
}
