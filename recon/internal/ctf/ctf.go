// Package ctf measures the microscope's contrast transfer function (CTF) from Thon rings, and corrects for it.
//
// [Spectra] collects the power spectra of raw views, from which an [Estimate] is fitted. A [Transfer] holds the defoci of
// a series, from that or any other source, and a [Correction] applies them to aligned views.
//
// Lengths are in Å and frequencies in 1/Å. The CTF is sin χ, which is positive up to its first zero.
package ctf

import (
	"fmt"
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// Optics holds the microscope's settings that all views of a series share.
type Optics struct {
	Voltage           float64 `json:"voltageKv"`
	Cs                float64 `json:"csMm"`
	AmplitudeContrast float64 `json:"amplitudeContrast"`
}

// UsualOptics returns the optics of most cryo-electron microscopes.
func UsualOptics() Optics { return Optics{Voltage: 300, Cs: 2.7, AmplitudeContrast: 0.07} }

// Check returns an error for values that no microscope has.
func (o Optics) Check() error {
	if !(o.Voltage >= 10 && o.Voltage <= 3000 && o.Cs >= 0 && o.Cs <= 20 && o.AmplitudeContrast >= 0 && o.AmplitudeContrast <= 1) {
		return fmt.Errorf("no microscope has a voltage of %g kV, a Cs of %g mm and an amplitude contrast of %g; give the true ones",
			o.Voltage, o.Cs, o.AmplitudeContrast)
	}
	return nil
}

// Wavelength returns the electrons' wavelength, with the relativistic correction.
func (o Optics) Wavelength() float64 {
	volts := 1000 * o.Voltage
	return 12.2643 / math.Sqrt(volts*(1+0.978466e-6*volts))
}

// phases holds the terms of χ = perDefocus D k² - spherical k⁴ + constant.
type phases struct{ perDefocus, spherical, constant float64 }

func (o Optics) phases() phases {
	wavelength := o.Wavelength()
	return phases{math.Pi * wavelength, math.Pi / 2 * 1e7 * o.Cs * wavelength * wavelength * wavelength, math.Asin(o.AmplitudeContrast)}
}

// at returns χ at a defocus and a squared frequency, with no phase plate.
func (p phases) at(defocus, squared float64) float64 {
	return squared*(p.perDefocus*defocus-p.spherical*squared) + p.constant
}

// Phase returns χ as a function of the frequency along x and y.
func (o Optics) Phase(d mrcio.Defocus) func(kx, ky float64) float64 {
	const cutOnReference = 0.03 // the frequency at which IMOD's phase shift has its stated value
	p := o.phases()
	shift := radians(d.PhaseShift)
	sin, cos := math.Sincos(2 * radians(d.Azimuth))
	return func(kx, ky float64) float64 {
		squared := kx*kx + ky*ky
		phase := p.at(d.Mean, squared) + p.perDefocus*d.Astigmatism/2*(cos*(kx*kx-ky*ky)+sin*2*kx*ky)
		if d.CutOn > 0 {
			return phase + shift*math.Expm1(-math.Sqrt(squared)/d.CutOn)/math.Expm1(-cutOnReference/d.CutOn)
		}
		return phase + shift
	}
}

// View is the defocus across an aligned view. At a distance u from the tilt axis, and z above the specimen's
// middle, it is Mean + Slope u + Rise z.
type View struct {
	mrcio.Defocus
	Slope, Rise float64
}

// slope says how the defocus changes across the tilt axis.
type slope struct {
	hand   int     // as in [Estimate]
	offset float64 // degrees: the specimen's own tilt
}

// at returns the change of defocus for a unit step away from the tilt axis, at a tilt in degrees.
func (s slope) at(tilt float64) float64 {
	const steepest = 80 // degrees; a flat specimen can't be imaged at a steeper tilt
	return float64(s.hand) * math.Tan(radians(min(max(tilt+s.offset, -steepest), steepest)))
}

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }

func degrees(radians float64) float64 { return radians * 180 / math.Pi }
