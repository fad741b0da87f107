package prepare

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/recon/fft"
	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// A view's profile along a direction is its sum across that direction. Tilting moves nothing along the axis, so all views
// have the same profile there: their common line. [axisEvidence] asks what share of the detail survives a tilt, which suits a slab.
// A needle's outline survives it in every direction, so [profileChanges] asks instead where the profiles change least.

const (
	profileLag   = 45 // degrees between the views that are compared
	profileViews = 32 // the most that are compared
	profileSlack = 4  // the most by which a profile is shifted onto another, in a copy's pixels
	// mostLost is the share of the profile along the true axis that may still change, because tilting brings more of a slab into view.
	mostLost = 0.25
)

// profileChange measures how the profiles along one direction differ between views, at their best shift and scale.
type profileChange struct {
	power float64 // of a profile
	near  float64 // the change between neighbours, which is mostly noise
	far   float64 // the change over profileLag
}

// lost returns the share of the specimen's profile that the tilt changes.
func (c profileChange) lost() float64 { return max(0, c.far-c.near) / (c.power - c.near) }

// profileChanges has an entry for each step of direction, from y.
type profileChanges [axisSteps]profileChange

// commonLine returns the direction in degrees along which the views are plainly more alike than along y, if there is one.
func (changes *profileChanges) commonLine() (degrees float64, found bool) {
	const (
		leastAngle = 4    // degrees from y
		leastRatio = 1.5  // of the change along y to the least
		leastLoss  = 0.02 // radiation damage or saturation may cause this much
	)
	best := 0
	for step, change := range changes {
		if change.far < changes[best].far {
			best = step
		}
	}
	alongY, alongBest := changes[0], changes[best]
	degrees = math.Remainder(float64(best)*180/axisSteps, 180)
	isCommon := alongBest.power > 2*alongBest.near && alongBest.lost() < mostLost
	beatsY := alongY.far > leastRatio*alongBest.far && alongY.lost() > 2*alongBest.lost()+leastLoss
	return degrees, math.Abs(degrees) >= leastAngle && isCommon && beatsY
}

// changeAlongX reports whether tilting plainly changes the profile along x, as a turn about y must if there is any detail.
func (changes *profileChanges) changeAlongX() bool {
	alongX := changes[axisSteps/2]
	return alongX.far > 1.1*alongX.near && alongX.lost() > mostLost
}

// profileChanges compares the chain's views as they are stored. The result is all zeros if they span too few degrees.
func (c *chain) profileChanges() (*profileChanges, error) {
	const leastPairs = 4
	var views []int
	for place := 0; place < len(c.views); place += 1 + len(c.views)/(profileViews+1) {
		views = append(views, c.views[place])
	}
	var near, far [][2]int // places in views
	for from, view := range views {
		if from > 0 {
			near = append(near, [2]int{from - 1, from})
		}
		if to := slices.IndexFunc(views, func(other int) bool { return c.angles[other] >= c.angles[view]+profileLag }); to > from+2 {
			far = append(far, [2]int{from, to})
		}
	}
	changes := &profileChanges{}
	if len(far) < leastPairs {
		return changes, nil
	}
	copies := c.probe.copies
	size := fft.GoodSize(int(math.Hypot(float64(copies.NX), float64(copies.NY))) + 2*profileSlack)
	spectra := make([][axisSteps][]complex128, len(views))
	runner := c.probe.runner
	if err := runner.each(len(views), func(_, place int) {
		spectra[place] = profileSpectra(imageops.ViewOf(copies, views[place]), size)
	}); err != nil {
		return nil, err
	}
	whitenProfiles(spectra, size)
	shifts := newProfileShifts(len(spectra[0][0]), size)
	return changes, runner.each(axisSteps, func(_, step int) {
		change := &changes[step]
		for _, pair := range near {
			_, differs := shifts.compare(spectra[pair[0]][step], spectra[pair[1]][step])
			change.near += differs / float64(len(near))
		}
		for _, pair := range far {
			power, differs := shifts.compare(spectra[pair[0]][step], spectra[pair[1]][step])
			change.power += power / float64(len(far))
			change.far += differs / float64(len(far))
		}
	})
}

