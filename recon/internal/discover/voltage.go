package discover

import (
	"context"
	"math"

	"github.com/unwedge/unwedge/recon/internal/ctf"
)

// The rings show only the product of the defocus and the wavelength. So they tell the voltage where the defocus is known.
const (
	otherVoltage     = 200  // kV; that of most cryo microscopes that don't work at the usual one
	voltageTolerance = 0.07 // a share of the defocus; the two wavelengths are 0.27 apart
)

// fitRings fits the spectra at the series' voltage. If that is unknown, it takes the one at which they show the known defocus.
func (s *Series) fitRings(ctx context.Context, spectra *ctf.Spectra) (*ctf.Estimate, error) {
	usual := s.Imaging.Optics
	estimate, err := spectra.Estimate(ctx, usual)
	if err != nil || s.Imaging.VoltageKnown {
		return estimate, err
	}
	other := usual
	other.Voltage = otherVoltage
	if s.showsKnownDefocus(estimate, other.Wavelength()/usual.Wavelength()) {
		return spectra.Estimate(ctx, other)
	}
	return estimate, nil
}

// KnowsVoltage reports whether a file or an option gives the voltage, or else the estimate, which may be nil, bears its own out.
func (s *Series) KnowsVoltage(estimate *ctf.Estimate) bool {
	return s.Imaging.VoltageKnown || estimate != nil && s.showsKnownDefocus(estimate, 1)
}

// showsKnownDefocus reports whether the rings show the defocus that a file or an option gives, times a factor.
func (s *Series) showsKnownDefocus(estimate *ctf.Estimate, factor float64) bool {
	known := s.Imaging.Transfer
	if known == nil {
		return false
	}
	ratio := estimate.Transfer(s.Angles).Median().Mean / known.Median().Mean
	return math.Abs(ratio/factor-1) < voltageTolerance
}
