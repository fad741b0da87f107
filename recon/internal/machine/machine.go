// Package machine finds how much memory and how many cores this process may use, and asks the system for huge pages.
package machine

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"strconv"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Unlimited stands for a limit that isn't set, or can't be known.
const Unlimited int64 = math.MaxInt64

// Memory returns the machine's physical memory, in bytes.
var Memory = sync.OnceValue(func() int64 {
	memory, err := mem.VirtualMemory()
	if err != nil {
		return Unlimited
	}
	return int64(memory.Total)
})

// Allowance returns the memory, in bytes, past which the process would be killed: the least of its limits by cgroups, Slurm and ulimit.
func Allowance() int64 { return min(systemAllowance(), slurmMemory()) }

var systemAllowance = sync.OnceValue(func() int64 {
	limit, err := memlimit.FromCgroup()
	if err != nil {
		return addressSpace()
	}
	return min(int64(min(limit, uint64(Unlimited))), addressSpace())
})

func slurmMemory() int64 {
	mebibytes := cmp.Or(slurmNumber("SLURM_MEM_PER_NODE"),
		slurmNumber("SLURM_MEM_PER_CPU")*cmp.Or(slurmNumber("SLURM_CPUS_PER_TASK"), slurmNumber("SLURM_CPUS_ON_NODE"), 1))
	if mebibytes == 0 || mebibytes > Unlimited>>20 {
		return Unlimited
	}
	return mebibytes << 20
}

// Threads returns how many cores the process may use. It asks Slurm too, which doesn't always bind a job to the cores that it was given.
func Threads() int {
	cores := runtime.GOMAXPROCS(0)
	return min(cores, cmp.Or(int(slurmNumber("SLURM_CPUS_PER_TASK")), cores))
}

// slurmNumber returns the number in an environment variable, or 0 if it holds none.
func slurmNumber(name string) int64 {
	number, err := strconv.ParseInt(os.Getenv(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(number, 0)
}
