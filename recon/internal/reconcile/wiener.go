package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Wiener is the best linear reconstruction for the views' own signal and noise, apart from its mean.
func Wiener(ctx context.Context, pool *parallel.Pool, views tomo.Views) (volume *mrcio.Volume, err error) {
	box := imageops.Box{Size: [3]int{views.Geometry.NZ, views.Stack.NY, views.Geometry.NX}}
	var model *clean.Background
	margin := 0
	if views.Geometry.Rays != tomo.Slab {
		views.Stack, _, err = tomo.Centre(ctx, pool, views.Geometry, views.Stack)
	} else {
		model, err = clean.FindBackground(ctx, pool, views, nil)
		if err == nil {
			views.Stack, margin = model.Detail(views.Stack), model.Margin
		}
	}
	if err != nil {
		return nil, err
	}
	f, err := NewBoxFit(ctx, pool, views.Halves(), margin)
	if err != nil {
		return nil, err
	}
	volume, err = f.Reconstruct(ctx, pool, views, model.Mask)
	if err == nil {
		model.AddDensity(volume, box)
	}
	return volume, err
}
