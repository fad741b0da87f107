// Package simd holds the float32 inner loops. Each has assembly for AVX2 and for
// NEON, chosen at run time, and a plain Go twin that defines what it does.
//
// The assembly is written by the programs under gen; run go generate after a change.
package simd

// Kernels names the instruction set in use: avx2, neon or go.
func Kernels() string {
	if useVector {
		return vectorName
	}
	return "go"
}
