package simd

import "golang.org/x/sys/cpu"

const vectorName = "avx2"

// useVector says whether the assembly kernels can run on this CPU.
var useVector = cpu.X86.HasAVX2 && cpu.X86.HasFMA
