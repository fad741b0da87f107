package simd

import "golang.org/x/sys/cpu"

const vectorName = "avx2"

// useVector is whether this CPU can run the assembly kernels.
var useVector = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// useWide is whether this CPU has AVX-512, for the two kernels in which a network spends most of its time.
var useWide = useVector && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL

// productWide is productVector for blocks of 16 or 32 columns.
//
//go:noescape
func productWide(blocks *productBlocks)

// transformWide is transformVector for n a multiple of 16.
//
//go:noescape
func transformWide(kind Transform, dst, src *Rows, n int)
