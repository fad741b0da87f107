package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

const (
	// probeSide is about the side of the small copies that are compared, in pixels.
	probeSide = 104
	// These limit the band that is compared, in cycles a pixel of a copy. Gradients of thickness lie below it, and mostly noise above.
	probeLow, probeHigh, probeLimit = 0.03, 0.16, 0.32
	// leastProbeSide is the side that a copy needs for its correlations to mean anything.
	leastProbeSide = 16
)

// probe holds band-passed spectra of small copies of the views, on which the files' angles and alignment are tested.
// Lengths are in pixels of the binned views, unless they are said to be a copy's.
type probe struct {
	runner  Runner
	copies  *mrcio.Volume
	factor  float64      // binned pixels along a side of one of a copy
	spectra *fft.Spectra // of the padded copies; each has unit power or is all zero
	bins    []bin
	// noise is the deviation of the correlation between two unrelated views, at any one shift.
	noise float64
}

// bin is a Fourier coefficient in the band, with kx ≥ 0.
type bin struct {
	column, row int       // in the spectra
	kx, ky      float64   // cycles a pixel of a copy
	count       float64   // 1, or a half at kx = 0, where the opposite coefficient is a bin too
	re, im      []float32 // for each view
}

func (b bin) of(view int) complex128 { return complex128(complex(b.re[view], b.im[view])) }

// newProbe returns a probe of small copies of the views, or nil if they are too small to judge.
// The factor is the size of a copy's pixel, in pixels of the binned views.
func (r Runner) newProbe(copies *mrcio.Volume, factor float64) (*probe, error) {
	if min(copies.NX, copies.NY) < leastProbeSide {
		return nil, nil
	}
	p, err := r.probeOf(copies.NZ, func(view int) imageops.Image { return imageops.ViewOf(copies, view) })
	p.copies = copies
	p.factor = factor
	return p, err
}

// copyFactor returns the binning that makes small copies of views of a size.
func copyFactor(width, height int) int {
	return max(1, min(int(math.Round(math.Sqrt(float64(width*height))/probeSide)), min(width, height)/leastProbeSide))
}

// probeOf returns a probe of count images of one size, which copyOf supplies.
func (r Runner) probeOf(count int, copyOf func(i int) imageops.Image) (*probe, error) {
	r.Progress = nil
	first := copyOf(0)
	copies := mrcio.NewVolume(fft.GoodSize(first.Width), fft.GoodSize(first.Height), count)
	err := r.each(count, func(_, i int) {
		taper(imageops.ViewOf(copies, i), detailOf(copyOf(i)))
	})
	p := &probe{runner: r, factor: 1, spectra: fft.NewSpectra(r.Pool, copies.NX, copies.NY, count)}
	p.spectra.Forward(copies)
	p.keepBand()
	p.normalise()
	p.whiten()
	return p, err
}

// detailOf returns an image less its local mean, in units of the image's deviation.
func detailOf(m imageops.Image) imageops.Image {
	const radius = 6
	stats := m.Volume().Stats()
	deviation := max(stats.Deviation, math.SmallestNonzeroFloat32)
	detail := m.Mapped(func(value float32) float32 { return float32((float64(value) - stats.Mean) / deviation) })
	detail.Subtract(detail.LocalMean(radius))
	return detail
}

// taper copies detail into the first corner of dst, fading it to 0 at its edges. It clips the detail,
// so that no bead or grid bar dominates a correlation. It overwrites the detail.
func taper(dst, detail imageops.Image) {
	const deviations = 3
	limit := float32(deviations * detail.Volume().Stats().Deviation)
	for i, value := range detail.Pixels {
		detail.Pixels[i] = min(max(value, -limit), limit)
	}
	mean := float32(detail.Volume().Stats().Mean)
	fade := func(i, n int) float32 { return min(1, 10*(float32(min(i, n-1-i))+0.5)/float32(n)) }
	for y := range detail.Height {
		for x, value := range detail.Row(y) {
			dst.Row(y)[x] = (value - mean) * fade(x, detail.Width) * fade(y, detail.Height)
		}
	}
}

// keepBand lists the coefficients in the band as bins, and clears the others.
func (p *probe) keepBand() {
	for column := range p.spectra.Columns() {
		for row := range p.spectra.Height {
			b := bin{column: column, row: row, count: min(1, float64(column)+0.5)}
			b.kx, b.ky = p.spectra.Frequencies(column, row)
			b.re, b.im = p.spectra.At(column, row)
			if radius := math.Hypot(b.kx, b.ky); radius > 0 && radius < probeLimit {
				p.bins = append(p.bins, b)
			} else {
				clear(b.re)
				clear(b.im)
			}
		}
	}
}

