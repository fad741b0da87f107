package engine

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// preferHugePages spares a convolution, which reads dozens of distant rows at once,
// most of its address translations. The memory must start on a page.
func preferHugePages(memory []float32) {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&memory[0])), 4*len(memory))
	_ = unix.Madvise(bytes, unix.MADV_HUGEPAGE) // only advice, which a kernel may lack
}
