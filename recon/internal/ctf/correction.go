package ctf

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Correction undoes the contrast transfer of a series' aligned views. Nil does nothing.
// Its methods work in place, on a stack that holds the listed views, or all of them for nil.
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

// Flip gives every ring the contrast of the first. Doing it again undoes it.
func (c *Correction) Flip(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int) error {
	if c == nil {
		return nil
	}
	return c.only(views).Filter(ctx, pool, stack, func(phase, _ float64) float64 { return math.Copysign(1, math.Sin(phase)) })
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
		coarse := coarseShare(sigma, squared)
		return (mean + 1e-6*coarse) / (1 - coarse + coarse*(math.Abs(mean)+1e-6))
	})
}

// restoring divides by the mean transfer as if that were exact. Holding back further for the doubt would damp the fine noise,
// from which the network judges the coarse noise. It would then take that for specimen.
func (c *Correction) restoring(phase, _ float64) float64 {
	mean, _ := c.moments(phase)
	return wiener(mean, mean*mean, phase)
}

// wiener has a regulariser that rises up to the first zero, since a specimen's power falls steeply with frequency.
func wiener(mean, power, phase float64) float64 {
	const least, most = 0.002, 0.1
	return mean / (power + least + most*min(1, phase*phase/(math.Pi*math.Pi)))
}

// coarseShare is what a Gaussian blur of σ pixels leaves of a squared frequency.
func coarseShare(sigma, squared float64) float64 {
	return math.Exp(-2 * math.Pi * math.Pi * sigma * sigma * squared)
}

// RestoreVolume undoes the transfer of a tomogram in place, in all but what a Gaussian blur of σ voxels would leave.
func (t *Transfer) RestoreVolume(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, flipped bool, sigma float64) error {
	defocus, c := t.Median(), Correction{Doubt: t.Doubt}
	defocus.Astigmatism = 0
	phaseAt := t.Phase(defocus)
	return FilterVolume(ctx, pool, volume, func(frequency float64) float64 {
		phase, coarse := phaseAt(frequency, 0), coarseShare(sigma*volume.VoxelSize, frequency*frequency)
		mean, power := c.moments(phase)
		if flipped {
			mean = math.Sqrt(power)
		}
		return coarse + (1-coarse)*wiener(mean, power, phase)
	})
}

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
	if views == nil {
		return s
	}
	all := s.Views
	s.Views = make([]View, len(views))
	for i, view := range views {
		s.Views[i] = all[view]
	}
	return s
}
