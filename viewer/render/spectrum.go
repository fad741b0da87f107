package render

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/dsp/window"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

// TiltRange is the measured range of directions in the kx-kz plane, in degrees
// from kx toward kz. The zero value means unknown.
type TiltRange struct{ Low, High float64 }

const (
	maxSpectrumSide = 256
	spectrumSamples = 1 << 20 // bounds the work for a large volume
	spectrumDepth   = 45      // dB from white to black
	likePeaks       = 12      // Spectra whose peaks are within so many dB share their shades.
)

// Spectrum returns the kx-kz power of a volume in dB: a square slice with kx across,
// kz up and zero frequency at NX/2. It is the mean over Hann-windowed XZ tiles
// from all over the volume, and white noise of variance 1 gives 0 dB at any size.
func Spectrum(volume *mrcio.Volume) *mrcio.Volume {
	width, depth := min(volume.NX, maxSpectrumSide), min(volume.NZ, maxSpectrumSide)
	side, lines := spectrumTiles(Shape(volume))
	// A square keeps the angles true.
	tile := spectrumTile{volume, hann(width), hann(depth)}
	plan := fft.NewPlan(side, side, 1)
	power := make([]float64, side*plan.Columns)
	for i, y := range lines {
		for k, value := range plan.Forward(tile.at((volume.NX-width)*(i%4)/3, y, (volume.NZ-depth)/2)) {
			power[k] += real(value)*real(value) + imag(value)*imag(value)
		}
	}
	power[0] = max(power[1], power[plan.Columns]) // The mean was taken out, which would leave a hole.
	floor := max(slices.Max(power)*1e-12, math.SmallestNonzeroFloat32)
	spectrum := mrcio.NewVolume(side, side, 1)
	for i, sum := range power {
		kx := i % plan.Columns
		kz := i / plan.Columns
		decibels := float32(10 * math.Log10(max(sum, floor)/float64(len(lines))))
		spectrum.Data[(kz+side/2)%side*side+(kx+side/2)%side] = decibels
		spectrum.Data[(3*side/2-kz)%side*side+side/2-kx] = decibels
	}
	return spectrum
}

// spectrumTiles returns the side to which [Spectrum] pads its XZ tiles, and the y of each tile.
func spectrumTiles(shape [3]int) (side int, lines []int) {
	side = 64
	for side < min(max(shape[0], shape[2]), maxSpectrumSide) {
		side *= 2
	}
	lines = make([]int, min(shape[1], spectrumSamples/(side*side)))
	for i := range lines {
		lines[i] = (2*i + 1) * shape[1] / (2 * len(lines))
	}
	return side, lines
}

// SpectrumScene returns a scene of a spectrum up to the Nyquist frequency of the finest voxel size. It shares its
// shades with the peers whose peaks are near its own, since those are in the same units.
func SpectrumScene(spectrum *mrcio.Volume, voxelSize, finest float64, peers []*mrcio.Volume) Scene {
	own := peakOf(spectrum)
	white := own
	for _, peer := range peers {
		if peak := peakOf(peer); math.Abs(peak-own) <= likePeaks {
			white = max(white, peak)
		}
	}
	step := 1 / (float64(spectrum.NX) * voxelSize)
	grid := Grid{Origin: r3.Scale(-step*float64(spectrum.NX/2), r3.Vec{X: 1, Y: 1}), VoxelSize: step, Shape: Shape(spectrum)}
	return Scene{
		Picture: Picture{Source: Source{Volume: spectrum, Grid: grid}, Contrast: Contrast{Black: white - spectrumDepth, White: white},
			Palette: Heat},
		Slice: XY.Through(r3.Vec{}), Span: [2]float64{0.98 / finest, 0.98 / finest},
	}
}

// peakOf returns a spectrum's maximum. It runs at every redraw, and is several times faster than slices.Max, which allows for NaN.
func peakOf(spectrum *mrcio.Volume) float64 {
	peak := spectrum.Data[0]
	for _, power := range spectrum.Data {
		if power > peak {
			peak = power
		}
	}
	return float64(peak)
}

// hann returns a window of unit energy with no zeros at its ends.
func hann(size int) []float64 {
	weights := window.Hann(slices.Repeat([]float64{1}, size+2))[1 : size+1]
	var energy float64
	for _, weight := range weights {
		energy += weight * weight
	}
	for i := range weights {
		weights[i] /= math.Sqrt(energy)
	}
	return weights
}

// spectrumTile cuts windowed XZ tiles from a volume.
type spectrumTile struct {
	volume     *mrcio.Volume
	across, up []float64 // the window
}

// at returns the windowed samples of the tile at a corner, less their mean, with zeros beyond the tile.
func (t spectrumTile) at(left, y, bottom int) func(x, z, _ int) float64 {
	finite := func(x, z int) float64 {
		if value := t.volume.At(left+x, y, bottom+z); value-value == 0 {
			return float64(value)
		}
		return 0
	}
	var sum, weights float64
	for z, up := range t.up {
		for x, across := range t.across {
			sum += up * across * finite(x, z)
			weights += up * across
		}
	}
	return func(x, z, _ int) float64 {
		if x >= len(t.across) || z >= len(t.up) {
			return 0
		}
		return t.up[z] * t.across[x] * (finite(x, z) - sum/weights)
	}
}
