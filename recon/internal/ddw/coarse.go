package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

const (
	coarsePasses = 4
	// refillShare leaves the fine estimate a say: small, crowded particles merge at the coarse scale.
	refillShare = 0.75
	// leastHalvedSide leaves the coarse volume as thick as what the network sees about a voxel.
	leastHalvedSide = 64
)

// refills tells whether a network that makes one pass has its wedge filled further at coarser scales.
func (d Design) refills(whole grid.Box) bool {
	return d.Pretrained != "" && d.Passes == 1 && min(whole.Size[0], whole.Size[2]) >= leastHalvedSide
}

// refill makes more passes over an estimate at half of its resolution, where each costs an eighth and the
// network sees twice as far, and keeps what they change in the wedge. Most of the wedge's energy is that coarse.
// They are the pretrained network's, since one that was trained further for a single pass has forgotten the others.
func (n *Network) refill(ctx context.Context, observation Observation, w wedge, estimate *mrcio.Volume, flips int, progress cost.Progress) error {
	image, err := observation.plain(ctx)
	if err != nil {
		return err
	}
	image = grid.Halved(n.pool, image)
	grid.ReleaseLarge(estimate)
	box := grid.BoxOf(image)
	coarse := newMasks(n.pool, w, box).observe(func() *mrcio.Volume { return grid.Copy(image) })
	shown, err := coarse.residual(ctx, nil)
	if err != nil {
		return err
	}
	scale, start := robustDeviation(shown.Data), grid.Halved(n.pool, estimate)
	grid.Rescale(image, 1/scale, 0)
	grid.Rescale(start, 1/scale, 0)

	pretrained, filled := *n, grid.Copy(start)
	pretrained.Weights = n.Pretrained.weights()
	if n.refills(box) {
		if err := n.refill(ctx, coarse, w, filled, flips, cost.Unreported); err != nil {
			return err
		}
	}
	pretrained.Passes = coarsePasses
	filled, err = pretrained.Estimate(ctx, coarse, Effort{Flips: flips, Progress: progress, start: filled})
	if err != nil {
		return err
	}
	grid.AddScaled(filled.Data, -1, start.Data)
	coarse.measured.Apply(n.pool, start, filled)
	grid.AddScaled(filled.Data, -1, start.Data)
	grid.AddScaled(estimate.Data, float32(scale*refillShare), grid.Doubled(n.pool, filled, grid.BoxOf(estimate).Size).Data)
	return nil
}
