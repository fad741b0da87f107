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
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// OpenForRings reads only what measuring the defocus needs. Images with no angles, or a single one, are taken as untilted.
func OpenForRings(path string, options Options) (*Series, error) {
	s, err := find(path, options)
	if err != nil {
		return nil, err
	}
	s.Header, err = mrcio.ReadHeader(s.Files.Stack)
	if err != nil {
		return nil, err
	}
	if s.Header.NZ > 1 {
		series, err := Open(path, options)
		if !errors.Is(err, ErrNoAngles) {
			return series, err
		}
		s.Warn(s.Files.Stack, "no tilt angles were found, so its images are taken as untilted")
	}
	if err := tomo.CheckStackSize(s.Header.NX, s.Header.NY, max(2, s.Header.NZ)); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	s.Took(s.Files.Stack, "%d images of %d x %d", s.Header.NZ, s.Header.NX, s.Header.NY)
	s.Angles, s.Imaging = make([]float64, s.Header.NZ), options.optics(&mrcio.DefocusFile{}, s.Header.Voltage)
	return s, s.chooseScale()
}

// AxisTransforms turn each view's tilt axis to y, as far as the files tell. They are nil if it is unknown.
func (s *Series) AxisTransforms() []mrcio.Transform {
	axis, _ := s.FindTiltAxis()
	switch {
	case s.Transforms != nil:
		return s.Transforms
	case s.Aligned:
		return slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, s.Header.NZ)
	case axis != nil:
		return slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(*axis)}, s.Header.NZ)
	}
	return nil
}

// MeasureRings fits the defocus of the unbinned views. With no alignment it can't allow for their slope.
func (s *Series) MeasureRings(ctx context.Context, pool *parallel.Pool, tilts []float64, alignment []mrcio.Transform, progress parallel.Progress) (*ctf.Estimate, error) {
	switch stack := s.Files.Stack; {
	case s.PixelSize == 0:
		return nil, fmt.Errorf("%s: measuring the defocus needs the pixel size, which is unknown; give it", stack)
	case s.Imaging.Optics.Check() != nil:
		return nil, fmt.Errorf("%s: %w", stack, s.Imaging.Optics.Check())
	}
	spectra, err := ctf.NewSpectra(s.Header.NX, s.Header.NY, s.PixelSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	// A pixel size that is twice too large puts the rings at four times the target.
	spectra.SearchUpTo(5 * s.targetDefocus())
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
	estimate, err := s.fitRings(ctx, spectra)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	return estimate, s.checkPixelSize(estimate.Transfer(tilts).Median().Mean)
}

// checkPixelSize tests the defocus that the rings give, in Å, against the microscope's target. It goes as the square of the pixel size.
func (s *Series) checkPixelSize(measured float64) error {
	target := s.targetDefocus()
	if s.Options.Insist || target == 0 || !ctf.AreApart(measured, target, targetFactor) {
		return nil
	}
	factor := math.Round(math.Sqrt(max(target/measured, measured/target)))
	likely := s.PixelSize * factor
	if measured > target {
		likely = s.PixelSize / factor
	}
	cause := fmt.Sprintf("at %.4g Å a pixel its Thon rings give a defocus of %.3g µm, and the target in %s is %.3g µm, "+
		"which suits about %.4g Å",
		s.PixelSize, measured/1e4, filepath.Base(s.Files.Mdoc), target/1e4, likely)
	if s.Options.PixelSize > 0 {
		return Contradiction("%s: %s; check the pixel size", s.Files.Stack, cause)
	}
	return fmt.Errorf("%s: %w: %s; give the true one", s.Files.Stack, ErrPixelSize, cause)
}

// SeeksRings reports whether [Series.CompleteTransfer] will measure the rings: to test a known transfer, or for want of one.
// An aligned stack with none is left alone, since it may be a simulation with no CTF at all.
func (s *Series) SeeksRings(known *ctf.Transfer, isAligned bool) bool {
	return s.PixelSize > 0 && (known != nil || s.Imaging.VoltageKnown && !isAligned)
}

// CompleteTransfer tests the known transfer against the stack's rings, which also give its hand. If it is nil, the rings give
// all of it, and with no rings the .mdoc's target stands in. The alignment is nil for a stack that came aligned.
// The transfer that it returns is that of the views after their alignment. It and the estimate may be nil.
func (s *Series) CompleteTransfer(ctx context.Context, pool *parallel.Pool, known *ctf.Transfer, tilts []float64, alignment []mrcio.Transform) (*ctf.Transfer, *ctf.Estimate, error) {
	if !s.SeeksRings(known, alignment == nil) {
		return known, nil, nil
	}
	if alignment == nil {
		alignment = slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(0)}, s.Header.NZ)
	}
	estimate, err := s.MeasureRings(ctx, pool, tilts, alignment, nil)
	if errors.Is(err, ctf.ErrNoRings) {
		return cmp.Or(known, s.targetTransfer()), nil, nil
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
	known.Optics, known.Hand = estimate.Optics, cmp.Or(estimate.Hand, known.Hand)
	if !s.Imaging.VoltageKnown && s.KnowsVoltage(estimate) {
		known.Doubt = s.Options.defocusDoubt()
	}
	if s.Options.Insist {
		return known, estimate, nil
	}
	if err := s.checkAgainstRings(known, estimate); err != nil {
		return nil, nil, err
	}
	if s.Options.Defocus == 0 {
		estimate.Overrule(known, measured)
	}
	return known, estimate, nil
}

// checkAgainstRings refuses a given defocus that the series' rings plainly contradict.
func (s *Series) checkAgainstRings(known *ctf.Transfer, estimate *ctf.Estimate) error {
	const factor = 1.5 // A voltage that is taken as 300 kV and is 200 makes it 1.27.
	given := known.Median().Mean
	shown := given * estimate.Against(known)
	switch {
	case !ctf.AreApart(given, shown, factor):
		return nil
	case s.Options.Defocus > 0:
		return Contradiction("%s: its Thon rings show a defocus of %.3g µm, and %.3g µm is given; check that, "+
			"the pixel size and the voltage",
			s.Files.Stack, shown/1e4, given/1e4)
	}
	return Contradiction("%s: it gives a defocus of %.3g µm, and the Thon rings of %s show %.3g µm; check its unit, "+
		"the pixel size and the voltage, or remove it to go by the rings", s.Files.Defocus, given/1e4, filepath.Base(s.Files.Stack), shown/1e4)
}
