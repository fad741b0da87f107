package movie

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// A fraction is one frame, or a run of frames that were added up. Its spectrum is taken to be its share of one specimen's,
// shifted, plus noise. With the specimen unknown, the log-likelihood of the shifts is the power of the aligned
// sum, weighted in each ring by signal / (noise (noise + signal)). The data give both powers. A ring counts only once its
// fractions agree, so no filter has to be chosen.

// bandLimits are the highest frequencies of the fit's stages, in cycles a binned pixel.
// The low ones reach far, and the high ones are precise.
var bandLimits = []float64{1. / 96, 1. / 48, 1. / 24, 1. / 12, 1. / 6, 1. / 3}

// tracker measures the drift in movies of one size.
type tracker struct {
	binning int
	binned  []image     // for each worker
	plans   []*fft.Plan // likewise
	tapers  [2][]float64
	rings   []ring
}

// ring holds the Fourier coefficients in half an octave of frequencies.
type ring struct {
	highest float64 // cycles a binned pixel
	waves   []wave
	spectra [maxFractions][]complex64 // a value for each wave
}

// wave is a coefficient's place in a spectrum, and its frequency in cycles a binned pixel.
type wave struct {
	column, row int32
	kx, ky      float32
}

// trackingBinning gives pixels of about 5 Å, since frames have no signal at finer scales, or coarser ones if the frames are very large.
// The pixel size is in Å, or 0 if unknown.
func (s *Series) trackingBinning(pixelSize float64) int {
	const aim, longest, shortest = 5, 1024, 64
	width, height := s.Header.NX, s.Header.NY
	binning := (max(width, height) + longest - 1) / longest
	if pixelSize > 0 {
		binning = max(binning, int(math.Round(min(aim/pixelSize, longest))))
	}
	return max(1, min(binning, min(width, height)/shortest))
}

func newTracker(width, height, binning, workers int) *tracker {
	const lowestCycles, ringsInStage = 2.5, 2
	t := &tracker{binning: binning, tapers: [2][]float64{taper(width / binning), taper(height / binning)}}
	for range workers {
		t.binned = append(t.binned, imageops.NewImage(width/binning, height/binning))
		t.plans = append(t.plans, fft.NewPlan(fft.GoodSize(max(2, width/binning)), fft.GoodSize(height/binning), 1))
	}
	plan := t.plans[0]
	highest := bandLimits[len(bandLimits)-1]
	// The lowest frequencies hold the beam's profile, and the axes hold the camera's stripes. Neither drifts with the specimen.
	lowest := lowestCycles / float64(min(plan.NX, plan.NY))
	for index := range plan.NY * plan.Columns {
		kx, ky, _ := plan.Frequency(index)
		frequency := math.Hypot(kx, ky)
		if kx == 0 || ky == 0 || frequency < lowest || frequency >= highest {
			continue
		}
		number := int(ringsInStage * math.Log2(highest/frequency))
		for len(t.rings) <= number {
			t.rings = append(t.rings, ring{highest: highest * math.Exp2(-float64(len(t.rings))/ringsInStage)})
		}
		w := wave{int32(index % plan.Columns), int32(index / plan.Columns), float32(kx), float32(ky)}
		t.rings[number].waves = append(t.rings[number].waves, w)
	}
	for _, plan := range t.plans {
		plan.UsedColumns = min(plan.Columns, int(highest*float64(plan.NX))+1)
	}
	return t
}

// taper falls smoothly to 0 at the ends of a line, whose edges would otherwise match best with no shift.
func taper(length int) []float64 {
	weights := make([]float64, length)
	for i := range weights {
		fromEdge := (float64(min(i, length-1-i)) + 0.5) / (0.1 * float64(length))
		weights[i] = (1 - math.Cos(math.Pi*min(fromEdge, 1))) / 2
	}
	return weights
}

// add keeps a fraction's spectrum, and returns its mean. Each worker may add another fraction at one time.
func (t *tracker) add(worker, fraction int, frame image) (mean float64) {
	binned, plan := t.binned[worker], t.plans[worker]
	binInto(binned, frame, t.binning, 0, 0)
	for _, value := range binned.Pixels {
		mean += float64(value)
	}
	mean /= float64(len(binned.Pixels))
	spectrum := plan.Forward(func(x, y, _ int) float64 {
		if x >= binned.Width || y >= binned.Height {
			return 0
		}
		return (float64(binned.Pixels[y*binned.Width+x]) - mean) * t.tapers[0][x] * t.tapers[1][y]
	})
	for i := range t.rings {
		values := t.rings[i].spectra[fraction][:0]
		for _, w := range t.rings[i].waves {
			values = append(values, complex64(spectrum[int(w.row)*plan.Columns+int(w.column)]))
		}
		t.rings[i].spectra[fraction] = values
	}
	return mean
}

// track returns where the specimen lies in each fraction that was added, as x and y in the frames' pixels from its mean place.
// The shares are the fractions' parts of the movie's electrons, and add up to 1.
func (t *tracker) track(shares []float64) [][2]float64 {
	path := make([][2]float64, len(shares))
	if 1-floats.Dot(shares, shares) < 1e-3 {
		return path // One fraction has all the electrons.
	}
	path, agreement := t.fit(path, shares, bandLimits)
	if start := t.search(len(shares)); start != nil && !endAlike(start, path) {
		const margin = 5 // of the log-likelihood, which a second try may gain by chance
		if rival, rivalAgreement := t.fit(start, shares, bandLimits[len(bandLimits)-1:]); rivalAgreement > agreement+margin {
			path = rival
		}
	}
	for i := range path {
		path[i] = [2]float64{path[i][0] * float64(t.binning), path[i][1] * float64(t.binning)}
	}
	return path
}

