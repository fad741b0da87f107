package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// Score adds to some evidence how well a volume of the sample, made from one half, predicts the other half.
// The volume stands in the network's place, and the other parts of the blend are empty.
func (s *Source) Score(ctx context.Context, evidence *blend.Evidence, half Part, volume *mrcio.Volume) error {
	data, predict, err := s.judge(ctx, 1-half)
	if err != nil {
		return err
	}
	prediction, err := predict(volume)
	if err != nil {
		return err
	}
	grid.AddScaled(data.Data, -1, prediction.Data)
	p := blend.Prediction{Views: s.HasViews(), Miss: data}
	p.Parts[blend.Network] = prediction
	p.Parts[blend.Local], p.Parts[blend.Linear] = grid.BoxOf(data).NewVolume(), grid.BoxOf(data).NewVolume()
	return evidence.Add(ctx, s.pool, p, s.CheckedLines())
}

// Filled returns a box of a part of the data where those were measured, and an estimate of that box in the wedge.
func (s *Source) Filled(ctx context.Context, part Part, box grid.Box, estimate *mrcio.Volume) (*mrcio.Volume, error) {
	return s.Observe(part, box).filled(ctx, estimate)
}
