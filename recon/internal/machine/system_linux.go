package machine

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// addressSpace returns the bytes that ulimit -v and ulimit -d leave room for. That is less than the limits: Go reserves a gigabyte of
// addresses that it never fills, takes more in steps of 64 MiB, and can't put a large array into a smaller hole.
func addressSpace() int64 {
	const step = 64 << 20
	var all, resident, data, other int64 // pages
	statm, _ := os.ReadFile("/proc/self/statm")
	_, _ = fmt.Sscan(string(statm), &all, &resident, &other, &other, &other, &data) // With no /proc, nothing counts as reserved.
	room := Unlimited
	for resource, used := range map[int]int64{unix.RLIMIT_AS: all, unix.RLIMIT_DATA: data} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) == nil && limit.Cur < uint64(Unlimited) {
			reserved := max(0, used-resident) * int64(os.Getpagesize())
			room = min(room, max(1, (int64(limit.Cur)-reserved-step)/5*4))
		}
	}
	return room
}

func adviseHuge(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // This is only advice, and not every kernel supports it.
}