// endAlike reports whether two paths lead equally far in the same direction, to within a binned pixel.
func endAlike(a, b [][2]float64) bool {
	last := len(a) - 1
	return math.Hypot(a[last][0]-a[0][0]-b[last][0]+b[0][0], a[last][1]-a[0][1]-b[last][1]+b[0][1]) < 1
}

// fit improves a path in binned pixels, in a stage for each limit of frequency. It also returns the fractions' agreement there.
func (t *tracker) fit(path [][2]float64, shares, limits []float64) (_ [][2]float64, agreement float64) {
	const stepsInStage, settled = 6, 0.003 // cycles at the stage's limit
	paths := newPathPrior(len(shares))
	for _, limit := range limits {
		for range stepsInStage {
			near := t.measure(path, shares, limit)
			next := paths.likeliest(path, shares, near)
			moved := 0.0
			for i := range path {
				moved = max(moved, math.Hypot(next[i][0]-path[i][0], next[i][1]-path[i][1]))
			}
			path, agreement = next, near.agreement
			if moved*limit < settled {
				break
			}
		}
	}
	return path, agreement
}

// likelihood describes the log-likelihood near a path. Between fractions i and j of shares a, its curvature is
// that of the whole movie times a[i] (δ[i,j] - a[j]).
type likelihood struct {
	slopes    [][2]float64 // by each fraction's x and y
	curvature [2][2]float64
	agreement float64 // the log-likelihood on the path, over that of fractions that share nothing
}

// measure returns the likelihood near a path, from the rings up to a frequency.
func (t *tracker) measure(path [][2]float64, shares []float64, limit float64) likelihood {
	// The power of a sum is that of each fraction with itself, which has the noise, and this share of the signal's.
	crossShare := 1 - floats.Dot(shares, shares)
	phases := t.phases(path)
	l := likelihood{slopes: make([][2]float64, len(path))}
	isotropic := 0.0
	for i := range t.rings {
		r := &t.rings[i]
		if r.highest > 1.01*limit || len(r.waves) == 0 {
			continue
		}
		sums := r.measure(phases)
		count := float64(len(r.waves))
		signal := sums.cross / crossShare / count
		noise := max(sums.power/count-signal, 1e-4*signal)
		if chance := noise / math.Sqrt(count*crossShare); !(signal > 2.5*chance) {
			continue
		}
		weight := signal / (noise * (noise + signal))
		// Each wave has one sum, with the signal and the noise, and differences between the fractions with only the noise.
		fractions := float64(len(path))
		mean := noise + signal/fractions
		l.agreement += count * (fractions*math.Log(mean/noise) - math.Log1p(signal/noise))
		for axis := range 2 {
			for fraction := range path {
				l.slopes[fraction][axis] -= 4 * math.Pi * weight * sums.lags[fraction][axis]
			}
			for other := range 2 {
				l.curvature[axis][other] += 8 * math.Pi * math.Pi * weight * sums.moments[axis][other] / crossShare
			}
		}
		isotropic += 4 * math.Pi * math.Pi * weight * signal * sums.squaredFrequencies
	}
	// A specimen of stripes says little along them, and noise could make that less than nothing.
	c := &l.curvature
	weakest := (c[0][0]+c[1][1])/2 - math.Hypot((c[0][0]-c[1][1])/2, c[0][1])
	for axis := range 2 {
		c[axis][axis] += max(0, 0.1*isotropic-weakest)
	}
	return l
}

// phases returns the factors that undo each fraction's shift, by a spectrum's column and by its row.
func (t *tracker) phases(path [][2]float64) [][2][]complex64 {
	plan := t.plans[0]
	phases := make([][2][]complex64, len(path))
	for fraction, shift := range path {
		for axis, size := range [2]int{plan.NX, plan.NY} {
			for k := range size {
				phase := cmplx.Rect(1, 2*math.Pi*fft.Frequency(k, size)*shift[axis])
				phases[fraction][axis] = append(phases[fraction][axis], complex64(phase))
			}
		}
	}
	return phases
}

// ringSums are sums over a ring's waves, once the fractions are aligned.
type ringSums struct {
	power              float64                  // of the fractions' sum
	cross              float64                  // that power less each fraction's own
	moments            [2][2]float64            // the cross power times two components of the frequency
	lags               [maxFractions][2]float64 // each fraction's phase against the sum, times the amplitudes and the frequency
	squaredFrequencies float64
}

func (r *ring) measure(phases [][2][]complex64) (sums ringSums) {
	squared := func(z complex64) float64 {
		return float64(real(z))*float64(real(z)) + float64(imag(z))*float64(imag(z))
	}
	aligned := make([]complex64, len(phases))
	for i, w := range r.waves {
		var total complex64
		own := 0.0
		for fraction := range aligned {
			aligned[fraction] = r.spectra[fraction][i] * phases[fraction][0][w.column] * phases[fraction][1][w.row]
			total += aligned[fraction]
			own += squared(aligned[fraction])
		}
		kx, ky := float64(w.kx), float64(w.ky)
		for fraction, value := range aligned {
			lag := float64(real(total))*float64(imag(value)) - float64(imag(total))*float64(real(value))
			sums.lags[fraction][0] += kx * lag
			sums.lags[fraction][1] += ky * lag
		}
		cross := squared(total) - own
		sums.power += squared(total)
		sums.cross += cross
		sums.moments[0][0] += kx * kx * cross
		sums.moments[0][1] += kx * ky * cross
		sums.moments[1][1] += ky * ky * cross
		sums.squaredFrequencies += kx*kx + ky*ky
	}
	sums.moments[1][0] = sums.moments[0][1]
	return sums
}

func squared(z complex64) float64 {
	return float64(real(z))*float64(real(z)) + float64(imag(z))*float64(imag(z))
}
