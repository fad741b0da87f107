package ddw

import (
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/unet"
)

// Level says how a volume is refined at one binning. A list of levels starts
// with the full resolution, and each later one has half of the resolution before it.
type Level struct {
	Passes int
	Flips  int  // how many mirror images each pass averages: 1, 2, 4 or 8
	Packed bool // the cheap network makes the passes
	// Borrowed says that the embedded network for coarse levels makes the passes, and isn't trained.
	Borrowed bool
	// mirror is a flip that is made before each of the others.
	mirror flip
}

const (
	// smallPlane is the most voxels in an XZ plane of a volume that the main network refines at its full resolution.
	smallPlane = 96 * 96
	// leastCoarseSide is the least thickness or width of the coarsest level. The network then sees most of the way through it.
	leastCoarseSide = 24
	// A coarse level of more than costlyVoxels makes one pass at the presets instant and quick, and two at standard.
	costlyVoxels = 16 << 20
	// The coarsest level starts from nothing, and so makes more passes than the other coarse levels.
	coarsestPasses, coarsePasses = 4, 3
)

// isSmall reports whether a volume's XZ planes are small enough to be refined and trained on whole, at the full resolution.
func isSmall(whole imageops.Box) bool { return whole.Size[0]*whole.Size[2] <= smallPlane }

// Levels returns the levels by which a network of this design refines a volume, with no flips.
// A run from scratch is too short to teach one network several resolutions.
func (d Design) Levels(whole imageops.Box) []Level {
	switch {
	case isSmall(whole):
		return []Level{{Passes: d.Passes, Flips: 1}}
	case d.Pretrained == "":
		return []Level{{Passes: 1, Flips: 1}}
	}
	levels := []Level{{Passes: 1, Flips: 1, Packed: d.Packed}}
	for box := whole.Halved(); len(levels) == 1 || min(box.Size[0], box.Size[2]) >= leastCoarseSide; box = box.Halved() {
		passes := coarsePasses
		if box.Voxels() > costlyVoxels {
			passes = min(max((d.Passes-1)/2, 1), passes)
		}
		levels = append(levels, d.coarseLevel(passes))
	}
	levels[len(levels)-1].Passes = coarsestPasses
	return levels
}

// coarseLevel returns a coarse level. A network that was pretrained for small volumes knows no such level, and so borrows another.
func (d Design) coarseLevel(passes int) Level {
	return Level{Passes: passes, Flips: 1, Borrowed: !d.Packed}
}

// flops returns the floating-point operations of one pass of a level, for each voxel and flip.
func (d Design) flops(level Level) float64 {
	if level.Packed {
		return unet.Packed.FlopsPerVoxel()
	}
	return d.FlopsPerVoxel()
}

// withFlips gives each level as many flips as fit in a budget of floating-point operations, which holds for each level alone.
func (d Design) withFlips(levels []Level, whole imageops.Box, flops float64) []Level {
	for i := range levels {
		l := &levels[i]
		for l.Flips < len(flips) && float64(2*l.Flips*l.Passes*whole.Voxels())*d.flops(*l) <= flops {
			l.Flips *= 2
		}
		whole = whole.Halved()
	}
	return levels
}

// fewerFlips returns the levels with at most so many flips.
func fewerFlips(levels []Level, most int) []Level {
	levels = slices.Clone(levels)
	for i := range levels {
		levels[i].Flips = min(levels[i].Flips, most)
	}
	return levels
}

// levelsFlops returns the floating-point operations of all passes of some levels, for each voxel of the first level.
func (d Design) levelsFlops(levels []Level) float64 {
	if len(levels) == 0 {
		return 0
	}
	return float64(levels[0].Passes*levels[0].Flips)*d.flops(levels[0]) + d.levelsFlops(levels[1:])/8
}

// coarseShare returns the share of the work that is done before the first level's passes.
func (d Design) coarseShare(levels []Level) float64 {
	return d.levelsFlops(levels[1:]) / 8 / d.levelsFlops(levels)
}
