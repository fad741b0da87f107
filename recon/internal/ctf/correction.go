package ctf

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Correction undoes the contrast transfer of a series' aligned views. Nil does nothing.
// Its methods work in place, on a stack that holds the listed views.
type Correction struct {
	Series
	// Doubt is the standard error of each defocus, as a share of it.
	Doubt float64
}

// Restore divides the views by their transfer. Only near its zeros does it hold back: elsewhere a filter leaves
// the ratio of signal to noise as it was, and the network and the least-squares step weigh each frequency by that.
func (c *Correction) Restore(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int) error {
	if c == nil {
		return nil
	}
	return c.only(views).Filter(ctx, pool, stack, c.restoring)
}

// Image applies the transfer, to all but what a Gaussian blur of σ pixels would leave. A σ of 0 spares nothing.
func (c *Correction) Image(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int, sigma float64) error {
	if c == nil {
		return nil
	}
	return c.only(views).Filter(ctx, pool, stack, func(phase, squared float64) float64 {
		mean, _ := c.moments(phase)
		if sigma == 0 {
			return mean
		}
		coarse := math.Exp(-2 * math.Pi * math.Pi * sigma * sigma * squared)
		return (mean + 1e-6*coarse) / (1 - coarse + coarse*(math.Abs(mean)+1e-6))
	})
}

// restoring is a Wiener filter. A specimen's power falls steeply with frequency, so the regulariser rises up to the first zero.
func (c *Correction) restoring(phase, _ float64) float64 {
	mean, power := c.moments(phase)
	return mean / (power + Low + High*min(1, phase*phase/(math.Pi*math.Pi)))
}

var Low, High = 0.002, 0.1

// moments are the means of the transfer and of its square, over the defoci that the doubt allows.
func (c *Correction) moments(phase float64) (mean, power float64) {
	sin := math.Sin(phase)
	if c.Doubt == 0 {
		return sin, sin * sin
	}
	fading := math.Exp(-c.Doubt * c.Doubt * phase * phase / 2)
	return sin * fading, (1 - (1-2*sin*sin)*fading*fading*fading*fading) / 2
}

func (s Series) only(views []int) Series {
	all := s.Views
	s.Views = make([]View, len(views))
	for i, view := range views {
		s.Views[i] = all[view]
	}
	return s
}
