package ctf

import (
	"math"
	"math/cmplx"
	"slices"
)

// fit refines a candidate. Its likelihood is the correlation of -cos 2χ with each bin's excess over the background. That correlation is the
// real part of a sum of phasors, and χ is a sum of terms. So the sectors and the strips can be summed once for many trials of the defocus.
type fit struct {
	*Spectra
	phases     phases
	centre     float64 // the median defocus
	first, end int     // the shells that have an excess

	heights     []float64 // the rings' height in each shell, up to the shell where they have faded
	rings       int       // how many rings stand clear of the noise
	defoci      []float64
	known       []int      // the views whose defocus has been found
	backgrounds []float64  // for each view, the defocus that was assumed when its background was removed
	astigmatism complex128 // half of the astigmatism, at twice its azimuth
	shift       float64    // of a phase plate, in radians
	slope       slope
}

// newFit starts a fit from a candidate. It will overwrite the strips' excess, so any earlier fit is no longer valid.
func newFit(s *Spectra, p phases, start candidate) *fit {
	f := &fit{Spectra: s, phases: p, centre: start.defocus, shift: start.shift, known: start.views}
	f.defoci = slices.Repeat([]float64{start.defocus}, len(s.views))
	f.backgrounds = make([]float64, len(s.views))
	_, f.first, f.end = f.shellsAt(start.defocus)
	return f
}

// shellsAt returns each shell's χ at a defocus, and the shells from first to before end whose rings can be fitted.
func (f *fit) shellsAt(defocus float64) (phase []float64, first, end int) {
	phase, end = f.phasesAt(f.phases, defocus, f.shift)
	// Inside the first zero, the spectrum shows the specimen more than the microscope. A large phase shift brings that zero so near to
	// the origin that too few shells lie inside it to fit a background, so the fit then starts at the second zero.
	zero := math.Pi
	if f.shift > radians(100) {
		zero = 2 * math.Pi
	}
	first, _ = slices.BinarySearch(phase[:end], zero)
	return phase, first, end
}

// removeBackgrounds sets each view's excess. It redoes a view whose defocus has moved far since the last time,
// because a background that assumes finer rings removes much of the coarser ones.
func (f *fit) removeBackgrounds() {
	const far = 0.2 // as a share of the defocus
	for i, view := range f.views {
		if math.Abs(f.defoci[i]-f.backgrounds[i]) <= far*f.backgrounds[i] {
			continue
		}
		f.backgrounds[i] = f.defoci[i]
		phase, first, end := f.shellsAt(f.defoci[i])
		first, end = max(first, f.first), min(end, f.end)
		background := f.pooled(i).background(phase, first, end)
		for j := range view.strips {
			view.strips[j].excess = f.excessOf(view.strips[j], background, first, end)
		}
	}
}

// excessOf returns a strip's excess over the background in the shells from first to before end, and 0 elsewhere.
func (f *fit) excessOf(s strip, background []float64, first, end int) []float32 {
	const outlier = 8 // standard errors; higher peaks, as from crystalline ice, are clipped
	var total, counts float64
	for bin := first * sectors; bin < end*sectors; bin++ {
		total += float64(s.power[bin]) / background[bin/sectors]
		counts += s.tiles * f.counts[bin]
	}
	excess := make([]float32, len(s.power))
	for bin := first * sectors; total > 0 && bin < end*sectors; bin++ {
		count := s.tiles * f.counts[bin]
		excess[bin] = float32(min(float64(s.power[bin])/background[bin/sectors]*counts/total-count, count+outlier*math.Sqrt(count)))
	}
	return excess
}

// bySector returns the defocus that an astigmatism adds in each sector.
func bySector(astigmatism complex128) (added [sectors]float64) {
	for sector := range added {
		added[sector] = real(astigmatism * cmplx.Rect(1, -2*math.Pi*float64(sector)/sectors))
	}
	return added
}

