// Package reconcile turns the network's estimate into the result, and scores results on held-out views.
//
// It adds a share of the measured residual to the estimate, in each shell of frequency. One regression chooses those shares:
// trial estimates of a small sample, made without some of the data, must predict those data as well as they can.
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

// BestStrength gives the volume that best predicts unseen views. At lower strengths the result moves towards the
// measured data, which it reaches at 0. At higher strengths less of the residual is added, and at 1 none.
const BestStrength = 0.5

// Correction is all that is done to an estimate.
type Correction struct {
	strength float64
	gain     float64
	changes  [ScaleCount]change
	filters  [ScaleCount]change // the best linear filters of the data
	fit      *boxFit            // nil unless the volume is a box
	// filtersAlone says that the filters take the estimate's place.
	filtersAlone bool
	found        evidence.Corrections
}

// Choose returns the correction with which a source's trials best predict their held-out data, and overwrites the trials.
// A method that doesn't model the views gets no correction, unless the strength is low.
func Choose(ctx context.Context, pool *parallel.Pool, source *ddw.Source, trials []ddw.Trial, method ddw.Method,
	strength float64) (c Correction, err error) {
	c = Correction{strength: strength, gain: 1}
	if method.ModelsViews() {
		c.found, err = newJudge(pool, source, trials).choose(ctx, &c)
		c.gain = c.found.Gain
	}
	return c, err
}

// Gain returns the factor by which an estimate is scaled first.
func (c Correction) Gain() float64 { return c.gain }

// Apply corrects the estimate's volume in place, and returns the findings for the record.
func (c Correction) Apply(ctx context.Context, pool *parallel.Pool, s *clean.Specimen, estimate ddw.Estimate,
	progress parallel.Progress) (evidence.Corrections, error) {
	source := s.Source
	found := c.found
	volume := estimate.Volume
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
	if err == nil {
		err = addLayers(ctx, pool, s, volume, c.filters, min(1, (1-c.strength)/(1-BestStrength)))
	}
	if err != nil {
		return found, err
	}
	plain, err := source.Observe(ddw.All, source.Sample).Plain(ctx)
	if err != nil {
		return found, err
	}
	wedge.WBP = ddw.Fullness(pool, plain, source.Measured)
	wedge.Result = fullness()
	found.ScoredStrength = &c.strength
	if wedge.Result > 0 {
		found.Wedge = &wedge
	}
	return found, nil
}

// residualShare returns the share of the best correction that the strength asks for. At low strengths, finish adds the data instead.
func (c Correction) residualShare() float64 {
	return min(c.strength/BestStrength, (1-c.strength)/(1-BestStrength))
}

// keptOfEstimate returns the estimate's weight in the result: 1, or 0 if the filters take its place.
func (c Correction) keptOfEstimate() float64 {
	if c.filtersAlone {
		return 0
	}
	return 1
}

// setChanges sets each shell's change from a regression, scaled as the strength asks.
// If the filters take the estimate's place, a high strength damps their noisy shells.
func (c *Correction) setChanges(r *regression) {
	for shell := range r {
		c.filters[shell] = r[shell].bestFilter()
		c.changes[shell] = r[shell].choose(chanceGain)
		share := c.residualShare()
		if c.filtersAlone {
			c.changes[shell] = c.filters[shell]
			share = math.Pow(max(0, r[shell].predicted(c.filters[shell])), max(0, c.strength/BestStrength-1))
		}
		floats.Scale(share, c.changes[shell][:])
	}
}

// curve returns one term's amount in every shell.
func curve(changes [ScaleCount]change, term int) (values Curve) {
	for shell, c := range changes {
		values[shell] = c[term]
	}
	return values
}

// addResidual adds to a volume the filtered residual of the data that it was made from.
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

// finish fits a box to its views, and then, if the strength is low, moves the volume towards the measured data.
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

// addLayers corrects each layer of a thick slab for its own defocus, since the network saw views that were corrected for the middle.
// It adds a share of the difference between the two corrections, through the best linear filters.
func addLayers(ctx context.Context, pool *parallel.Pool, s *clean.Specimen, volume *mrcio.Volume, filters [ScaleCount]change,
	share float64) error {
	return s.EachLayer(ctx, pool, func(from, to int, gained tomo.Views) error {
		imageops.Rescale(gained.Stack, share, 0)
		data := viewData{pool, s.Source, gained}
		section := volume.NX * volume.NY
		if err := data.filter(ctx, gained.Stack, curve(filters, sharpResidual), curve(filters, smoothResidual)); err != nil {
			return err
		}
		data.Geometry = data.Geometry.Layer(from, to)
		layer := &mrcio.Volume{NX: volume.NX, NY: volume.NY, NZ: to - from, Data: volume.Data[from*section : to*section]}
		return data.addBackProjection(ctx, layer, gained.Stack)
	})
}
