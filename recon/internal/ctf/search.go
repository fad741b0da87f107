package ctf

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
)

// The defocus is searched in this range, unless [Spectra.SearchUpTo] widens it.
const leastDefocus, usualMostDefocus = 3e3, 15e4

// leastLikeness is the likeness that a candidate needs.
const leastLikeness = 4

// SearchUpTo widens the search to include a defocus.
func (s *Spectra) SearchUpTo(defocus float64) {
	s.mostDefocus = max(s.mostDefocus, min(defocus, mrcio.MaxDefocus))
}

// leastRings is how many zeros a spectrum must show. A specimen's own spectrum can have a dip or two.
const leastRings = 3

// stepsPerRing is how finely a profile samples χ.
const stepsPerRing = 8

// profile is a spectrum's excess over its background, by χ. Ring n, from 0, is centred on the zero at (n + 1) π.
type profile []struct{ excess, counts, template float64 } // sums, weighted by the counts

// add adds a sample, whose excess has been multiplied by its counts already.
func (p *profile) add(phase, weighted, counts float64) {
	step := int(math.Floor((phase/math.Pi - 0.5) * stepsPerRing))
	if step < 0 {
		return
	}
	for len(*p) <= step {
		*p = append(*p, make(profile, stepsPerRing)...)
	}
	at := &(*p)[step]
	at.excess += weighted
	at.counts += counts
	at.template -= counts * math.Cos(2*phase)
}

// ring is the fit of -cos 2χ to one ring of a profile.
type ring struct {
	amplitude   float64
	precision   float64 // 1 over the variance that noise gives the amplitude
	correlation float64
	steps       int // how many of the ring's steps have samples
}

func (p profile) rings() (rings []ring) {
	for steps := range slices.Chunk(p, stepsPerRing) {
		var excess, template, counts []float64
		for _, step := range steps {
			if step.counts > 0 {
				excess = append(excess, step.excess/step.counts)
				template = append(template, step.template/step.counts)
				counts = append(counts, step.counts)
			}
		}
		r := ring{steps: len(counts)}
		if correlation := stat.Correlation(template, excess, counts); r.steps >= stepsPerRing/2 && math.Abs(correlation) < 2 {
			_, r.amplitude = stat.LinearRegression(template, excess, counts, false)
			r.precision = floats.Sum(counts) * stat.PopVariance(template, counts)
			r.correlation = correlation
		}
		rings = append(rings, r)
	}
	return rings
}

// phasesAt returns each shell's χ, and the end of the shells in which a tile still resolves the rings.
func (s *Spectra) phasesAt(p phases, defocus, shift float64) (phase []float64, end int) {
	const leastPixels = 1.6 // between rings
	phase = make([]float64, len(s.squared))
	for shell, squared := range s.squared {
		phase[shell] = p.at(defocus, squared) + shift
		rate := 2 * math.Sqrt(squared) * (p.perDefocus*defocus - 2*p.spherical*squared) / (float64(s.side) * s.pixel)
		if end == shell && rate > 0 && rate < math.Pi/leastPixels {
			end++
		}
	}
	return phase, end
}

// candidate is a defocus and phase shift for some views together.
type candidate struct {
	defocus, shift float64
	// likeness is how well the spectrum has the shape of rings, in standard errors. Each ring has the same weight, so one strong
	// feature of the specimen can't pass for several rings. It is 0 if the rings are no higher than noise.
	likeness float64
	views    []int // the views whose spectra were summed
}

// candidates lists the defoci that a fit may start from. Steep views blur their rings until the slope is known, and the focus may
// drift. So it tries all views, then the least tilted fifth, and then the few least tilted views singly.
func (s *Spectra) candidates(p phases) (found []candidate) {
	const mostAlone = 3
	const lonePenalty = 0.5 // Among many single views, one is more likely to show rings by chance.
	flattest := s.nearestTo(0)
	try := func(views []int, least float64) {
		if c := s.search(p, s.pooled(views...)); c.likeness >= least {
			c.views = views
			found = append(found, c)
		}
	}
	try(flattest, leastLikeness)
	try(flattest[:(len(flattest)+4)/5], leastLikeness)
	for i := range min(mostAlone, len(flattest)) {
		try(flattest[i:i+1], leastLikeness+lonePenalty)
	}
	return found
}

// nearestTo lists the views that aren't blank, by their distance from a tilt.
func (s *Spectra) nearestTo(tilt float64) (views []int) {
	for i, view := range s.views {
		if len(view.strips) > 0 {
			views = append(views, i)
		}
	}
	slices.SortStableFunc(views, func(a, b int) int { return cmp.Compare(math.Abs(s.views[a].tilt-tilt), math.Abs(s.views[b].tilt-tilt)) })
	return views
}

// search returns the defocus and phase shift whose first rings best match a spectrum.
func (s *Spectra) search(p phases, spectrum radial) (best candidate) {
	// A phase plate is rare, and mustn't win by chance. No shift is more than 15° from one that is tried.
	const step, shiftStep, platePenalty = 1.007, 30, 0.5
	// A plate is used near focus. Far from it, a free shift would fit the evenly spaced dips of a lone sphere's spectrum.
	const mostWithPlate = 6e4
	for defocus := leastDefocus; defocus <= s.mostDefocus; defocus *= step {
		for shift := 0.0; shift == 0 || shift < 180 && defocus <= mostWithPlate; shift += shiftStep {
			likeness := s.likeness(p, spectrum, defocus, radians(shift))
			if shift != 0 {
				likeness -= platePenalty
			}
			if likeness > best.likeness {
				best = candidate{defocus: defocus, shift: radians(shift), likeness: likeness}
			}
		}
	}
	return best
}

func (s *Spectra) likeness(p phases, spectrum radial, defocus, shift float64) (best float64) {
	const mostRings, aboveNoise, plainly = 12, 5, 0.4
	phase, end := s.phasesAt(p, defocus, shift)
	first, _ := slices.BinarySearch(phase[:end], math.Pi/2)
	end, _ = slices.BinarySearch(phase[:end], (mostRings+0.5)*math.Pi)
	if end == 0 || phase[end-1] < (leastRings+0.25)*math.Pi {
		return 0
	}
	var excess profile
	background := spectrum.background(phase, first, end)
	for shell := first; shell < end; shell++ {
		if counts := spectrum.counts[shell]; counts > 0 {
			excess.add(phase[shell], counts*(spectrum.power[shell]/background[shell]-1), counts)
		}
	}
	var correlations, chance, height float64
	for n, ring := range excess.rings() {
		// The first two rings are the strongest, so if they are missing, any later ones are noise.
		if ring.precision == 0 || n < 2 && ring.correlation < plainly {
			break
		}
		correlations += ring.correlation
		chance += 1 / float64(ring.steps-1)
		height += ring.amplitude * math.Sqrt(ring.precision)
		if n+1 >= leastRings && height > aboveNoise*math.Sqrt(float64(n+1)) {
			best = max(best, correlations/math.Sqrt(chance))
		}
	}
	return best
}
