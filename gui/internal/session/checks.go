package session

import (
	"context"
	"errors"

	"github.com/unwedge/unwedge/gui/internal/worker"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/viewer"
)

// Checks holds the evidence about a series that is slow to compute. Each part is made when it is first asked for.
type Checks struct {
	// Unaligned holds the views before alignment, binned and repaired. It is kept only while it is wanted.
	Unaligned *viewer.Layer
	// Measured is the CTF fitted to the Thon rings. If there are no rings, NoRings says why.
	Measured *recon.CTFEstimate
	NoRings  error

	setup              *Setup
	layers             *Layers
	training           *Training
	changed            func()
	of                 *Input
	loading, measuring *worker.NamedLane
	asked              bool // The unaligned views have been asked for.
}

func (c *Checks) follow() {
	if c.setup.Input != c.of {
		c.of = c.setup.Input
		c.WantUnaligned(false)
		c.measuring.Cancel()
		c.Measured, c.NoRings = nil, nil
	}
}

// WasAligned reports whether the open series' views were moved after they were read.
func (c *Checks) WasAligned() bool { return c.CanMeasure() && c.of.Series.Transforms != nil }

// WantUnaligned starts reading the unaligned views if they are wanted, and frees them if they aren't.
func (c *Checks) WantUnaligned(wanted bool) {
	if !wanted || !c.WasAligned() {
		c.loading.Cancel()
		c.Unaligned = nil
		c.asked = false
		return
	}
	if c.asked {
		return
	}
	raw := c.of.raw
	c.asked = true
	c.loading.Start("Reading the views as recorded", func(ctx context.Context, progress func(float64)) (func(), error) {
		views, err := recon.LoadViews(ctx, raw, recon.Work{OnProgress: progress})
		if err != nil {
			return nil, err
		}
		layer := viewsLayer(views.Stack())
		return func() { c.Unaligned = layer }, nil
	})
}

// CanMeasure reports whether the open series has files to measure the CTF in.
func (c *Checks) CanMeasure() bool { return c.of != nil && c.of.raw != nil }

// Measuring reports whether the CTF is being measured.
func (c *Checks) Measuring() bool { return c.measuring.Busy() }

// MeasureCTF fits the Thon rings. It changes no setting.
func (c *Checks) MeasureCTF() {
	raw := c.of.Series.Raw
	c.measuring.Start("Measuring the CTF", func(ctx context.Context, progress func(float64)) (func(), error) {
		estimate, err := recon.MeasureCTF(ctx, raw, recon.Work{OnProgress: progress})
		if errors.Is(err, recon.ErrNoRings) {
			return func() { c.NoRings = err }, nil
		} else if err != nil {
			return nil, err
		}
		return func() { c.Measured = estimate }, nil
	})
	c.changed()
}

// CTFInUse returns the contrast transfer that the result was corrected for, or else the one that a file or a setting gives, or nil.
func (c *Checks) CTFInUse() *evidence.CTF {
	for _, layer := range []*Layer{c.training.Result(), c.layers.Baseline()} {
		if layer != nil && layer.Record != nil && layer.Record.CTF != nil && len(c.setup.Changes(layer)) == 0 {
			return layer.Record.CTF
		}
	}
	if c.setup.HasViews() && c.setup.Input.Series.CTF != nil {
		return c.setup.Input.Series.CTF.Evidence()
	}
	return nil
}

// Slope returns which way the defocus slopes in the present volume, from the rings that were measured here or else in a run.
func (c *Checks) Slope() evidence.DefocusSlope {
	if c.Measured != nil {
		return evidence.SlopeOf(c.Measured.Hand, c.setup.job(recon.MethodWBP).IsMirrored())
	}
	if inUse := c.CTFInUse(); inUse != nil {
		return inUse.Slope
	}
	return evidence.SlopeUnmeasured
}
