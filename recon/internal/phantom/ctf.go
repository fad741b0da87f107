package phantom

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

// A microscope at 300 kV. Lengths are in Å.
const (
	wavelength          = 0.019687
	sphericalAberration = 2.7e7
	amplitudeContrast   = 0.07
)

// ctf returns the contrast transfer at a squared frequency in 1/Å², for an underfocus in Å.
// It is positive up to its first zero.
func ctf(squared, defocus float64) float64 {
	phase := math.Pi * wavelength * squared * (defocus - sphericalAberration*wavelength*wavelength*squared/2)
	return math.Sin(phase + math.Asin(amplitudeContrast))
}

// ApplyCTF filters each view, in place, by the contrast transfer at an underfocus in Å.
func ApplyCTF(ctx context.Context, views *mrcio.Volume, defocus float64) error {
	const margin = 32 // mirrored pixels, which keep opposite edges apart
	padded := func(side int) int { return (side + 2*margin + 63) / 64 * 64 }
	plan := fft.NewPlan(padded(views.NX), padded(views.NY), 1)
	for view := range views.NZ {
		if err := ctx.Err(); err != nil {
			return err
		}
		spectrum := plan.Forward(func(x, y, _ int) float64 {
			return float64(views.At(mirror(x-margin, views.NX), mirror(y-margin, views.NY), view))
		})
		for i := range spectrum {
			kx, ky, _ := plan.Frequency(i)
			spectrum[i] *= complex(ctf((kx*kx+ky*ky)/(views.VoxelSize*views.VoxelSize), defocus), 0)
		}
		for line, samples := range plan.Inverse(spectrum) {
			for x := 0; line >= margin && line < margin+views.NY && x < views.NX; x++ {
				views.Section(view)[(line-margin)*views.NX+x] = float32(samples[margin+x])
			}
		}
	}
	return nil
}
