package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Thon rings show only the product of the defocus and the wavelength, so they give the voltage if the defocus is known.
const (
	otherVoltage     = 200  // kV; most cryo microscopes that don't work at 300 kV work at this
	voltageTolerance = 0.07 // a share of the defocus; the two wavelengths differ by 0.27
)

// AxisTransforms returns transforms that turn each view's tilt axis onto y, or nil if the files don't give the axis.
func (s *Series) AxisTransforms() []mrcio.Transform {
	switch axis, _ := findTiltAxis(s); {
	case s.Transforms != nil:
		return s.Transforms
	case s.Aligned:
		return Identity(s.Header.NZ)
	case axis != nil:
		return slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(*axis)}, s.Header.NZ)
	}
	return nil
}

// MeasureRings fits the defocus of the unbinned views. Without an alignment it can't allow for the slope of the defocus
// across a tilted view.
func (s *Series) MeasureRings(ctx context.Context, pool *parallel.Pool, tilts []float64, alignment []mrcio.Transform,
	progress parallel.Progress) (*ctf.Estimate, error) {
	if s.PixelSize == 0 {
		return nil, fmt.Errorf("%s: measuring the defocus needs the pixel size, which is unknown; give it (--pixel-size)", s.Files.Stack)
	}
	spectra, err := ctf.NewSpectra(s.Header.NX, s.Header.NY, s.PixelSize)
	if err := cmp.Or(s.Imaging.Optics.Check(), err); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	// A pixel size that is twice too large puts the rings at four times the target.
	spectra.SearchUpTo(5 * targetDefocus(s))
	err = s.ReadViews(ctx, func(view int, pixels []float32) error {
		var across [2]float64
		if alignment != nil {
			across = alignment[view].A[0]
		}
		spectra.Add(pool, pixels, s.Header.NX, tilts[view], across)
		progress.Report(float64(view+1) / float64(s.Header.NZ+1))
		return nil
	})
	if err != nil {
		return nil, err
	}
	estimate, err := spectra.Estimate(ctx, s.Imaging.Optics)
	other := s.Imaging.Optics
	other.Voltage = otherVoltage
	if err == nil && !s.Imaging.VoltageKnown && showsKnownDefocus(s, estimate, other.Wavelength()/s.Imaging.Optics.Wavelength()) {
		estimate, err = spectra.Estimate(ctx, other)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	return estimate, checkPixelSize(s, estimate.Transfer(tilts).Median().Mean)
}

// KnowsVoltage reports whether a file or an option gives the voltage, or the rings confirm the one that was assumed.
// The estimate may be nil.
func (s *Series) KnowsVoltage(estimate *ctf.Estimate) bool {
	return s.Imaging.VoltageKnown || estimate != nil && showsKnownDefocus(s, estimate, 1)
}

// showsKnownDefocus reports whether the rings show the defocus that a file or an option gives, times a factor.
func showsKnownDefocus(s *Series, estimate *ctf.Estimate, factor float64) bool {
	known := s.Imaging.Transfer
	return known != nil && math.Abs(estimate.Transfer(s.Angles).Median().Mean/known.Median().Mean/factor-1) < voltageTolerance
}

// checkPixelSize tests the defocus that the rings give, in Å, against the microscope's target.
// A measured defocus grows with the square of the assumed pixel size.
func checkPixelSize(s *Series, measured float64) error {
	target := targetDefocus(s)
	if s.Options.Insist || target == 0 || !ctf.AreApart(measured, target, targetFactor) {
		return nil
	}
	factor := math.Round(math.Sqrt(max(target/measured, measured/target)))
	likely := s.PixelSize * factor
	if measured > target {
		likely = s.PixelSize / factor
	}
	cause := fmt.Sprintf("at %.4g Å a pixel its Thon rings give a defocus of %.3g µm, and the target in %s is %.3g µm, "+
		"which suits about %.4g Å", s.PixelSize, measured/1e4, filepath.Base(s.Files.Mdoc), target/1e4, likely)
	if s.Options.PixelSize > 0 {
		return Contradiction("%s: %s; check the pixel size", s.Files.Stack, cause)
	}
	return fmt.Errorf("%s: %w: %s; give the true one", s.Files.Stack, ErrPixelSize, cause)
}

// SeeksRings reports whether [Series.CompleteTransfer] will measure the rings: to test a known CTF, or because none is known.
// An aligned stack with no known CTF is left alone, since it may be a simulation with no CTF at all.
func (s *Series) SeeksRings(known *ctf.Transfer, isAligned bool) bool {
	return s.PixelSize > 0 && (known != nil || s.Imaging.VoltageKnown && !isAligned)
}

// CompleteTransfer returns the CTF of the aligned views, and the estimate from the stack's rings. Either may be nil.
// The rings test a known CTF and give its hand. If known is nil, they give the whole CTF, and without rings the .mdoc's target
// stands in. The alignment is nil for a stack that came aligned.
func (s *Series) CompleteTransfer(ctx context.Context, pool *parallel.Pool, known *ctf.Transfer, tilts []float64,
	alignment []mrcio.Transform) (*ctf.Transfer, *ctf.Estimate, error) {
	if !s.SeeksRings(known, alignment == nil) {
		return known, nil, nil
	}
	if alignment == nil {
		alignment = Identity(s.Header.NZ)
	}
	estimate, err := s.MeasureRings(ctx, pool, tilts, alignment, nil)
	if errors.Is(err, ctf.ErrNoRings) {
		return cmp.Or(known, targetTransfer(s)), nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	measured := estimate.Transfer(tilts)
	measured.Turn(alignment)
	if known == nil {
		return measured, estimate, nil
	}
	known = known.Clone()
	known.Optics = estimate.Optics
	known.Hand = cmp.Or(estimate.Hand, known.Hand)
	if !s.Imaging.VoltageKnown && s.KnowsVoltage(estimate) {
		known.Doubt = 0
		if s.Options.Defocus > 0 {
			known.Doubt = oneForAllDoubt
		}
	}
	if s.Options.Insist {
		return known, estimate, nil
	}
	if err := checkAgainstRings(s, known, estimate); err != nil {
		return nil, nil, err
	}
	if s.Options.Defocus == 0 {
		estimate.Overrule(known, measured)
	}
	return known, estimate, nil
}

// checkAgainstRings refuses a given defocus that the series' rings plainly contradict.
func checkAgainstRings(s *Series, known *ctf.Transfer, estimate *ctf.Estimate) error {
	const factor = 1.5 // Taking 200 kV for 300 kV puts the defocus off by only 1.27.
	given := known.Median().Mean
	shown := given * estimate.Against(known)
	switch {
	case !ctf.AreApart(given, shown, factor):
		return nil
	case s.Options.Defocus > 0:
		return Contradiction("%s: its Thon rings show a defocus of %.3g µm, and %.3g µm is given; check that, "+
			"the pixel size and the voltage", s.Files.Stack, shown/1e4, given/1e4)
	}
	return Contradiction("%s: it gives a defocus of %.3g µm, and the Thon rings of %s show %.3g µm; check its unit, "+
		"the pixel size and the voltage, or remove it to go by the rings",
		cmp.Or(s.Files.Defocus, s.Files.Stack), given/1e4, filepath.Base(s.Files.Stack), shown/1e4)
}
