package recon

import (
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/engine"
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

var machineMemory = sync.OnceValue(readMachineMemory)

// readMachineMemory gives the least of the limits that Linux and Slurm show. Elsewhere there is none.
func readMachineMemory() int64 {
	limit := int64(math.MaxInt64)
	if mebibytes, err := strconv.ParseInt(os.Getenv("SLURM_MEM_PER_NODE"), 10, 32); err == nil && mebibytes > 0 {
		limit = mebibytes << 20
	}
	for _, source := range []struct {
		path, pattern string
		unit          int64
	}{
		{"/proc/meminfo", `MemTotal:\s*(\d+) kB`, 1 << 10},
		{"/sys/fs/cgroup/memory.max", `^(\d+)`, 1},
		{"/sys/fs/cgroup/memory/memory.limit_in_bytes", `^(\d+)`, 1},
	} {
		text, _ := os.ReadFile(source.path) // a missing file sets no limit
		if match := regexp.MustCompile(source.pattern).FindSubmatch(text); match != nil {
			if value, err := strconv.ParseInt(string(match[1]), 10, 64); err == nil {
				limit = min(limit, value*source.unit)
			}
		}
	}
	return limit
}
