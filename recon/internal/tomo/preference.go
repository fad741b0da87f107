package tomo

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// Preference is how far, from 0 to 1, the views clearly prefer each half's start to move toward its
// alternative. Each is fitted to its own half and judged by the other. It uses up the alternatives.
func (c *CrossValidation) Preference(ctx context.Context, starts, alternatives [2]*mrcio.Volume, prior Prior, steps int) (float64, error) {
	const standardErrors = 3
	var misses [2][2]*mrcio.Volume // of each half's start and alternative
	err := sideBySide(ctx, c.operators[0].pool, len(starts), nil, func(slot int) problemSolver {
		return func(half int) (err error) {
			own, other := c.operators[half].forSlot(slot), c.operators[1-half].forSlot(slot)
			for i, volume := range []*mrcio.Volume{imageops.Copy(starts[half]), alternatives[half]} {
				if err := own.Fit(ctx, volume, c.views[half], prior, steps, nil); err != nil {
					return err
				}
				misses[half][i], err = other.residual(ctx, volume, c.views[1-half])
				if err != nil {
					return err
				}
			}
			return nil
		}
	})
	if err != nil {
		return 0, err
	}
	var gained, moved, missed, count float64
	for _, misses := range misses {
		// The fit is linear, so the miss changes in proportion along the way.
		miss, change := misses[0].Data, misses[1].Data
		imageops.AddScaled(change, -1, miss)
		gained, moved = gained-imageops.Dot(miss, change), moved+imageops.Energy(change)
		missed, count = missed+imageops.Energy(miss), count+float64(len(miss))
	}
	if moved == 0 {
		return 0, nil
	}
	return min(max(gained/moved-standardErrors*math.Sqrt(missed/count/moved), 0), 1), nil
}
