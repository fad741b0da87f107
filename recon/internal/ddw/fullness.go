package ddw

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// isDetail reports whether a frequency across the tilt axis is too fine for any background, and too coarse to be all noise.
func isDetail(kz, kx float64) bool {
	radius := math.Hypot(kz, kx)
	return radius > 0.03 && radius < 0.25
}

func widenedWedge(measured tomo.TiltRange, degrees float64) wedge {
	return newWedge(tomo.TiltRange{Low: measured.Low - degrees, High: measured.High + degrees})
}

// Fullness returns the amplitude of a volume's detail in the wedge, over that in the measured directions.
// The wedge's edges, which any window blurs, count for neither. It is 0 if there is no wedge to speak of.
func Fullness(pool *parallel.Pool, volume *mrcio.Volume, measured tomo.TiltRange) float64 {
	const edge = 5 // degrees
	span := measured.High - measured.Low
	if span < 3*edge || span > 180-3*edge {
		return 0
	}
	windowed := imageops.Copy(volume)
	mean := float32(volume.Stats().Mean)
	taper := func(i, n int) float32 { return float32(math.Sin(math.Pi * (float64(i) + 0.5) / float64(n))) }
	alongX := make([]float32, volume.NX)
	for x := range alongX {
		alongX[x] = taper(x, volume.NX)
	}
	for line := range volume.NZ * volume.NY {
		alongZ := taper(line/volume.NY, volume.NZ)
		values := windowed.Data[line*volume.NX:]
		for x, weight := range alongX {
			values[x] = (values[x] - mean) * weight * alongZ
		}
	}
	part := imageops.BoxOf(volume).NewVolume()
	energy := func(w wedge, wanted float64) float64 {
		fft.NewMask(volume.NX, volume.NZ, 1, func(kz, kx float64) float64 {
			if isDetail(kz, kx) && w.measured(kz, kx) == wanted {
				return 1
			}
			return 0
		}).Apply(pool, part, windowed)
		return imageops.Energy(part.Data)
	}
	inRange := energy(widenedWedge(measured, -edge), 1) / (span - 2*edge)
	if inRange == 0 {
		return 0
	}
	return math.Sqrt(energy(widenedWedge(measured, edge), 0) / (180 - span - 2*edge) / inRange)
}
