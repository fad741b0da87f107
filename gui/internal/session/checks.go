package session

import (
	"context"
	"errors"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/viewer"
)

// Checks holds the evidence about a series that takes work to get. Each part is made when it is first asked for.
type Checks struct {
	// Unaligned is the views as they were recorded, but binned and repaired. It is kept only while it is wanted.
	Unaligned *viewer.Layer
	// Measured is what the Thon rings show, and NoRings says why they show nothing.
	Measured *recon.CTFEstimate
	NoRings  error

	session            *Session
	of                 *Input
	loading, measuring *activityLane
	asked              bool // for the unaligned views
}

func (c *Checks) follow() {
	if input := c.session.Input; input != c.of {
		c.loading.Cancel()
		c.measuring.Cancel()
		*c = Checks{session: c.session, of: input, loading: c.loading, measuring: c.measuring}
	}
}

// WasAligned tells whether the open series' views were moved after they were read.
func (c *Checks) WasAligned() bool { return c.CanMeasure() && c.of.Series.Transforms != nil }

// WantUnaligned loads the views again, or lets them go.
func (c *Checks) WantUnaligned(wanted bool) {
	if !wanted || !c.WasAligned() {
		c.loading.Cancel()
		c.Unaligned, c.asked = nil, false
		return
	}
	if c.asked {
		return
	}
	raw := c.of.raw
	c.asked = true
	c.loading.start("Reading the views as recorded", func(ctx context.Context, progress func(float64)) func() {
		var layer *viewer.Layer
		views, err := recon.LoadViews(ctx, raw, recon.Work{OnProgress: progress})
		if err == nil {
			layer = viewsLayer(views.Stack())
		}
		return c.deliver(ctx, err, func() { c.Unaligned = layer })
	})
}

// CanMeasure tells whether the open series has files to measure the CTF in.
func (c *Checks) CanMeasure() bool { return c.of != nil && c.of.raw != nil }

// Measuring tells whether that is under way.
func (c *Checks) Measuring() bool { return c.measuring.Busy() }

// MeasureCTF fits the Thon rings. It changes no setting.
func (c *Checks) MeasureCTF() {
	raw := c.of.Series.Raw
	c.measuring.start("Measuring the CTF", func(ctx context.Context, progress func(float64)) func() {
		estimate, err := recon.MeasureCTF(ctx, raw, recon.Work{OnProgress: progress})
		if errors.Is(err, recon.ErrNoRings) {
			return c.deliver(ctx, nil, func() { c.NoRings = err })
		}
		return c.deliver(ctx, err, func() { c.Measured = estimate })
	})
	c.session.changed()
}

func (c *Checks) deliver(ctx context.Context, err error, store func()) func() {
	return func() {
		if ctx.Err() == nil && err != nil {
			c.session.fail(err)
			return
		}
		if ctx.Err() == nil {
			store()
		}
		c.session.changed()
	}
}

// CTFInUse is the contrast transfer that the result was corrected for, or else the one that a file or a setting gives, or nil.
func (c *Checks) CTFInUse() *evidence.CTF {
	s := c.session
	for _, layer := range []*Layer{s.Training.Result(), s.Baseline()} {
		if layer != nil && layer.Record != nil && layer.Record.CTF != nil && len(s.Changes(layer)) == 0 {
			return layer.Record.CTF
		}
	}
	if s.HasViews() && s.Input.Series.CTF != nil {
		return s.Input.Series.CTF.Evidence()
	}
	return nil
}

// Slope is the verdict of the rings that were measured here, or else in a run, on the present volume.
func (c *Checks) Slope() evidence.DefocusSlope {
	if c.Measured != nil {
		return evidence.SlopeOf(c.Measured.Hand, c.session.job(recon.MethodWBP).IsMirrored())
	}
	if inUse := c.CTFInUse(); inUse != nil {
		return inUse.Slope
	}
	return evidence.SlopeUnmeasured
}
