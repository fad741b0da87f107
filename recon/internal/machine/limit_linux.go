package machine

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// addressSpace is the memory that ulimit -v and -d leave room for. Go reserves a gigabyte of addresses
// that it never fills, takes more in steps of 64 MiB, and can't use a hole for anything larger.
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
