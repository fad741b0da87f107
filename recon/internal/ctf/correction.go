package ctf

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Correction undoes the CTF of a series' aligned views. A nil Correction does nothing. Its methods work in place on a
// stack, and take the list of the series' views that the stack holds. A nil list means all views.
type Correction struct {
	Optics Optics
	Views  []View
	Pixel  float64
	// Doubt is the standard error of each defocus, as a share of it.
	Doubt float64
}

// Restore divides the views by their CTF, and damps them only near its zeros. Elsewhere a filter can't change the ratio of
// signal to noise, and the network and the least-squares fit weigh each frequency by that ratio themselves.
func (c *Correction) Restore(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int) error {
	return c.filter(ctx, pool, stack, views, c.restoring)
}

// Flip flips the phases, so that every ring has the contrast of the first. A second flip undoes it.
func (c *Correction) Flip(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int) error {
	return c.filter(ctx, pool, stack, views, func(phase, _ float64) float64 { return math.Copysign(1, math.Sin(phase)) })
}

// Image applies the CTF as the microscope does. It spares the coarse part that a Gaussian blur of σ pixels would
// keep, which is nothing if σ is 0.
func (c *Correction) Image(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, views []int, sigma float64) error {
	return c.filter(ctx, pool, stack, views, func(phase, squared float64) float64 {
		mean, _ := c.moments(phase)
		if sigma == 0 {
			return mean
		}
		coarse := coarseShare(sigma, squared)
		return (mean + 1e-6*coarse) / (1 - coarse + coarse*(math.Abs(mean)+1e-6))
	})
}

// restoring is the gain of Restore. It divides by the mean CTF as if that were exact. Damping further for an uncertain defocus would weaken
// the fine noise, from which the network judges the coarse noise. The network would then take coarse noise for specimen.
func (c *Correction) restoring(phase, _ float64) float64 {
	mean, _ := c.moments(phase)
	return wiener(mean, mean*mean, phase)
}

// wiener returns the gain of a Wiener filter, from the CTF's mean and mean square. Its regulariser rises up to
// the first zero, since a specimen's power falls steeply with frequency.
func wiener(mean, power, phase float64) float64 {
	const least, most = 0.002, 0.1
	return mean / (power + least + most*min(1, phase*phase/(math.Pi*math.Pi)))
}

// coarseShare returns the gain of a Gaussian blur at a squared frequency.
func coarseShare(sigma, squared float64) float64 {
	return math.Exp(-2 * math.Pi * math.Pi * sigma * sigma * squared)
}

// RestoreVolume undoes the CTF of a tomogram in place. It spares the coarse part that a Gaussian blur of σ
// voxels would keep. Flipped says that the tomogram's phases were flipped already.
func (t *Transfer) RestoreVolume(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, flipped bool, sigma float64) error {
	defocus := t.Median()
	c := Correction{Doubt: t.Doubt}
	defocus.Astigmatism = 0
	phaseAt := t.Phase(defocus)
	return FilterVolume(ctx, pool, volume, func(frequency float64) float64 {
		phase := phaseAt(frequency, 0)
		coarse := coarseShare(sigma*volume.VoxelSize, frequency*frequency)
		mean, power := c.moments(phase)
		if flipped {
			mean = math.Sqrt(power)
		}
		return coarse + (1-coarse)*wiener(mean, power, phase)
	})
}

// moments returns the mean of the CTF and of its square, averaged over the error of the defocus.
func (c *Correction) moments(phase float64) (mean, power float64) {
	sin := math.Sin(phase)
	if c.Doubt == 0 {
		return sin, sin * sin
	}
	fading := math.Exp(-c.Doubt * c.Doubt * phase * phase / 2)
	return sin * fading, (1 - (1-2*sin*sin)*fading*fading*fading*fading) / 2
}

// Layer is the sections of a volume from From to before To, and the correction that suits their depth.
type Layer struct {
	From, To int
	*Correction
}

// Layers divides a volume in z, so that the defocus hardly varies within a layer. The number of layers is odd, and the middle one has the
// views' own defocus. There is only one if the voxels are too coarse for depth to matter, or if the hand is unknown.
func (c *Correction) Layers(thickness int) []Layer {
	const (
		finest     = 0.35 // cycles a pixel; resampling and the filters leave little that is finer
		phaseError = 0.35 // the most radians by which χ may be wrong at that frequency, at a layer's faces
		mostSides  = 4    // layers on each side of the middle
	)
	if c == nil {
		return []Layer{{0, thickness, nil}}
	}
	rise := 0.0
	for _, view := range c.Views {
		rise += math.Abs(view.Rise) / float64(len(c.Views))
	}
	atFaces := c.Optics.phases().perDefocus * rise * float64(thickness) / 2 * finest * finest / c.Pixel
	count := 2*int(min(math.Ceil((atFaces/phaseError-1)/2), mostSides, float64((thickness-1)/2))) + 1
	layers := make([]Layer, count)
	for i := range layers {
		moved := *c
		height := float64((i-count/2)*thickness) / float64(count) * c.Pixel
		moved.Views = slices.Clone(c.Views)
		for view := range moved.Views {
			moved.Views[view].Mean += height * moved.Views[view].Rise
		}
		layers[i] = Layer{i * thickness / count, (i + 1) * thickness / count, &moved}
	}
	return layers
}
