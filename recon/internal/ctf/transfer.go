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

// Transfer is what is known of the contrast transfer of aligned views, or of a tomogram, which has one defocus.
type Transfer struct {
	Optics
	Defoci []mrcio.Defocus
	Hand   int     // as in [Estimate]
	Doubt  float64 // the standard error of each defocus, as a share of it
	Source string  // where the defocus came from, in a few words
}

// Uniform gives so many views one defocus.
func Uniform(optics Optics, defocus mrcio.Defocus, views int, doubt float64, source string) *Transfer {
	return &Transfer{Optics: optics, Defoci: slices.Repeat([]mrcio.Defocus{defocus}, views), Doubt: doubt, Source: source}
}

// Check reports what no microscope gives.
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

// Turn carries the astigmatism of raw views through their alignment, in place. Nil leaves it as it is.
func (t *Transfer) Turn(alignment []mrcio.Transform) {
	for view, transform := range alignment {
		a, d := transform.A, &t.Defoci[view]
		sin, cos := math.Sincos(radians(d.Azimuth))
		d.Azimuth = degrees(math.Atan2(a[1][0]*cos+a[1][1]*sin, a[0][0]*cos+a[0][1]*sin))
	}
}

// Clone returns a copy whose defoci are its own.
func (t *Transfer) Clone() *Transfer {
	clone := *t
	clone.Defoci = slices.Clone(t.Defoci)
	return &clone
}

// Digest spells out all that bears on a correction. It is empty for nil.
func (t *Transfer) Digest() string {
	if t == nil {
		return ""
	}
	return fmt.Sprint(t.Optics, t.Defoci, t.Hand, t.Doubt)
}

// Median is the defocus of the middle one among the views, in order of defocus.
func (t *Transfer) Median() mrcio.Defocus {
	return slices.SortedFunc(slices.Values(t.Defoci), func(a, b mrcio.Defocus) int { return cmp.Compare(a.Mean, b.Mean) })[len(t.Defoci)/2]
}

// Zeros counts those that the transfer has at its median defocus, up to the Nyquist frequency of pixels of so many Å.
func (t *Transfer) Zeros(pixel float64) int {
	const steps = 64 // The spherical aberration turns the phase back, so it may be greatest short of that frequency.
	phaseAt, greatest := t.Phase(t.Median()), 0.0
	for step := range steps {
		greatest = max(greatest, phaseAt(float64(step+1)/steps/(2*pixel), 0))
	}
	return int(greatest / math.Pi)
}

// Correction suits a level specimen at some tilts, in pixels of so many Å, and a volume that may be mirrored in z.
// With no hand, it follows neither slope nor depth.
func (t *Transfer) Correction(tilts []float64, pixel float64, mirrored bool) *Correction {
	c := &Correction{Series: Series{Optics: t.Optics, Pixel: pixel}, Doubt: t.Doubt}
	for view, defocus := range t.Defoci {
		across := slope{hand: t.Hand}.at(tilts[view])
		rise := -float64(t.Hand) * math.Hypot(1, across) // over cos θ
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

// Nanometres converts Å, to the nearest one.
func Nanometres(length float64) float64 { return math.Round(length) / 10 }

// Transfer gives the raw views' defoci. A view with no rings takes that of the nearest in tilt that has some.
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
