package machine

import "golang.org/x/sys/unix"

func adviseHuge(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // only advice, which a kernel may lack
}
