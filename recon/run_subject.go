package recon

import (
	"context"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/fit"
	"github.com/unwedge/unwedge/recon/internal/gold"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// subject is a task's data as the network takes them.
type subject struct {
	*task
	source *ddw.Source
	mean   float64             // what was taken from the volume, before the source's scale
	parts  [3]projection.Views // of a series, in the network's units
	beads  *gold.Beads         // taken out of the parts
}

func newSubject(ctx context.Context, t *task) (*subject, error) {
	mask, err := t.workingMask()
	if err != nil {
		return nil, err
	}
	s := &subject{task: t}
	if t.job.Series == nil {
		halves := t.tomogramHalves()
		halves = [2]*mrcio.Volume{t.inRegion(halves[0]), t.inRegion(halves[1])}
		s.source, s.mean, err = ddw.FromTomograms(ctx, t.pool, halves, t.measured, t.plan.Published)
	} else if err = s.splitViews(ctx); err == nil {
		s.source, err = ddw.FromViews(ctx, t.pool, s.parts, t.measured, t.plan.Published)
	}
	if err != nil {
		return nil, err
	}
	s.source.Mask = mask
	return s, nil
}

// splitViews centres the views and deals them to the halves, unless movie frames already are.
func (s *subject) splitViews(ctx context.Context) (err error) {
	all := projection.Views{Geometry: s.geometry}
	if s.fitsToViews() {
		if all.Stack, _, err = fit.Centre(ctx, s.pool, all.Geometry, s.views); err != nil {
			return err
		}
		if s.beads, err = gold.Find(ctx, s.pool, all, s.measured); err != nil {
			return err
		}
		s.record.BeadVoxels = s.beads.Voxels()
	}
	// Beads would mislead the survey too.
	views := s.beads.Erased(s.views)
	if _, err = s.surveyViews(ctx, views); err != nil {
		return err
	}
	if all.Geometry.Rays, err = s.chooseRays(ctx); err != nil {
		return err
	}
	if all.Stack, s.mean, err = fit.Centre(ctx, s.pool, all.Geometry, views); err != nil {
		return err
	}
	s.parts[ddw.All] = all
	for half, indices := range all.Geometry.Halves() {
		if frames := s.job.Series.FrameHalves[half]; frames != nil {
			s.parts[half] = all
			if s.parts[half].Stack, _, err = fit.Centre(ctx, s.pool, all.Geometry, s.beads.Erased(s.scaled(s.selectViews(frames)))); err != nil {
				return err
			}
		} else {
			s.parts[half] = projection.Views{Geometry: all.Geometry.Select(indices), Stack: projection.SelectViews(all.Stack, indices)}
		}
	}
	return nil
}

// fitsToViews tells whether the network's estimate gets a final fit.
func (t *task) fitsToViews() bool { return t.job.Series != nil && !t.plan.Published }

// estimateHalves runs the network on each half of a box.
func (s *subject) estimateHalves(ctx context.Context, network *ddw.Network, box grid.Box, flips int, progress func(float64)) (halves [2]*mrcio.Volume, err error) {
	for half := range halves {
		effort := ddw.Effort{Flips: flips, Progress: partOf(progress, float64(half)/2, float64(half+1)/2)}
		if halves[half], err = network.Estimate(ctx, s.source.Observe(ddw.Part(half), box), effort); err != nil {
			break
		}
	}
	return halves, err
}

// sampleHalves cross-validates the fit to the views, on the source's sample.
func (s *subject) sampleHalves() *fit.Halves {
	halves := &fit.Halves{}
	for half := range halves.Views {
		views := s.parts[half].Of(ddw.Sample(s.source.Box))
		if views.Geometry.NX < s.geometry.NX {
			views.Geometry.Rays = projection.Slab
		}
		halves.Views[half], halves.Fitters[half] = views.Stack, fit.New(s.pool, views.Geometry)
	}
	return halves
}

func (s *subject) fitToViews(ctx context.Context, volume *mrcio.Volume, prior fit.Prior, steps int, progress func(float64)) error {
	all := s.parts[ddw.All]
	return fit.New(s.pool, all.Geometry).Fit(ctx, volume, all.Stack, prior, steps, progress)
}

// restore gives the estimate of a box the views' scale, mean and beads again.
func (s *subject) restore(volume *mrcio.Volume, box grid.Box) *mrcio.Volume {
	grid.Rescale(volume, s.source.Scale, s.mean)
	s.beads.Restore(volume, box)
	return volume
}
