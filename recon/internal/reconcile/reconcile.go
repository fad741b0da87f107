// Package reconcile makes the network's estimate into the result. It lets the measured residual back in,
// shell by shell, as far as that helps estimates of the source's sample to predict data that they were made without.
package reconcile

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/clean"
	"github.com/unwedge/unwedge/recon/internal/ddw"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// BestStrength gives the volume that best predicts unseen views. Below it the result moves towards the
// measured data, which it reaches at 0. Above it less of them is let back in, and at 1 none.
const BestStrength = 0.5

// Correction is all that is done to an estimate.
type Correction struct {
	strength  float64
	published bool
	changes   [ScaleCount]change
	filters   [ScaleCount]change // the best linear ones
	fit       *boxFit            // or nil
	// filtersAlone says that the filters take the estimate's place.
	filtersAlone bool
	found        evidence.Corrections
}

// Choose returns the correction with which a source's trials best predict their held-out data, and uses them up.
// The published recipe gets none, unless the strength is low.
func Choose(ctx context.Context, pool *parallel.Pool, source *ddw.Source, trials []ddw.Trial, published bool, strength float64) (c Correction, err error) {
	c = Correction{strength: strength, published: published}
	if !published {
		c.found, err = newJudge(pool, source, trials).choose(ctx, &c)
	}
	return c, err
}

// Gain is the factor by which an estimate is scaled first.
func (c Correction) Gain() float64 {
	if c.published {
		return 1
	}
	return c.found.Gain
}

// Apply corrects the estimate's volume in place, and returns what was found.
func (c Correction) Apply(ctx context.Context, pool *parallel.Pool, s *clean.Specimen, estimate ddw.Estimate, progress parallel.Progress) (evidence.Corrections, error) {
	source, found, volume := s.Source, c.found, estimate.Volume
	fullness := func() float64 { return ddw.Fullness(pool, imageops.Crop(volume, source.Sample), source.Measured) }
	wedge := evidence.Wedge{Network: fullness(), Gain: c.Gain() * c.keptOfEstimate()}
	if c.fit != nil {
		wedge.Gain = c.fit.wedgeGain * c.keptOfEstimate()
	}
	imageops.Rescale(volume, c.Gain(), 0)
	all := datasetOf(pool, source, ddw.All, source.Box)
	if source.HasViews() {
		all = viewData{pool, source, estimate.Views}
	}
	err := c.addResidual(ctx, all, volume)
	if err == nil {
		err = c.finish(ctx, all, volume, progress.Part(0.3, 1))
	}
	if err == nil && !c.published {
		err = addLayers(ctx, pool, s, volume, c.filters, min(1, (1-c.strength)/(1-BestStrength)))
	}
	if err != nil {
		return found, err
	}
	plain, err := source.Observe(ddw.All, source.Sample).Plain(ctx)
	if err != nil {
		return found, err
	}
	wedge.WBP, wedge.Result = ddw.Fullness(pool, plain, source.Measured), fullness()
	if found.ScoredStrength = &c.strength; wedge.Result > 0 {
		found.Wedge = &wedge
	}
	return found, nil
}

// residualShare is how much of the best correction the result takes. A low strength lets the data in by another way.
func (c Correction) residualShare() float64 {
	return min(c.strength/BestStrength, (1-c.strength)/(1-BestStrength))
}

// keptOfEstimate is 1, or 0 if the filters stand alone.
func (c Correction) keptOfEstimate() float64 {
	if c.filtersAlone {
		return 0
	}
	return 1
}

// setChanges takes the share of the best changes that the strength allows. Where the filters stand alone, a high strength damps their noisy shells.
func (c *Correction) setChanges(r *regression) {
	for shell := range r {
		c.filters[shell], c.changes[shell] = r[shell].bestFilter(), r[shell].choose()
		share := c.residualShare()
		if c.filtersAlone {
			c.changes[shell] = c.filters[shell]
			share = math.Pow(max(0, r[shell].predicted(c.filters[shell])), max(0, c.strength/BestStrength-1))
		}
		floats.Scale(share, c.changes[shell][:])
	}
}

// curve gives one term of some changes in every shell.
func curve(changes [ScaleCount]change, term int) (values Curve) {
	for shell, c := range changes {
		values[shell] = c[term]
	}
	return values
}

// addResidual corrects a volume in place, by the data that it was made from.
func (c Correction) addResidual(ctx context.Context, data dataset, volume *mrcio.Volume) error {
	if c.filtersAlone { // The residual is then the data.
		clear(volume.Data)
	}
	if c.changes == [ScaleCount]change{} {
		return nil
	}
	imageops.ReleaseLarge(volume)
	residual, err := data.residual(ctx, volume)
	if err != nil {
		return err
	}
	imageops.ReleaseLarge(volume)
	if err := data.filter(ctx, residual, curve(c.changes, sharpResidual), curve(c.changes, smoothResidual)); err != nil {
		return err
	}
	imageops.ReleaseLarge(volume)
	return data.addBackProjection(ctx, volume, residual)
}

// finish fits a box to its views, and then moves the volume towards the data as they are if the strength is low.
func (c Correction) finish(ctx context.Context, data dataset, volume *mrcio.Volume, progress parallel.Progress) error {
	if views, ok := data.(viewData); ok && c.fit != nil {
		if err := c.fit.apply(ctx, views.pool, volume, views.Views, progress); err != nil {
			return err
		}
	}
	if c.strength >= BestStrength {
		return nil
	}
	filled, err := data.measurement().Filled(ctx, volume)
	if err != nil {
		return err
	}
	kept := c.strength / BestStrength
	imageops.Rescale(volume, kept, 0)
	imageops.AddScaled(volume.Data, float32(1-kept), filled.Data)
	return nil
}

// addLayers gives each layer of a thick slab a share of what its own defocus adds, through the best linear filters.
// The network saw the CTF undone as for the slab's middle.
func addLayers(ctx context.Context, pool *parallel.Pool, s *clean.Specimen, volume *mrcio.Volume, filters [ScaleCount]change, share float64) error {
	return s.EachLayer(ctx, pool, func(from, to int, gained tomo.Views) error {
		imageops.Rescale(gained.Stack, share, 0)
		data, section := viewData{pool, s.Source, gained}, volume.NX*volume.NY
		if err := data.filter(ctx, gained.Stack, curve(filters, sharpResidual), curve(filters, smoothResidual)); err != nil {
			return err
		}
		data.Geometry = data.Geometry.Layer(from, to)
		return data.addBackProjection(ctx, &mrcio.Volume{NX: volume.NX, NY: volume.NY, NZ: to - from, Data: volume.Data[from*section : to*section]}, gained.Stack)
	})
}
