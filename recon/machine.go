package recon

import (
	"cmp"

	"github.com/unwedge/unwedge/recon/internal/machine"
)

// AvailableThreads is how many cores this process may use. A program's main passes it to [runtime.GOMAXPROCS].
func AvailableThreads() int { return machine.Threads() }

// CollectorLimit is what a program's main passes to [debug.SetMemoryLimit], for a cap in bytes or 0.
// A job counts only the memory that it holds, and left to itself the collector lets the heap double.
func CollectorLimit(memory int64) int64 {
	const unseen = 20 << 20 // the code
	return max(0, memoryLimit(Settings{Memory: memory})-unseen) / 100 * 95
}

// plannedLimit takes a cap at its word, since an estimate may be for another machine.
func plannedLimit(s Settings) int64 { return cmp.Or(s.Memory, memoryLimit(s)) }

// memoryLimit is the most that a job may hold here. A cap may go past the machine's memory, for
// those who would rather swap, but not past what the process would be ended for.
func memoryLimit(s Settings) int64 {
	return min(cmp.Or(s.Memory, machine.Memory()), machine.Allowance())
}
