package prepare

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/fft"
)

const (
	// probeSide is about the side of the small copies that are compared, in pixels.
	probeSide = 104
	// The band that is compared, in cycles a pixel of a copy. Gradients of thickness lie below it, and mostly noise above.
	probeLow, probeHigh, probeLimit = 0.03, 0.16, 0.32
	// leastProbeSide is what a copy needs for its correlations to mean anything.
	leastProbeSide = 16
)

// Probe holds small, band-passed copies of a stack's views, to test what the files say of
// them. Its lengths are the stack's pixels unless they are said to be a copy's.
type Probe struct {
	runner        Runner
	factor        float64 // stack pixels in one of a copy
	width, height int     // of a copy, padded
	bins          []bin
	spectra       [][]complex128 // [view][bin], each of unit power or all zero
	// noise is the deviation of the correlation between two unrelated views, at any one shift.
	noise float64
	plans []*fft.Plan // one a worker
}

// bin is a coefficient in the band, with kx ≥ 0.
type bin struct {
	index  int     // in a plan's spectrum
	kx, ky float64 // cycles a pixel of a copy
	count  float64 // 2 if it also stands for its mirror image
}

// NewProbe returns nil for views that are too small to judge.
func (r Runner) NewProbe(stack *mrcio.Volume) (*Probe, error) {
	if min(stack.NX, stack.NY) < leastProbeSide {
		return nil, nil
	}
	factor := probeFactor(stack)
	p, err := r.probeOf(stack.NZ, func(view int) image { return viewOf(stack, view).binned(factor) })
	p.factor = float64(factor)
	return p, err
}

// probeFactor is the binning of a stack's copies.
func probeFactor(stack *mrcio.Volume) int {
	return max(1, min(int(math.Round(math.Sqrt(float64(stack.NX*stack.NY))/probeSide)), min(stack.NX, stack.NY)/leastProbeSide))
}

// probeOf takes new images of one size from a function.
func (r Runner) probeOf(count int, copyOf func(i int) image) (*Probe, error) {
	r.Progress = nil
	first := copyOf(0)
	p := newProbe(r, first.width, first.height, count)
	err := r.each(count, func(worker, i int) error {
		p.add(worker, i, copyOf(i))
		return nil
	})
	if err == nil {
		p.whiten()
	}
	return p, err
}

func newProbe(r Runner, width, height, count int) *Probe {
	p := &Probe{runner: r, factor: 1, spectra: make([][]complex128, count), plans: make([]*fft.Plan, r.Pool.Workers())}
	p.width, p.height = fft.GoodSize(width), fft.GoodSize(height)
	columns := p.width/2 + 1
	for index := range columns * p.height {
		b := bin{index, float64(index%columns) / float64(p.width), fft.Frequency(index/columns, p.height), 2}
		if b.kx == 0 {
			b.count = 1
		}
		if radius := math.Hypot(b.kx, b.ky); radius > 0 && radius < probeLimit {
			p.bins = append(p.bins, b)
		}
	}
	return p
}

func (p *Probe) plan(worker int) *fft.Plan {
	if p.plans[worker] == nil {
		p.plans[worker] = paddedPlan(p.width, p.height)
		p.plans[worker].UsedColumns = int(probeLimit*float64(p.width)) + 1
	}
	return p.plans[worker]
}

// add stores a copy's spectrum. It spoils the copy.
func (p *Probe) add(worker, view int, small image) {
	small.keepDetail()
	spectrum := p.plan(worker).Forward(small.tapered())
	p.spectra[view] = make([]complex128, len(p.bins))
	for i, b := range p.bins {
		p.spectra[view][i] = spectrum[b.index]
	}
	p.normalise(p.spectra[view])
}

// keepDetail takes away the local mean, and clips what is left, so that no gradient, bead or grid bar rules a correlation.
func (m image) keepDetail() {
	const deviations = 3
	m.removeLocalMean()
	limit := float32(deviations * m.stats().Deviation)
	for i, value := range m.pixels {
		m.pixels[i] = min(max(value, -limit), limit)
	}
}

// removeLocalMean leaves an image's detail, in units of the image's deviation.
func (m image) removeLocalMean() {
	const radius = 6
	scale := float32(1)
	if stats := m.stats(); stats.Deviation > 0 {
		scale = float32(min(1/stats.Deviation, math.MaxFloat32))
	}
	blurred := make([]float64, len(m.pixels))
	for i, value := range m.pixels {
		blurred[i] = float64(value)
	}
	sums := make([]float64, max(m.width, m.height)+1)
	blurLine := func(start, step, length int) {
		for i := range length {
			sums[i+1] = sums[i] + blurred[start+i*step]
		}
		for i := range length {
			reach := min(radius, i, length-1-i) // Kept even, so that a slope leaves nothing at the edges.
			blurred[start+i*step] = (sums[i+reach+1] - sums[i-reach]) / float64(2*reach+1)
		}
	}
	for y := range m.height {
		blurLine(y*m.width, 1, m.width)
	}
	for x := range m.width {
		blurLine(x, m.width, m.height)
	}
	for i, value := range m.pixels {
		m.pixels[i] = float32(float64(value)-blurred[i]) * scale
	}
}

