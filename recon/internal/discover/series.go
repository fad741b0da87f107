// Package discover describes a tilt series, or a pair of tomograms, from its files and the user's options: each view's angle,
// dose, transform and defocus, the pixel size, and where the tomogram lies.
//
// A [Series] never changes once it is made. If the views contradict it, [Series.Revised] makes another.
package discover

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Series is a tilt series as its files describe it. Lists have one entry for each view, in the stack's order.
type Series struct {
	Metadata
	Revision Revision
	Report   // of how the files were read

	GivenAlignment
	AngleSources
	Scale
	Geometry

	Doses     []float64 // e/Å² at the end of each view; nil without dose weighting
	DosesPath string
	Voltage   float64 // kV; 0 if unknown
	Imaging   Imaging
}

// Open describes a series, given its stack, any of its sidecars or its folder. It reads no pixels.
func Open(path string, options Options) (*Series, error) {
	metadata, err := readMetadata(path, options)
	if err != nil {
		return nil, err
	}
	return describe(metadata, Revision{})
}

// Revised returns the series that the same files describe after a revision.
func (s *Series) Revised(revision Revision) (*Series, error) { return describe(s.Metadata, revision) }

// describe builds a series. Each step reads what the earlier ones found, returns its own findings, and notes them in the report.
func describe(metadata Metadata, revision Revision) (_ *Series, err error) {
	s := &Series{Metadata: metadata, Revision: revision}
	report := metadata.reading.CloneReport()
	if s.GivenAlignment, err = chooseAlignment(s, &report); err != nil {
		return nil, err
	}
	if s.AngleSources, err = chooseAngles(s, &report); err != nil {
		return nil, err
	}
	if s.Geometry, err = offsetAngles(s, &report); err != nil {
		return nil, err
	}
	if s.Scale, err = chooseScale(s, &report); err != nil {
		return nil, err
	}
	if s.Geometry, err = chooseBox(s, &report); err != nil {
		return nil, err
	}
	if s.Geometry, err = excludeViews(s, &report); err != nil {
		return nil, err
	}
	if s.Doses, s.DosesPath, err = chooseDoses(s, &report); err != nil {
		return nil, err
	}
	s.Voltage = cmp.Or(s.Options.Voltage, cmp.Or(s.Mdoc, &mrcio.Mdoc{}).Voltage, s.Header.Voltage)
	if s.Imaging, err = chooseImaging(s, &report); err != nil {
		return nil, err
	}
	s.Report = report
	return s, nil
}

// OpenForRings is [Open] for measuring the defocus. It also takes a single image, or images with no angles, as untilted views.
func OpenForRings(path string, options Options) (*Series, error) {
	metadata, err := findFiles(path, options)
	if err != nil {
		return nil, err
	}
	if metadata.Files.Views != nil {
		return Open(path, options)
	}
	stack := metadata.Files.Stack
	header, err := mrcio.ReadHeader(stack)
	if err != nil {
		return nil, err
	}
	s := &Series{Metadata: metadata}
	if header.NZ > 1 {
		series, err := Open(path, options)
		if !errors.Is(err, ErrNoAngles) {
			return series, err
		}
		s.Warn(stack, "no tilt angles were found, so its images are taken as untilted")
	}
	if err := tomo.CheckStackSize(header.NX, header.NY, max(2, header.NZ)); err != nil {
		return nil, fmt.Errorf("%s: %w", stack, err)
	}
	s.Took(stack, "%d images of %d x %d", header.NZ, header.NX, header.NY)
	s.Header = header
	s.Angles = make([]float64, header.NZ)
	s.Imaging = options.imaging(&mrcio.DefocusFile{}, header.Voltage)
	s.Scale, err = chooseScale(s, &s.Report)
	return s, err
}
