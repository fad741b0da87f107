// Package simd holds the float32 inner loops. Each has assembly for AVX2 and for
// NEON, chosen at run time, and a plain Go twin that defines what it does. The
// network's product and transforms have AVX-512 too.
//
// The assembly is written by the programs under gen; run go generate after a change.
package simd

// Kernels returns the name of the instruction set in use: avx512, avx2, neon or go.
func Kernels() string {
	switch {
	case useWide:
		return "avx512"
	case useVector:
		return vectorName
	}
	return "go"
}