// phasor returns the factor by which added defocus multiplies exp(2iχ) in a shell.
func (f *fit) phasor(defocus float64, shell int) complex128 {
	return cmplx.Rect(1, 2*f.phases.perDefocus*defocus*f.squared[shell])
}

// profile averages the bins of the views that have a defocus, each at its own χ.
func (f *fit) profile() (p profile) {
	added := bySector(f.astigmatism)
	for _, i := range f.known {
		view := f.views[i]
		slope := f.slope.at(view.tilt)
		for _, strip := range view.strips {
			for bin := f.first * sectors; bin < f.end*sectors; bin++ {
				defocus := f.defoci[i] + slope*strip.across + added[bin%sectors]
				p.add(f.phases.at(defocus, f.squared[bin/sectors])+f.shift, float64(strip.excess[bin]), strip.tiles*f.counts[bin])
			}
		}
	}
	return p
}

// measureHeights sets each shell's weight to the height of its rings. It leaves out the shells far past the last clear ring.
func (f *fit) measureHeights() {
	const clearly = 2.5 // standard errors, for a ring together with the next two
	rings := f.profile().rings()
	for f.rings = min(1, len(rings)); f.rings < len(rings); f.rings++ {
		var sum, precision float64
		for _, ring := range rings[f.rings:min(f.rings+3, len(rings))] {
			sum += ring.amplitude * ring.precision
			precision += ring.precision
		}
		if sum <= clearly*math.Sqrt(precision) {
			break
		}
	}
	heights := falling(rings[min(1, len(rings)):min(len(rings), 3*f.rings/2+2)])
	f.heights = make([]float64, f.first, f.end)
	for shell := f.first; shell < f.end; shell++ {
		// The first ring lies on the specimen's steepest slope, so it counts no more than the second.
		ring := max(0, int((f.phases.at(f.centre, f.squared[shell])+f.shift)/math.Pi-1.5))
		if ring >= len(heights) || heights[ring] <= 0 {
			break
		}
		f.heights = append(f.heights, heights[ring])
	}
}

// falling returns the least-squares fit to the rings' amplitudes that never rises.
func falling(rings []ring) []float64 {
	heights := make([]float64, 0, len(rings))
	for len(heights) < len(rings) {
		// The next level is the highest mean of any run that starts here.
		var sum, precision float64
		level, length := math.Inf(-1), 0
		for i, ring := range rings[len(heights):] {
			sum += ring.amplitude * ring.precision
			precision += ring.precision
			if mean := sum / max(precision, 1e-9); mean >= level {
				level, length = mean, i+1
			}
		}
		heights = append(heights, slices.Repeat([]float64{level}, length)...)
	}
	return heights
}

// sumSectors returns phasors [view][strip][shell]. They include the rings' heights, and every term of χ except
// the mean defocus and a phase plate's shift.
func (f *fit) sumSectors() [][][]complex128 {
	turns := make([]complex128, len(f.heights)*sectors)
	added := bySector(f.astigmatism)
	for bin := f.first * sectors; bin < len(turns); bin++ {
		turns[bin] = cmplx.Rect(-f.heights[bin/sectors], 2*f.phases.at(added[bin%sectors], f.squared[bin/sectors]))
	}
	sums := make([][][]complex128, len(f.views))
	for i, view := range f.views {
		for _, strip := range view.strips {
			sum := make([]complex128, len(f.heights))
			for bin, turn := range turns {
				sum[bin/sectors] += complex(float64(strip.excess[bin]), 0) * turn
			}
			sums[i] = append(sums[i], sum)
		}
	}
	return sums
}

// scan is each view's correlation at evenly spaced defoci.
type scan struct {
	least, step float64
	curves      [][]complex128 // [view][trial]; a phase plate's shift turns their phase
	variances   []float64      // the variance that noise gives each view's curve; 0 for a blank view
}

// scanNear scans the present defoci, widened by the usual error of focusing.
func (f *fit) scanNear(sums [][][]complex128, slope slope) scan {
	reach := max(1.2e4, f.centre/3)
	least := slices.Min(f.defoci)
	return f.scan(sums, slope, max(least-reach, least/3), slices.Max(f.defoci)+reach)
}