// profileSpectra returns the spectra of an image's profiles, padded to a size, up to [probeLimit].
//
// The image fades all the way to its top and bottom, where an aligned view has borders that differ from the next one's.
// That fade changes every view's profile along y alike. A fade towards the sides would not, so the one there is short.
func profileSpectra(m imageops.Image, size int) (spectra [axisSteps][]complex128) {
	const (
		sideFade = 0.1
		samples  = 4 // in a pixel; sharing pixels between coarser ones would blur slanting profiles more than upright ones
	)
	m = detailOf(m)
	for y := range m.Height {
		alongY := math.Sin(math.Pi * (float64(y) + 0.5) / float64(m.Height))
		for x := range m.Width {
			fromSide := (float64(min(x, m.Width-1-x)) + 0.5) / float64(m.Width)
			alongX := math.Sin(math.Pi / 2 * min(1, fromSide/sideFade))
			m.Row(y)[x] *= float32(alongY * alongY * alongX * alongX)
		}
	}
	transform := fourier.NewFFT(samples * size)
	profile := make([]float64, samples*size)
	for step := range spectra {
		sin, cos := math.Sincos(float64(step) * math.Pi / axisSteps)
		clear(profile)
		for y := range m.Height {
			at := float64(size-1)/2 + (float64(y)-float64(m.Height-1)/2)*cos + float64(m.Width-1)/2*sin
			for _, value := range m.Row(y) {
				profile[int(samples*at+0.5)] += float64(value)
				at -= sin
			}
		}
		spectra[step] = slices.Clone(transform.Coefficients(nil, profile)[:int(probeLimit*float64(size))])
	}
	return spectra
}

// whitenProfiles filters all profiles alike, so that the median direction has the spectrum that [probe.whiten] gives a view.
func whitenProfiles(spectra [][axisSteps][]complex128, size int) {
	usual := make([]float64, len(spectra[0][0]))
	for k := range usual {
		powers := make([]float64, axisSteps)
		for view := range spectra {
			for step, spectrum := range &spectra[view] {
				powers[step] += squared(spectrum[k])
			}
		}
		usual[k] = median(powers)
	}
	floor := 1e-3*slices.Max(usual) + math.SmallestNonzeroFloat32
	for k, power := range usual {
		frequency := float64(k) / float64(size)
		gain := complex(math.Sqrt(bandPower(frequency*frequency)/(power+floor)), 0)
		for view := range spectra {
			for _, spectrum := range &spectra[view] {
				spectrum[k] *= gain
			}
		}
	}
}

// profileShifts holds, for each shift in steps of half a pixel, the phases that it gives a spectrum.
type profileShifts [][]complex128

func newProfileShifts(count, size int) profileShifts {
	shifts := make(profileShifts, 4*profileSlack+1)
	for i := range shifts {
		for k := range count {
			shifts[i] = append(shifts[i], cmplx.Rect(1, math.Pi*float64(i-2*profileSlack)*float64(k)/float64(size)))
		}
	}
	return shifts
}

// compare returns the geometric mean of two profiles' powers, and the part of it that they don't share at their best shift.
func (shifts profileShifts) compare(a, b []complex128) (power, change float64) {
	var powerA, powerB float64
	shared := make([]float64, len(shifts))
	for k := range a {
		powerA += squared(a[k])
		powerB += squared(b[k])
		product := a[k] * cmplx.Conj(b[k])
		for i, phases := range shifts {
			shared[i] += real(product * phases[k])
		}
	}
	best := floats.MaxIdx(shared)
	peak := shared[best]
	if best > 0 && best+1 < len(shared) {
		_, rise := imageops.Vertex(shared[best-1], peak, shared[best+1])
		peak += rise
	}
	power = math.Sqrt(powerA * powerB)
	return power, max(0, power-peak)
}
