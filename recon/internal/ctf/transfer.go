package ctf

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
)

// Transfer is the CTF of a series' aligned views, or of a tomogram, which has one defocus.
type Transfer struct {
	Optics
	Defoci []mrcio.Defocus
	Hand   int     // as in [Estimate]
	Doubt  float64 // the standard error of each defocus, as a share of it
	Source string  // where the defocus came from, in a few words
}

// Uniform returns a transfer in which all views have the same defocus.
func Uniform(optics Optics, defocus mrcio.Defocus, views int, doubt float64, source string) *Transfer {
	return &Transfer{Optics: optics, Defoci: slices.Repeat([]mrcio.Defocus{defocus}, views), Doubt: doubt, Source: source}
}

// Check returns an error unless the transfer is plausible for the given number of views. A nil transfer passes.
func (t *Transfer) Check(views int) error {
	isOdd := func(d mrcio.Defocus) bool {
		return !(d.Mean >= 0 && d.Mean <= mrcio.MaxDefocus && math.Abs(d.Astigmatism+d.Azimuth+d.PhaseShift+d.CutOn) <= 3*mrcio.MaxDefocus)
	}
	switch {
	case t == nil:
		return nil
	case len(t.Defoci) != views || slices.ContainsFunc(t.Defoci, isOdd) || !(t.Doubt >= 0 && t.Doubt <= 1):
		return errors.New("the CTF must have a defocus for each view, from 0 to 50 µm of underfocus")
	}
	return t.Optics.Check()
}

// Turn rotates the astigmatism of raw views by their alignment, in place. A nil alignment changes nothing.
func (t *Transfer) Turn(alignment []mrcio.Transform) {
	for view, transform := range alignment {
		a := transform.A
		d := &t.Defoci[view]
		sin, cos := math.Sincos(radians(d.Azimuth))
		d.Azimuth = degrees(math.Atan2(a[1][0]*cos+a[1][1]*sin, a[0][0]*cos+a[0][1]*sin))
	}
}

// Clone returns a copy that shares no memory with the transfer.
func (t *Transfer) Clone() *Transfer {
	clone := *t
	clone.Defoci = slices.Clone(t.Defoci)
	return &clone
}

// Digest returns every value that affects a correction, as text. It is empty for a nil transfer.
func (t *Transfer) Digest() string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.Optics, t.Defoci, t.Hand, t.Doubt)
}

// Median returns the defocus of the view whose mean defocus is the median.
func (t *Transfer) Median() mrcio.Defocus {
	return slices.SortedFunc(slices.Values(t.Defoci), func(a, b mrcio.Defocus) int { return cmp.Compare(a.Mean, b.Mean) })[len(t.Defoci)/2]
}

// Zeros returns how many zeros the CTF has at its median defocus, up to the Nyquist frequency for a pixel size in Å.
func (t *Transfer) Zeros(pixel float64) int {
	const steps = 64 // Spherical aberration turns the phase back, so its maximum may lie below that frequency.
	phaseAt := t.Phase(t.Median())
	greatest := 0.0
	for step := range steps {
		greatest = max(greatest, phaseAt(float64(step+1)/steps/(2*pixel), 0))
	}
	return int(greatest / math.Pi)
}

// Correction returns the correction for a level specimen at the given tilts and pixel size, in a volume that may be
// mirrored in z. If the hand is unknown, the defocus varies neither across a view nor with depth.
func (t *Transfer) Correction(tilts []float64, pixel float64, mirrored bool) *Correction {
	c := &Correction{Optics: t.Optics, Pixel: pixel, Doubt: t.Doubt}
	for view, defocus := range t.Defoci {
		across := slope{hand: t.Hand}.at(tilts[view])
		rise := -float64(t.Hand) * math.Hypot(1, across) // The hypotenuse is 1 / cos θ.
		if mirrored {
			rise = -rise
		}
		c.Views = append(c.Views, View{defocus, across, rise})
	}
	return c
}

// Evidence describes the transfer for a record.
func (t *Transfer) Evidence() *evidence.CTF {
	median := t.Median()
	found := &evidence.CTF{
		Source: t.Source, Voltage: t.Voltage, Cs: t.Cs, AmplitudeContrast: t.AmplitudeContrast, Hand: t.Hand,
		MedianNm: Nanometres(median.Mean), AstigmatismNm: Nanometres(math.Abs(median.Astigmatism)), PhaseShift: median.PhaseShift,
	}
	for _, defocus := range t.Defoci {
		found.DefocusNm = append(found.DefocusNm, Nanometres(defocus.Mean))
	}
	return found
}

// Nanometres converts a length from Å to nm, rounded to 0.1 nm.
func Nanometres(length float64) float64 { return math.Round(length) / 10 }

// Transfer returns the raw views' defoci. A view with no rings gets the defocus of the nearest view in tilt that has some.
func (e *Estimate) Transfer(tilts []float64) *Transfer {
	t := &Transfer{Optics: e.Optics, Hand: e.Hand, Source: "the views' Thon rings", Defoci: make([]mrcio.Defocus, len(tilts))}
	for view, tilt := range tilts {
		nearest := math.Inf(1)
		for other, estimate := range e.Views {
			if distance := math.Abs(tilts[other] - tilt); estimate.found() && (distance < nearest || other == view) {
				t.Defoci[view], nearest = *estimate.Defocus, distance
			}
		}
	}
	return t
}
