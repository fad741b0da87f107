package measure

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// SlabScores are a slab's correlations with its truth. Measured and Wedge are those of the
// frequencies from 0.02 to 0.25 cycles a voxel, within the range of tilts and 6° or more beyond it.
type SlabScores struct{ All, Measured, Wedge float64 }

// ScoreSlab scores a volume made from tilts of low to high degrees. It leaves out an eighth of
// the width at each side, where fewer views reach, and a tenth of the thickness at each face.
func ScoreSlab(v, truth *mrcio.Volume, low, high float64) (SlabScores, error) {
	if _, _, err := describe(v, truth); err != nil {
		return SlabScores{}, err
	}
	core := grid.BoxOf(v).Centred([3]int{v.NZ - v.NZ/10*2, v.NY, v.NX - v.NX/8*2})
	v, truth = grid.Crop(v, core), grid.Crop(truth, core)
	all, err := Correlation(v, truth)
	if err != nil {
		return SlabScores{}, err
	}
	const margin = 6 // degrees; the window spreads each direction by about this much
	frequency := func(index, length int) float64 { return float64((index+length/2)%length-length/2) / float64(length) }
	var measured, wedge shellSums
	a, b := windowedSpectrum(v), windowedSpectrum(truth)
	for i := range a {
		kx, ky, kz := frequency(i%v.NX, v.NX), frequency(i/v.NX%v.NY, v.NY), frequency(i/v.NX/v.NY, v.NZ)
		if math.Hypot(kx, kz) <= 0.02 || kx*kx+ky*ky+kz*kz >= 0.25*0.25 {
			continue
		}
		switch tilt := math.Atan(kz/kx) * 180 / math.Pi; {
		case tilt > low && tilt < high:
			measured.add(a[i], b[i])
		case tilt < low-margin || tilt > high+margin:
			wedge.add(a[i], b[i])
		}
	}
	return SlabScores{all, measured.correlation(), wedge.correlation()}, nil
}

// windowedSpectrum is the DFT of a standardised volume that fades towards its faces.
func windowedSpectrum(v *mrcio.Volume) []complex64 {
	pool := parallel.New(0)
	defer pool.Close()
	work := block{nx: v.NX, ny: v.NY, nz: v.NZ, data: make([]complex64, len(v.Data)), pool: pool}
	fade := func(index, length int) float64 { return math.Sin(math.Pi * (float64(index) + 0.5) / float64(length)) }
	stats := v.Stats()
	for i, value := range v.Data {
		window := fade(i%v.NX, v.NX) * fade(i/v.NX%v.NY, v.NY) * fade(i/v.NX/v.NY, v.NZ)
		work.data[i] = complex(float32(window*(float64(value)-stats.Mean)/max(stats.Deviation, 1e-100)), 0)
	}
	work.transform(v.NX, 1)
	work.transform(v.NY, v.NX)
	work.transform(v.NZ, v.NX*v.NY)
	return work.data
}

func (s *shellSums) add(a, b complex64) {
	dot := func(p, q complex64) float64 { return float64(real(p)*real(q) + imag(p)*imag(q)) }
	s.cross, s.powerA, s.powerB = s.cross+dot(a, b), s.powerA+dot(a, a), s.powerB+dot(b, b)
}

func (s *shellSums) correlation() float64 { return coefficient(s.cross, math.Sqrt(s.powerA*s.powerB)) }
