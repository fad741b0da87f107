package recon

import (
	"context"
	"fmt"

	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/sirt"
)

// runSIRT returns a result with the WBP beside it.
func (t *task) runSIRT(ctx context.Context) (*Result, error) {
	result, err := t.runWBP(ctx, t.stage(StageBackProject, 0, 0.02))
	if err != nil {
		return nil, err
	}
	// Finding the count costs about as much as two bands of the volume.
	chosen := 0.02 + 0.98*128/float64(128+t.views.NY)
	progress := t.stage(StagePrepare, 0.02, chosen)
	g := t.geometry
	if g.Rays, err = t.chooseRays(ctx); err != nil {
		return nil, err
	}
	views, mean, err := leastsquares.Centre(ctx, t.pool, g, t.views)
	if err != nil {
		return nil, err
	}
	iterations, err := sirt.ChooseIterations(ctx, t.pool, g, views, progress)
	if err != nil {
		return nil, err
	}
	volume, err := sirt.Reconstruct(ctx, t.pool, g, views, iterations, t.stage(StageIterate, chosen, 1))
	if err != nil {
		return nil, err
	}
	for i := range volume.Data {
		volume.Data[i] += float32(mean)
	}
	if err := t.scoreResult(ctx, volume); err != nil {
		return nil, err
	}
	result.Label = t.label(fmt.Sprintf("SIRT, %d iterations", iterations))
	result.Volume, err = t.finish(ctx, volume)
	return result, err
}
