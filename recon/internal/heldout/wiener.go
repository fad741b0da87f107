package heldout

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/consistency"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// Wiener is the best linear reconstruction for the views' own signal and noise, apart from its mean.
func Wiener(ctx context.Context, pool *parallel.Pool, views projection.Views) (volume *mrcio.Volume, err error) {
	box := grid.Box{Size: [3]int{views.Geometry.NZ, views.Stack.NY, views.Geometry.NX}}
	var model *background.Model
	margin := 0
	if views.Geometry.Rays != projection.Slab {
		views.Stack, _, err = leastsquares.Centre(ctx, pool, views.Geometry, views.Stack)
	} else {
		model, err = background.Find(ctx, pool, views, nil)
		if err == nil {
			views.Stack, margin = model.Detail(views.Stack), model.Margin
		}
	}
	if err != nil {
		return nil, err
	}
	f, err := consistency.NewCorrection(ctx, pool, views.Halves(), margin)
	if err != nil {
		return nil, err
	}
	volume, err = f.Reconstruct(ctx, pool, views, model.Mask)
	if err == nil {
		model.AddDensity(volume, box)
	}
	return volume, err
}
