package recon

import (
	"fmt"

	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// minTileVoxels leaves a tile more than its halo.
const minTileVoxels = 1 << 19

// fitInMemory makes the tiles as small as the limit needs, and gives the peak. If that isn't enough, its error
// names a binning that passes this same test. Opening, if it is still to come, takes so many bytes at a further binning.
func fitInMemory(tasks []*task, reconstructs bool, limit int64, opening func(binning int) int64) (memory int64, tileVoxels int, err error) {
	first := tasks[0]
	memory, tileVoxels = leastMemory(tasks, reconstructs, limit)
	if memory <= limit {
		return memory, tileVoxels, nil
	}
	remedy := "allow more memory, or give a smaller region or thickness, fewer threads, or a smaller network, patch or batch"
	// A region is in binned voxels, and might no longer lie in the field.
	for binning := 2; binning <= maxBin && first.job.Settings.Region == (Region{}); binning++ {
		// The user may scale a thickness that was given, or leave it. The thinner volume can need more passes.
		if fitsBinned(tasks, reconstructs, limit, binning, 1) && fitsBinned(tasks, reconstructs, limit, binning, binning) && (opening == nil || opening(binning) <= limit) {
			remedy = fmt.Sprintf("bin it by a further %d, or give a region", binning)
			if first.binning() > 1 {
				remedy = fmt.Sprintf("bin it by a further %d, which is %d in all, or give a region", binning, binning*first.binning())
			}
			break
		}
	}
	return memory, tileVoxels, first.named(fmt.Errorf("the job needs about %s of memory, and the limit is %s; %s", gibibytes(memory), gibibytes(limit), remedy))
}

func fitsBinned(tasks []*task, reconstructs bool, limit int64, binning, thinning int) bool {
	var binned []*task
	for _, t := range tasks {
		outline, err := binnedTask(t, binning, thinning)
		if err != nil {
			return false
		}
		binned = append(binned, outline)
	}
	need, _ := leastMemory(binned, reconstructs, limit)
	return need <= limit
}

func leastMemory(tasks []*task, reconstructs bool, limit int64) (memory int64, tileVoxels int) {
	tileVoxels = max(minTileVoxels, ddw.DefaultTileVoxels*unet.Default.Channels/tasks[0].plan.Channels)
	for memoryNeed(tasks, reconstructs, tileVoxels) > limit && tileVoxels > minTileVoxels {
		tileVoxels /= 2
	}
	return memoryNeed(tasks, reconstructs, tileVoxels), tileVoxels
}

func gibibytes(bytes int64) string { return fmt.Sprintf("%.2f GiB", float64(bytes)/(1<<30)) }
