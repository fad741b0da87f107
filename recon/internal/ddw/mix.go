package ddw

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/blend"
	"github.com/unwedge/unwedge/recon/internal/cost"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/projection"
	"github.com/unwedge/unwedge/recon/internal/scales"
)

// predicted is the Hamming-filtered WBP that an observation would show of a volume, given the one that it does show.
func predicted(ctx context.Context, o Observation, shown, volume *mrcio.Volume) (*mrcio.Volume, error) {
	image, err := o.residual(ctx, volume)
	if err != nil {
		return nil, err
	}
	grid.Rescale(image, -1, 0)
	grid.AddScaled(image.Data, 1, shown.Data)
	return image, nil
}

// Weigh finds how well each half's estimate of the sample, and each filter of its WBP, predicts the other half.
func (s *Source) Weigh(ctx context.Context, estimates [2]*mrcio.Volume) (*blend.Evidence, error) {
	evidence := new(blend.Evidence)
	for half, estimate := range estimates {
		p := blend.Prediction{Views: s.HasViews()}
		p.Parts[blend.Network], p.Parts[blend.Local] = estimate, s.Sample.NewVolume()
		err := s.Mix(ctx, blend.Weights{Local: scales.Uniform(1)}, p.Parts[blend.Local], Part(half), s.Sample, cost.Unreported)
		if err != nil {
			return nil, err
		}
		p.Parts[blend.Linear], err = s.Observe(Part(half), s.Sample).residual(ctx, nil)
		if err != nil {
			return nil, err
		}
		data, predict, err := s.judge(ctx, Part(1-half))
		if err != nil {
			return nil, err
		}
		for i, part := range p.Parts {
			p.Parts[i], err = predict(part)
			if err != nil {
				return nil, err
			}
		}
		p.Miss = data
		grid.AddScaled(p.Miss.Data, -1, p.Parts[blend.Network].Data)
		if err := evidence.Add(ctx, s.pool, p, s.CheckedLines()); err != nil {
			return nil, err
		}
	}
	return evidence, nil
}

// judge returns a half's data for the sample, and the function that predicts them from a volume.
// They are its views if there are any, since a WBP would favour whatever shares its artefacts.
func (s *Source) judge(ctx context.Context, half Part) (data *mrcio.Volume, predict func(*mrcio.Volume) (*mrcio.Volume, error), err error) {
	if !s.HasViews() {
		observation := s.Observe(half, s.Sample)
		data, err = observation.residual(ctx, nil)
		return data, func(v *mrcio.Volume) (*mrcio.Volume, error) { return predicted(ctx, observation, data, v) }, err
	}
	views := s.SampleViews(half)
	projector := projection.New(s.pool, views.Geometry)
	data = grid.Copy(views.Stack)
	views.Geometry.KeepUsed(data)
	return data, func(v *mrcio.Volume) (*mrcio.Volume, error) { return projector.Project(ctx, v) }, nil
}

// SampleViews are a part's views of the sample. A sample narrower than the volume is a slab.
func (s *Source) SampleViews(part Part) projection.Views {
	views := s.parts[part].Of(s.Sample)
	if views.Geometry.NX < s.Box.Size[2] {
		views.Geometry.Rays = projection.Slab
	}
	return views
}

// SampleHalves cross-validates a correction of the sample by least squares.
func (s *Source) SampleHalves() *leastsquares.Halves {
	halves := &leastsquares.Halves{}
	for half := range halves.Views {
		views := s.SampleViews(Part(half))
		halves.Views[half], halves.Correctors[half] = views.Stack, leastsquares.New(s.pool, views.Geometry)
	}
	return halves
}

// Mix replaces the estimate of a box, from a part of the data, by its blend with that part's WBP.
func (s *Source) Mix(ctx context.Context, weights blend.Weights, estimate *mrcio.Volume, part Part, box grid.Box, progress func(float64)) error {
	if weights == blend.Unchanged() {
		return nil
	}
	data, err := s.Observe(part, box).plain(ctx)
	if err != nil {
		return err
	}
	return weights.Apply(ctx, s.pool, estimate, data, grid.Crop(data, s.Sample.From(box)), s.Measured, progress)
}