// normalise scales each view's spectrum to unit power, unless the view is blank.
func (p *probe) normalise() {
	for view := range p.spectra.Count {
		power := 0.0
		for _, b := range p.bins {
			power += b.count * squared(b.of(view))
		}
		gain := float32(1 / math.Sqrt(max(power, math.SmallestNonzeroFloat32)))
		for _, b := range p.bins {
			b.re[view], b.im[view] = gain*b.re[view], gain*b.im[view]
		}
	}
}

// meanPower returns each bin's mean power over the views.
func (p *probe) meanPower() []float64 {
	power := make([]float64, len(p.bins))
	for i, b := range p.bins {
		power[i] = (imageops.Energy(b.re) + imageops.Energy(b.im)) / float64(len(b.re))
	}
	return power
}

// whiten gives every specimen the same radial spectrum, so that peaks have one width and one threshold serves all.
func (p *probe) whiten() {
	const rings = 16
	ringOf := func(b bin) int { return int(math.Hypot(b.kx, b.ky) / probeLimit * rings) }
	var sums, counts [rings]float64
	for i, power := range p.meanPower() {
		sums[ringOf(p.bins[i])] += power
		counts[ringOf(p.bins[i])]++
	}
	floor := 1e-3*slices.Max(sums[:])/float64(len(p.bins)) + math.SmallestNonzeroFloat32
	for _, b := range p.bins {
		gain := float32(math.Sqrt(bandPower(b.kx*b.kx+b.ky*b.ky) / (sums[ringOf(b)]/counts[ringOf(b)] + floor)))
		for view := range b.re {
			b.re[view], b.im[view] = gain*b.re[view], gain*b.im[view]
		}
	}
	p.normalise()
	variance := 0.0
	for i, power := range p.meanPower() {
		variance += p.bins[i].count * power * power / 2
	}
	const taperLoss = 1.2 // The taper and the padding leave fewer independent pixels.
	p.noise = taperLoss * math.Sqrt(variance)
}

// bandPower returns the power that whitening leaves at a frequency, given its square.
func bandPower(square float64) float64 {
	return -math.Expm1(-square/(2*probeLow*probeLow)) * math.Exp(-square/(2*probeHigh*probeHigh))
}

// match is the correlation of two views at every shift.
type match struct {
	from, to       int     // views
	imageops.Image         // circular
	x, y           float64 // of its peak: the position of to's content less that of from's, in a copy's pixels
	best           float64 // the correlation there
}

func newMatch(pair [2]int, correlation imageops.Image) match {
	m := match{from: pair[0], to: pair[1], Image: correlation}
	m.x, m.y, _ = m.Peak()
	m.best = m.atShift(m.x, m.y)
	return m
}

// matches correlates each of some pairs of views.
func (p *probe) matches(pairs [][2]int) []match { return p.matchesWith(p.spectra, pairs) }

// matchesWith correlates the first view of each pair with the second, which is taken from other spectra.
func (p *probe) matchesWith(others *fft.Spectra, pairs [][2]int) []match {
	maps := mrcio.NewVolume(others.Width, others.Height, len(pairs))
	fft.NewSpectra(p.runner.Pool, maps.NX, maps.NY, maps.NZ).Correlate(maps, p.spectra, others, pairs)
	matches := make([]match, len(pairs))
	for i, pair := range pairs {
		matches[i] = newMatch(pair, imageops.ViewOf(maps, i))
	}
	return matches
}

// atShift returns the correlation at a shift in a copy's pixels. Views that lie half a field apart share nothing.
func (m match) atShift(x, y float64) (sum float64) {
	if !(2*math.Abs(x) <= float64(m.Width+1) && 2*math.Abs(y) <= float64(m.Height+1)) {
		return 0
	}
	left, top := math.Floor(x), math.Floor(y)
	wx, wy := imageops.CubicWeights(float32(x-left)), imageops.CubicWeights(float32(y-top))
	for j := range 4 {
		row := m.Row((int(top) + j - 1 + m.Height) % m.Height)
		for i := range 4 {
			sum += float64(wy[j] * wx[i] * row[(int(left)+i-1+m.Width)%m.Width])
		}
	}
	return sum
}

// isPlain reports whether a peak is too high for chance, which reaches about 4 deviations somewhere in a field.
func (p *probe) isPlain(correlation float64) bool { return correlation > 6*p.noise }
