package ddw

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// maskPadding keeps most streaks from wrapping round.
const maskPadding = 1.5

// wedge tells measured frequencies from missing ones.
type wedge struct {
	sin, cos float64 // of the middle tilt
	reach    float64 // the cosine of half of the tilt range
}

func newWedge(measured tomo.TiltRange) wedge {
	sin, cos := math.Sincos((measured.High + measured.Low) * math.Pi / 360)
	return wedge{sin, cos, math.Cos(min(measured.High-measured.Low, 180) * math.Pi / 360)}
}

// measured returns 1 for a measured frequency, and 0 for one in the missing wedge.
func (w wedge) measured(kz, kx float64) float64 {
	if along := kx*w.cos + kz*w.sin; along*along+1e-12 >= w.reach*w.reach*(kz*kz+kx*kx) {
		return 1
	}
	return 0
}

// shown returns the gain of a Hamming-filtered WBP.
func (w wedge) shown(kz, kx float64) float64 {
	radius := math.Hypot(kz, kx)
	if radius >= 0.5 {
		return 0
	}
	return w.measured(kz, kx) * tomo.HammingFilter(radius)
}

// ScaleWedge multiplies the frequencies in a volume's missing wedge by a gain. It pads no more than
// the transform needs, so that a gain of 0 leaves the wedge of the volume's own spectrum empty.
func ScaleWedge(pool *parallel.Pool, volume *mrcio.Volume, measured tomo.TiltRange, gain float64) {
	w := newWedge(measured)
	mean := volume.Stats().Mean
	imageops.Rescale(volume, 1, -mean)
	mask := fft.NewMask(volume.NX, volume.NZ, 1, func(kz, kx float64) float64 { return gain + (1-gain)*w.measured(kz, kx) })
	mask.Apply(pool, volume, volume)
	imageops.Rescale(volume, 1, mean)
}

// MeasuredPart returns a copy of a volume with its missing wedge cut out.
func MeasuredPart(pool *parallel.Pool, volume *mrcio.Volume, measured tomo.TiltRange) *mrcio.Volume {
	part := imageops.Copy(volume)
	ScaleWedge(pool, part, measured, 0)
	return part
}

// lossWeights says how much an error counts in each part of a rotated patch's spectrum.
type lossWeights struct {
	hidden     float64 // for frequencies that the target has and the input lacks; those that both have count 1
	unmeasured float64 // for frequencies that were never measured, where the target is an estimate
}

// spectrum returns the weights for a cube, [kx][ky][kz].
func (l lossWeights) spectrum(w wedge, t rotation, side int) []float32 {
	weights := make([]float32, side*side*side)
	for i := range weights {
		k := [3]float64{fft.Frequency(i%side, side), fft.Frequency(i/side%side, side), fft.Frequency(i/side/side, side)}
		original := t.times(k)
		inInput := w.measured(k[0], k[2])
		inTarget := w.measured(original[0], original[2])
		weights[i] = float32(inTarget*(inInput+l.hidden*(1-inInput)) + l.unmeasured*(1-inTarget))
	}
	// The Nyquist frequency is its own opposite, so k and -k can differ there.
	opposite := make([]float32, len(weights))
	for kx := range side {
		flip(7).spectrumSection(opposite, weights, side, kx)
	}
	for i := range weights {
		weights[i] = (weights[i] + opposite[i]) / 2
	}
	return weights
}

// spectrumSection sets one kx of dst to the weights of a flipped cube.
func (f flip) spectrumSection(dst, weights []float32, side, kx int) {
	source := func(axis, k int) int {
		if f.has(axis) && k > 0 {
			return side - k
		}
		return k
	}
	for ky := range side {
		to, from := dst[(kx*side+ky)*side:][:side], weights[(source(2, kx)*side+source(1, ky))*side:]
		for kz := range to {
			to[kz] = from[source(0, kz)]
		}
	}
}