// scanFar scans every defocus that a failed autofocus may have reached. It takes several times as long as scanNear.
func (f *fit) scanFar(sums [][][]complex128) scan {
	const reach = 8e4
	return f.scan(sums, f.slope, min(leastDefocus, f.centre/3), f.centre+reach)
}

func (f *fit) scan(sums [][][]complex128, slope slope, least, most float64) scan {
	const radiansApart = 0.6 // the phase between two trials, in the finest ring
	s := scan{least: least, step: radiansApart / (2 * f.phases.perDefocus * f.squared[len(f.heights)-1])}
	perTile := 0.0
	for bin := range len(f.heights) * sectors {
		perTile += f.counts[bin] * f.heights[bin/sectors] * f.heights[bin/sectors] / 2
	}
	for i, view := range f.views {
		curve := make([]complex128, int((most-least)/s.step)+1)
		gradient := slope.at(view.tilt)
		for shell := f.first; shell < len(f.heights); shell++ {
			var sum complex128
			for j, strip := range view.strips {
				sum += sums[i][j][shell] * f.phasor(s.least+gradient*strip.across, shell)
			}
			turn := f.phasor(s.step, shell)
			for trial := range curve {
				curve[trial] += sum
				sum *= turn
			}
		}
		s.curves = append(s.curves, curve)
		s.variances = append(s.variances, perTile*float64(len(f.corners)*min(1, len(view.strips))))
	}
	return s
}

// prior is the distribution of one view's defocus, as the other views predict it. Its tails are heavy, since focusing can fail.
type prior struct{ centre, spread float64 }

// logarithm returns the log odds of a defocus against the centre. A failed focus may lie anywhere, so the odds level off
// where rings of 4.5 standard errors outweigh them. Noise seldom gives such rings anywhere in a scan.
func (p prior) logarithm(defocus float64) float64 {
	const anywhere = -10
	off := (defocus - p.centre) / p.spread
	return max(anywhere, -2*math.Log1p(off*off/3))
}

// peak is the best defocus for some views together.
type peak struct {
	defocus float64
	score   float64 // the correlation, in standard errors
}

func (s scan) peak(views []int, shift float64, expected prior) peak {
	turn := cmplx.Rect(1, 2*shift)
	variance := 1e-30
	scores := make([]float64, len(s.curves[0]))
	for _, view := range views {
		variance += s.variances[view]
		for trial, value := range s.curves[view] {
			scores[trial] += real(value * turn)
		}
	}
	likelihoods := make([]float64, len(scores))
	for trial := range scores {
		scores[trial] /= math.Sqrt(variance)
		likelihoods[trial] = scores[trial]*math.Abs(scores[trial])/2 + expected.logarithm(s.least+float64(trial)*s.step)
	}
	best := slices.Index(likelihoods, slices.Max(likelihoods))
	if best < 1 || best == len(scores)-1 {
		return peak{expected.centre, 0}
	}
	between := vertex(likelihoods[best-1], likelihoods[best], likelihoods[best+1])
	return peak{s.least + (float64(best)+between)*s.step, scores[best] + between*(scores[best+1]-scores[best-1])/4}
}

// score returns one view's correlation at a defocus within the scan, in standard errors.
func (s scan) score(view int, shift, defocus float64) float64 {
	trial := int(math.Round((defocus - s.least) / s.step))
	return real(s.curves[view][trial]*cmplx.Rect(1, 2*shift)) / math.Sqrt(s.variances[view])
}

// vertex returns where the parabola through values at -1, 0 and 1 peaks. The middle value must be the highest.
func vertex(before, at, after float64) float64 {
	return (after - before) / max(2*(2*at-before-after), 1e-30)
}

// likelihood returns the log likelihood of the whole series, with each view at its best defocus.
func (s scan) likelihood(shift float64, expected prior) (sum float64) {
	for view := range s.curves {
		score := max(0, s.peak([]int{view}, shift, expected).score)
		sum += score * score / 2
	}
	return sum
}

