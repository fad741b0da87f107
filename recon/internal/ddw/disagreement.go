package ddw

import (
	"cmp"
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// disagreementParts returns the parts of the data whose estimates make the disagreement map, or none if the map isn't wanted.
// The splits differ in their noise. Without the steepest views the network must infer more, which shows where it guesses in the wedge.
func (s *Source) disagreementParts(wanted bool) (parts []Part) {
	if !wanted {
		return nil
	}
	for _, split := range s.Splits()[:2] {
		parts = append(parts, split.Seen)
	}
	if s.HasViews() {
		parts = append(parts, lowTilts)
	}
	return parts
}

// variance returns the mean squared difference between a volume and the estimates from parts of the data.
func (n *Network) variance(ctx context.Context, source *Source, parts []Part, volume *mrcio.Volume,
	progress parallel.Progress) (*mrcio.Volume, error) {
	variance := source.Box.NewVolume()
	for i, part := range parts {
		// Each part is estimated in a mirror image of its own. Structure that the data don't fix then differs too.
		levels := n.Levels(source.Box)
		for level := range levels {
			levels[level].mirror = flips[(1+i)%len(flips)]
		}
		err := n.eachBand(ctx, source, part, levels, progress.Step(i, len(parts)),
			func(kept, held imageops.Box, estimate *mrcio.Volume) error {
				imageops.EachLine(kept, source.Box, held, func(to, from, length int) {
					for x, value := range estimate.Data[from : from+length] {
						difference := value - volume.Data[to+x]
						variance.Data[to+x] += difference * difference / float32(len(parts))
					}
				})
				return nil
			})
		if err != nil {
			return nil, err
		}
	}
	moderate(n.pool, variance, volume)
	return variance, nil
}

// moderate steadies a variance that rests on few estimates, in which many voxels agree by chance. Each voxel gets a mix of
// the variance about it, and of the mean variance of all voxels of its density in the volume.
func moderate(pool *parallel.Pool, variance, volume *mrcio.Volume) {
	const bins, binsPerDeviation, localShare = 256, 8, 0.25
	stats := volume.Stats()
	scale := binsPerDeviation / cmp.Or(stats.Deviation, 1)
	binOf := func(voxel int) int {
		return int(min(max((float64(volume.Data[voxel])-stats.Mean)*scale+bins/2, 0), bins-1))
	}
	var sums, counts [bins]float64
	for i, value := range variance.Data {
		bin := binOf(i)
		sums[bin] += float64(value)
		counts[bin]++
	}
	imageops.Smooth(pool, variance, 2)
	for i, local := range variance.Data {
		bin := binOf(i)
		variance.Data[i] = localShare*local + (1-localShare)*float32(sums[bin]/counts[bin])
	}
}