func (p *Probe) normalise(spectrum []complex128) {
	power := p.correlation(spectrum, spectrum)
	if !(power > 0) || math.IsInf(power, 0) {
		clear(spectrum)
		return
	}
	gain := complex(1/math.Sqrt(power), 0)
	for i := range spectrum {
		spectrum[i] *= gain
	}
}

// correlation is that of two spectra with no shift between them.
func (p *Probe) correlation(a, b []complex128) (sum float64) {
	for i, bin := range p.bins {
		sum += bin.count * (real(a[i])*real(b[i]) + imag(a[i])*imag(b[i]))
	}
	return sum
}

// meanPower is each bin's, over the views.
func (p *Probe) meanPower() []float64 {
	power := make([]float64, len(p.bins))
	for _, spectrum := range p.spectra {
		for i, value := range spectrum {
			power[i] += squared(value) / float64(len(p.spectra))
		}
	}
	return power
}

// whiten gives every specimen the same radial spectrum, so that peaks have one width and one threshold serves all.
func (p *Probe) whiten() {
	const rings = 16
	ringOf := func(b bin) int { return int(math.Hypot(b.kx, b.ky) / probeLimit * rings) }
	var sums, counts [rings]float64
	for i, power := range p.meanPower() {
		sums[ringOf(p.bins[i])] += power
		counts[ringOf(p.bins[i])]++
	}
	floor := 1e-3 * slices.Max(sums[:]) / float64(len(p.bins))
	gains := make([]complex128, len(p.bins))
	for i, b := range p.bins {
		if power := sums[ringOf(b)]/counts[ringOf(b)] + floor; power > 0 {
			gains[i] = complex(math.Sqrt(bandPower(b.kx*b.kx+b.ky*b.ky)/power), 0)
		}
	}
	for _, spectrum := range p.spectra {
		for i := range spectrum {
			spectrum[i] *= gains[i]
		}
		p.normalise(spectrum)
	}
	variance := 0.0
	for i, power := range p.meanPower() {
		variance += p.bins[i].count * power * power
	}
	const taperLoss = 1.2 // The taper and the padding leave fewer independent pixels.
	p.noise = taperLoss * math.Sqrt(variance)
}

// bandPower is the power that whitening leaves at the square of a frequency.
func bandPower(square float64) float64 {
	return -math.Expm1(-square/(2*probeLow*probeLow)) * math.Exp(-square/(2*probeHigh*probeHigh))
}

// match is the correlation of two views at every shift.
type match struct {
	from, to int // views
	image        // circular; its peak is at the place of to's content less that of from's
	best     float64
}

// matches correlates each of some pairs of views.
func (p *Probe) matches(pairs [][2]int) ([]match, error) {
	matches := make([]match, len(pairs))
	return matches, p.runner.each(len(pairs), func(worker, i int) error {
		plan, from, to := p.plan(worker), p.spectra[pairs[i][0]], p.spectra[pairs[i][1]]
		product, size := make([]complex128, plan.NY*plan.Columns), complex(float64(plan.NX*plan.NY), 0)
		for j, b := range p.bins {
			product[b.index] = to[j] * complex(real(from[j]), -imag(from[j])) * size
		}
		m := match{from: pairs[i][0], to: pairs[i][1], image: newImage(p.width, p.height)}
		m.setFromSpectrum(plan, product)
		m.best = m.atShift(m.peak())
		matches[i] = m
		return nil
	})
}

// atShift interpolates, in a copy's pixels. Views that lie half a field apart share nothing.
func (m match) atShift(x, y float64) (sum float64) {
	if !(2*math.Abs(x) <= float64(m.width+1) && 2*math.Abs(y) <= float64(m.height+1)) {
		return 0
	}
	left, top := math.Floor(x), math.Floor(y)
	wx, wy := cubicWeights(float32(x-left)), cubicWeights(float32(y-top))
	for j := range 4 {
		row := m.row((int(top) + j - 1 + m.height) % m.height)
		for i := range 4 {
			sum += float64(wy[j] * wx[i] * row[(int(left)+i-1+m.width)%m.width])
		}
	}
	return sum
}

// isPlain tells a peak that chance, which reaches about 4 deviations somewhere in a field, can't have made.
func (p *Probe) isPlain(correlation float64) bool { return correlation > 6*p.noise }