// clearOdds is the log odds that a hand, an astigmatism or a phase shift needs to be believed.
const clearOdds = 8

// chooseSlope finds the hand and the specimen's own tilt, or sets no slope if the hand is unclear.
func (f *fit) chooseSlope(sums [][][]complex128, expected prior) {
	const mostOffset, offsetStep = 24, 4
	var best [2]slope
	var likelihoods [2]float64
	for i, hand := range []int{1, -1} {
		for offset := -mostOffset; offset <= mostOffset; offset += offsetStep {
			trial := slope{hand, float64(offset)}
			// Most specimens are within 10° of level.
			likelihood := f.scanNear(sums, trial).likelihood(f.shift, expected) - trial.offset*trial.offset/200
			if likelihood > likelihoods[i] {
				best[i], likelihoods[i] = trial, likelihood
			}
		}
	}
	switch odds := likelihoods[0] - likelihoods[1]; {
	case max(likelihoods[0], likelihoods[1]) < f.scanNear(sums, slope{}).likelihood(f.shift, expected):
		// Neither hand fits, as when the tilt axis is wrong, so the odds between the two mean nothing.
		f.slope = slope{}
	case odds > clearOdds:
		f.slope = best[0]
	case odds < -clearOdds:
		f.slope = best[1]
	default:
		f.slope = slope{}
	}
}

// chooseShift finds a phase plate's shift. A shift must raise the whole likelihood by a factor, since the specimen's own spectrum moves the
// first rings a little. That spectrum falls with frequency, which mimics a shift just short of 180°, so large shifts need a larger factor.
func (f *fit) chooseShift(s scan, expected prior) {
	const least, most, step = 15.0, 165.0, 5.0 // degrees
	const smallFactor, largeFactor = 1.03, 1.1
	likelihood := func(shift float64) float64 { return s.likelihood(radians(shift), expected) }
	best, highest := least, 0.0
	for shift := least; shift <= most; shift += step {
		if value := likelihood(shift); value > highest {
			best, highest = shift, value
		}
	}
	factor := smallFactor
	if best > 90 {
		factor = largeFactor
	}
	f.shift = 0
	if highest > factor*likelihood(0)+clearOdds {
		between := min(max(vertex(likelihood(best-step), highest, likelihood(best+step)), -1), 1)
		f.shift = radians(math.Round(best + step*between))
	}
}

// chooseAstigmatism fits one astigmatism for all views, since the lens doesn't change within a series.
func (f *fit) chooseAstigmatism() {
	const most = 2500 // Å, for half of the astigmatism
	const steps = 10  // trials on each side of the centre
	sums := make([]complex128, len(f.heights)*sectors)
	for i, view := range f.views {
		for _, strip := range view.strips {
			defocus := f.defoci[i] + f.slope.at(view.tilt)*strip.across
			for shell := f.first; shell < len(f.heights); shell++ {
				turn := cmplx.Rect(-f.heights[shell], 2*(f.phases.at(defocus, f.squared[shell])+f.shift))
				for bin := shell * sectors; bin < (shell+1)*sectors; bin++ {
					sums[bin] += complex(float64(strip.excess[bin]), 0) * turn
				}
			}
		}
	}
	likelihood := func(astigmatism complex128) (sum float64) {
		added := bySector(astigmatism)
		for bin := f.first * sectors; bin < len(sums); bin++ {
			sum += real(sums[bin] * f.phasor(added[bin%sectors], bin/sectors))
		}
		return sum
	}
	f.astigmatism = 0
	best := likelihood(0) + clearOdds
	for _, step := range []float64{most / steps, most / steps / steps} {
		centre := f.astigmatism
		for x := -steps; x <= steps; x++ {
			for y := -steps; y <= steps; y++ {
				trial := centre + complex(step*float64(x), step*float64(y))
				if value := likelihood(trial); value > best {
					f.astigmatism, best = trial, value
				}
			}
		}
	}
}
