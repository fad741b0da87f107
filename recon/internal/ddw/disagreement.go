package ddw

import (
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
	// With so few estimates, many voxels agree by chance. Smoothing evens that out.
	imageops.Smooth(n.pool, variance, 2)
	return variance, nil
}
