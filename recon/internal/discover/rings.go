package discover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/ctf"
	"github.com/unwedge/unwedge/recon/internal/geometry"
	"github.com/unwedge/unwedge/recon/internal/parallel"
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
	if err := geometry.CheckStackSize(s.Header.NX, s.Header.NY, max(2, s.Header.NZ)); err != nil {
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

// MeasureRings fits the defocus of the unbinned views. With no alignment it can't allow for their slope. Progress may be nil.
func (s *Series) MeasureRings(ctx context.Context, pool *parallel.Pool, tilts []float64, alignment []mrcio.Transform, progress func(float64)) (*ctf.Estimate, error) {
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
	err = s.ReadViews(ctx, func(view int, pixels []float32) error {
		var across [2]float64
		if alignment != nil {
			across = alignment[view].A[0]
		}
		spectra.Add(pool, pixels, s.Header.NX, tilts[view], across)
		if progress != nil {
			progress(float64(view+1) / float64(s.Header.NZ+1))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	estimate, err := spectra.Estimate(ctx, s.Imaging.Optics)
	if errors.Is(err, ctf.ErrNoRings) {
		err = fmt.Errorf("%s: %w", s.Files.Stack, err)
	}
	return estimate, err
}

// RingsWouldAdd tells whether the known transfer, which may be nil, lacks something that the stack's rings could give.
func (s *Series) RingsWouldAdd(known *ctf.Transfer) bool {
	return s.PixelSize > 0 && (known == nil && s.Imaging.VoltageKnown || known != nil && known.Hand == 0)
}

// CompleteTransfer lets a raw stack's rings give what the known transfer lacks: its hand or, if it is nil, all of it.
// With no rings, the .mdoc's target stands in.
// The transfer that it returns is that of the views after their alignment. It and the estimate may be nil.
func (s *Series) CompleteTransfer(ctx context.Context, pool *parallel.Pool, known *ctf.Transfer, tilts []float64, alignment []mrcio.Transform) (*ctf.Transfer, *ctf.Estimate, error) {
	if alignment == nil || !s.RingsWouldAdd(known) {
		return known, nil, nil
	}
	estimate, err := s.MeasureRings(ctx, pool, tilts, alignment, nil)
	switch {
	case errors.Is(err, ctf.ErrNoRings):
		return cmp.Or(known, s.targetTransfer()), nil, nil
	case err != nil:
		return nil, nil, err
	case known != nil:
		known = known.Clone()
		known.Hand = estimate.Hand
		return known, estimate, nil
	}
	measured := estimate.Transfer(s.Imaging.Optics, tilts)
	measured.Turn(alignment)
	return measured, estimate, nil
}
