package ctf

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Deconvolution is the Wiener-like filter of Warp or of IsoNet, with each program's own settings.
type Deconvolution struct {
	IsoNet            bool
	Strength, Falloff float64
	HighPass          float64 // Å for Warp, and a share of the Nyquist frequency for IsoNet
}

// WarpDeconvolution returns Warp's filter with its default settings.
func WarpDeconvolution() Deconvolution { return Deconvolution{false, 1, 1, 300} }

// IsoNetDeconvolution returns IsoNet's filter with its default settings.
func IsoNetDeconvolution() Deconvolution { return Deconvolution{true, 1, 1, 0.02} }

// gain returns C / (C² + 1/S), where C is the CTF and S is the ratio of signal to noise that the program assumes.
func (d Deconvolution) gain(transfer, frequency, voxel float64) float64 {
	ratio := math.Pow(10, 3*d.Strength) * (1 - math.Cos(math.Pi*min(1, frequency*d.HighPass/2))) / 2
	if d.IsoNet {
		ratio = math.Pow(10, d.Strength) * (1 - math.Cos(math.Pi*min(1, 2*voxel*frequency/d.HighPass)))
	}
	ratio *= math.Exp(-200 * d.Falloff * frequency)
	return transfer * ratio / (transfer*transfer*ratio + 1)
}

// Apply filters a tomogram in place, and keeps its mean. Flipped says that its phases were flipped already.
func (d Deconvolution) Apply(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume,
	optics Optics, defocus mrcio.Defocus, flipped bool) error {
	defocus.Astigmatism = 0
	before := volume.Stats()
	phase := optics.Phase(defocus)
	err := FilterVolume(ctx, pool, volume, func(frequency float64) float64 {
		transfer := math.Sin(phase(frequency, 0))
		if flipped {
			transfer = math.Abs(transfer)
		}
		return d.gain(transfer, frequency, volume.VoxelSize)
	})
	if err != nil {
		return err
	}
	after := volume.Stats()
	scale := 1.0
	if d.IsoNet && after.Deviation > 0 {
		scale = before.Deviation / after.Deviation
	}
	imageops.Rescale(volume, scale, before.Mean-scale*after.Mean)
	return nil
}

// FilterVolume applies a gain that depends on the radial frequency, in place. The volume's faces act as mirrors.
func FilterVolume(ctx context.Context, pool *parallel.Pool, volume *mrcio.Volume, gain func(frequency float64) float64) error {
	const steps = 1 << 15 // entries of the table for one cycle a voxel
	gains := make([]float32, steps)
	for i := range gains {
		gains[i] = float32(gain(float64(i) / steps / volume.VoxelSize))
	}
	if err := fft.CosineOfVolume(ctx, pool, volume, false); err != nil {
		return err
	}
	pool.For(volume.NZ, func(_, z int) {
		kz := float64(z) / float64(2*volume.NZ)
		for y := range volume.NY {
			ky := float64(y) / float64(2*volume.NY)
			line := volume.Section(z)[y*volume.NX:][:volume.NX]
			for x := range line {
				kx := float64(x) / float64(2*volume.NX)
				line[x] *= gains[int(steps*math.Sqrt(kx*kx+ky*ky+kz*kz)+0.5)]
			}
		}
	})
	return fft.CosineOfVolume(ctx, pool, volume, true)
}
