package measure

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// SlabScores are the correlations of a slab with its truth. Measured and Wedge count only frequencies from 0.02 to 0.25 cycles a voxel:
// Measured within the range of tilts, and Wedge at 6° or more beyond it.
type SlabScores struct{ All, Measured, Wedge float64 }

// ScoreSlab scores a volume made from tilts of low to high degrees. It leaves out an eighth of
// the width at each side, where fewer views reach, and a tenth of the thickness at each face.
func ScoreSlab(v, truth *mrcio.Volume, low, high float64) (SlabScores, error) {
	if _, _, err := describe(v, truth); err != nil {
		return SlabScores{}, err
	}
	core := imageops.BoxOf(v).Centred([3]int{v.NZ - v.NZ/10*2, v.NY, v.NX - v.NX/8*2})
	v, truth = imageops.Crop(v, core), imageops.Crop(truth, core)
	all, err := Correlation(v, truth)
	if err != nil {
		return SlabScores{}, err
	}
	const margin = 6 // degrees; the window spreads each direction by about this much
	fade := func(index, length int) float64 { return math.Sin(math.Pi * (float64(index) + 0.5) / float64(length)) }
	plan := fft.NewPlan(v.NX, v.NY, v.NZ)
	spectra := spectraOf([2]*mrcio.Volume{v, truth}, [2]mrcio.Stats{v.Stats(), truth.Stats()}, imageops.BoxOf(v), fade)
	var measured, wedge shellSums
	for i := range spectra[0] {
		kx, ky, kz := plan.Frequency(i)
		if math.Hypot(kx, kz) <= 0.02 || kx*kx+ky*ky+kz*kz >= 0.25*0.25 {
			continue
		}
		switch tilt := math.Atan(kz/kx) * 180 / math.Pi; {
		case tilt > low && tilt < high:
			measured.add(spectra[0][i], spectra[1][i], plan.Multiplicity(i))
		case tilt < low-margin || tilt > high+margin:
			wedge.add(spectra[0][i], spectra[1][i], plan.Multiplicity(i))
		}
	}
	return SlabScores{all, measured.correlation(), wedge.correlation()}, nil
}
