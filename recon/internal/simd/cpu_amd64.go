package simd

import "golang.org/x/sys/cpu"

const vectorName = "avx2"

// useVector says whether the assembly kernels can run on this CPU.
var useVector = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// useWide says whether AVX-512 can take over the two kernels that a network spends its time in.
var useWide = useVector && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
