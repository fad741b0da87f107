package recon

import (
	"context"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/background"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/gold"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/leastsquares"
	"github.com/unwedge/unwedge/recon/internal/projection"
)

// subject is a task's data as the network takes them.
type subject struct {
	*task
	source *ddw.Source
	mean   float64             // what was taken from the volume, before the source's scale
	parts  [3]projection.Views // of a series, in the network's units
	beads  *gold.Beads         // taken out of the parts
	// background is taken out of a slab's parts too, which leaves their detail. It is nil for a box.
	background *background.Model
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
		s.source, err = ddw.FromViews(ctx, t.pool, s.parts, t.measured, t.plan.Published, s.cutOff())
	}
	if err != nil {
		return nil, err
	}
	s.source.Mask = mask
	return s, s.checkSignal(ctx)
}

// ErrNoSignal says that the two halves of the data have nothing in common.
var ErrNoSignal = errors.New("the two halves of the data share no signal")

func (s *subject) checkSignal(ctx context.Context) error {
	shares, err := s.source.SharesSignal(ctx)
	if err != nil || shares {
		return err
	}
	causes := "the views are blank or only noise, they aren't aligned, or the angles or the tilt axis are wrong; look at the views and at a WBP, or bin them more"
	if s.job.Series == nil {
		causes = "they are only noise, show different fields, or are shifted apart; give halves of one tomogram, made with one alignment"
	}
	return s.named(fmt.Errorf("%w, so there is nothing to reconstruct: most likely %s", ErrNoSignal, causes))
}

// hasHalves tells whether the halves are two, so that each can test the other.
func (s *subject) hasHalves() bool { return s.job.Series != nil || s.job.Tomograms.Odd != nil }

// cutOff tells whether the specimen reaches past the box in z.
func (s *subject) cutOff() bool { return s.background != nil && s.background.Margin > 0 }

// splitViews centres the views and deals them to the halves, unless movie frames already are.
func (s *subject) splitViews(ctx context.Context) (err error) {
	all := projection.Views{Geometry: s.geometry}
	if s.fitsToViews() {
		if all.Stack, _, err = leastsquares.Centre(ctx, s.pool, all.Geometry, s.views); err != nil {
			return err
		}
		if s.beads, err = gold.Find(ctx, s.pool, all, s.measured); err != nil {
			return err
		}
		s.record.BeadVoxels = s.beads.Voxels()
	}
	// Beads would mislead the survey too.
	views := s.beads.Erased(s.views)
	findings, err := s.surveyViews(ctx, views)
	if err != nil {
		return err
	}
	if all.Geometry.Rays, err = s.chooseRays(ctx); err != nil {
		return err
	}
	if s.fitsToViews() && (findings.CutOff || s.occlusions != nil || all.Geometry.Rays == projection.Slab) {
		all.Geometry.Rays = projection.Slab
		if s.background, err = background.Find(ctx, s.pool, projection.Views{Geometry: all.Geometry, Stack: views}, s.occlusions); err != nil {
			return err
		}
		s.recordBackground()
		s.warnOfExtent(s.background.Extent)
	}
	centred := func(stack *mrcio.Volume) (*mrcio.Volume, float64, error) {
		if s.background != nil {
			return s.background.Detail(stack), 0, nil
		}
		return leastsquares.Centre(ctx, s.pool, all.Geometry, stack)
	}
	if all.Stack, s.mean, err = centred(views); err != nil {
		return err
	}
	s.parts[ddw.All] = all
	if s.job.Series.FrameHalves[0] == nil {
		halves := all.Halves()
		copy(s.parts[:], halves[:])
		return nil
	}
	for half, frames := range s.job.Series.FrameHalves {
		s.parts[half] = all
		if s.parts[half].Stack, _, err = centred(s.beads.Erased(s.occlusions.Filled(s.pool, s.scaled(s.selectViews(frames))))); err != nil {
			return err
		}
	}
	return nil
}

func (s *subject) recordBackground() {
	model := s.background
	s.record.Background = &evidence.Background{OutsideShare: model.OutsideShare, Margin: model.Margin, Agreement: model.Agreement}
	for i, factor := range model.Factors {
		if factor != 1 {
			s.record.Background.Factors = append(s.record.Background.Factors, evidence.ViewFactor{View: s.kept[i], Factor: factor})
		}
	}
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
func (s *subject) sampleHalves() *leastsquares.Halves {
	halves := &leastsquares.Halves{}
	for half := range halves.Views {
		views := s.source.SampleViews(ddw.Part(half))
		halves.Views[half], halves.Correctors[half] = views.Stack, leastsquares.New(s.pool, views.Geometry)
	}
	return halves
}

func (s *subject) fitToViews(ctx context.Context, volume *mrcio.Volume, prior leastsquares.Prior, steps int, progress func(float64)) error {
	all := s.parts[ddw.All]
	return leastsquares.New(s.pool, all.Geometry).Correct(ctx, volume, all.Stack, prior, steps, progress)
}

// restore gives the estimate of a box the views' scale, mean, coarse density and beads again.
func (s *subject) restore(volume *mrcio.Volume, box grid.Box) *mrcio.Volume {
	grid.Rescale(volume, s.source.Scale, s.mean)
	s.background.AddDensity(volume, box)
	s.beads.Restore(volume, box)
	return volume
}
