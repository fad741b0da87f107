package reconcile

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// BestStrength gives the volume that best predicts unseen views. Below it the result moves towards the
// measured data, which it reaches at 0. Above it less of them is let back in, and at 1 none.
const BestStrength = 0.5

// strength is how much of the noise is removed where the data were measured, from 0 to 1.
type strength float64

// linearShare is how much of the linear filter, and of the fit to the views, the result takes.
func (s strength) linearShare() float64 { return min(1, (1-float64(s))/(1-BestStrength)) }

// unfilter moves a box's volume towards the part of the data that it was made from, if the strength is low.
func (s strength) unfilter(ctx context.Context, source *ddw.Source, part ddw.Part, box grid.Box, volume *mrcio.Volume) error {
	if s >= BestStrength {
		return nil
	}
	filled, err := source.Filled(ctx, part, box, volume)
	if err != nil {
		return err
	}
	kept := float64(s) / BestStrength
	grid.Rescale(volume, kept, 0)
	grid.AddScaled(volume.Data, float32(1-kept), filled.Data)
	return nil
}

// score takes a half's corrected volume of the sample through the last step, in place, and adds how well it then predicts the other half.
func (s strength) score(ctx context.Context, source *ddw.Source, scores *blend.Evidence, half ddw.Part, volume *mrcio.Volume) error {
	if err := s.unfilter(ctx, source, half, source.Sample, volume); err != nil {
		return err
	}
	return source.Score(ctx, scores, half, volume)
}
