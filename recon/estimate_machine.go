package recon

import (
	"cmp"
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
	"github.com/unwedge/unwedge/recon/internal/machine"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// machineSpeed is this machine's speed beside the nominal one's. More threads help less and less.
func machineSpeed(threads int) float64 { return coreSpeed() * 2 * math.Pow(float64(threads)/2, 0.85) }

// coreSpeed times the default network on one core.
var coreSpeed = sync.OnceValue(func() float64 {
	pool := parallel.New(1)
	defer pool.Close()
	backend := engine.New(pool)
	defer backend.Finalize()
	network := ddw.Network{Architecture: unet.Default, Weights: unet.Default.InitialWeights(rand.New(rand.NewPCG(0, 0)))}.Bind(backend, pool)
	volume, least := mrcio.NewVolume(32, 32, 32), math.Inf(1)
	for range 4 {
		started := time.Now()
		network.Bare(volume)
		least = min(least, time.Since(started).Seconds())
	}
	return float64(len(volume.Data)) * unet.Default.FlopsPerVoxel() / max(least, 1e-4) / forwardFlopsRate
})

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
