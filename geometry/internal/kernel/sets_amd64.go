//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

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
