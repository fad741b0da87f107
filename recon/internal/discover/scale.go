package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// maxViewSamples limits the pixels of all binned views together, to 8 GiB.
const maxViewSamples = 1 << 31

// Scale is the size of a stack's pixels, and the factor by which its views are binned.
type Scale struct {
	PixelSize float64 // Å before binning; 0 if unknown
	Bin       int
}

// chooseScale settles the pixel size and the binning.
func chooseScale(s *Series, report *Report) (scale Scale, err error) {
	header := s.Header
	stack := s.Files.Stack
	inHeader := header.VoxelSize[0]
	isChecked := IsKnownSize(inHeader) && !s.Options.Insist
	switch {
	case s.Options.PixelSize > 0:
		scale.PixelSize = s.Options.PixelSize
	case isChecked && !fitsMdoc(s, inHeader):
		return scale, fmt.Errorf("%s: %w: its header says %.4g Å, and %s makes it %.4g Å; give the true one", stack, ErrPixelSize,
			inHeader, filepath.Base(s.Files.Mdoc), s.Mdoc.PixelSize*s.binnedFrom(s.Mdoc.ImageSize))
	case isChecked && !fitsExtendedHeader(s, inHeader):
		return scale, fmt.Errorf("%s: %w: its header says %.4g Å, and its extended header %.4g Å; give the true one",
			stack, ErrPixelSize, inHeader, header.AcquiredPixelSize)
	case IsKnownSize(inHeader), s.Project != nil && inHeader > 0:
		scale.PixelSize = inHeader
		report.Took(stack, "%.4g Å a pixel", scale.PixelSize)
	case s.Mdoc != nil && IsKnownSize(s.Mdoc.PixelSize):
		scale.PixelSize = s.Mdoc.PixelSize * s.binnedFrom(s.Mdoc.ImageSize)
		report.Took(s.Files.Mdoc, "%.4g Å a pixel", scale.PixelSize)
	default:
		report.Warn(stack, "the pixel size is unknown, since the header says %.4g Å; "+
			"give it (--pixel-size), or the result will have no scale", inHeader)
	}
	scale.Bin = cmp.Or(s.Options.Bin, defaultBin(s, scale.PixelSize))
	width, height := header.NX/scale.Bin, header.NY/scale.Bin
	switch {
	case min(width, height) < min(2, header.NY):
		err = fmt.Errorf("%s: views of %d x %d are too small to bin by %d; choose a lower binning", stack, header.NX, header.NY, scale.Bin)
	case int64(width)*int64(height)*int64(header.NZ) > maxViewSamples:
		err = fmt.Errorf("%s: %d views of %d x %d are past the limit of %d pixels; bin them more",
			stack, header.NZ, width, height, int64(maxViewSamples))
	}
	return scale, err
}

// isProcessed reports whether the stack may have been binned or cropped by a program that keeps the header's pixel size true.
// IMOD's programs leave a label in the header, and most aligned stacks are binned.
func isProcessed(s *Series) bool {
	return s.hasLabel("newstack", "binvol", "alignframes", "aretomo") || s.Aligned
}

// fitsExtendedHeader reports whether a pixel size in Å suits the one at acquisition. Super-resolution allows a factor of 2 either way.
func fitsExtendedHeader(s *Series, size float64) bool {
	const most = 2.5
	acquired := s.Header.AcquiredPixelSize
	return !IsKnownSize(acquired) || size > acquired/most && (size < acquired*most || isProcessed(s))
}

// fitsMdoc reports whether the stack, at a pixel size in Å, can have been made from the .mdoc's views.
func fitsMdoc(s *Series, size float64) bool {
	const calibration = 1.2 // the factor by which a microscope's nominal pixel size may be off
	if s.Mdoc == nil || !IsKnownSize(s.Mdoc.PixelSize) {
		return true
	}
	binning := size / s.Mdoc.PixelSize
	isNear := func(a, b float64) bool { return max(a/b, b/a) < calibration }
	if s.Mdoc.ImageSize[0] == 0 {
		return isNear(binning, 1) || isProcessed(s) && binning > 1
	}
	long := float64(max(s.Mdoc.ImageSize[0], s.Mdoc.ImageSize[1])) / float64(max(s.Header.NX, s.Header.NY))
	short := float64(min(s.Mdoc.ImageSize[0], s.Mdoc.ImageSize[1])) / float64(min(s.Header.NX, s.Header.NY))
	// A stack that is smaller by the same whole factor both ways was more likely binned than cropped.
	whole := nearestBinning(long)
	mayBeCropped := isProcessed(s) || math.Abs(long-whole) > 0.02*long || math.Abs(short-whole) > 0.02*short
	return isNear(binning, long) || isNear(binning, short) || mayBeCropped && binning*calibration > 1 && binning < min(long, short)
}

// IsKnownSize reports whether a pixel size is real, and not the 0 or 1 Å that programs write when they have none.
func IsKnownSize(size float64) bool { return size > 0 && math.Abs(size-1) > 1e-5 }

// defaultBin returns the binning that gives 10 to 15 Å a pixel for a large stack of real data, and 1 for any other.
func defaultBin(s *Series, pixelSize float64) int {
	const (
		smallRaw, smallOther = 1023, 2048 // the longest sides that stay unbinned, in pixels
		leastSide            = 256        // pixels that binning must leave
		aim                  = 12.0       // Å
	)
	side := max(s.Header.NX, s.Header.NY)
	isFine := pixelSize > 0 && side > 2*leastSide // The network finds little in pixels much finer than those that it learnt from.
	needsBinning := s.IsRaw() && (side > smallRaw || isFine) || side > smallOther && (s.FromMicroscope() || s.Header.IsInteger())
	switch {
	case !needsBinning:
		return 1
	case pixelSize == 0:
		return (side + 1023) / 1024
	}
	return max(1, min(int(math.Round(min(aim/pixelSize, tomo.MaxBin))), min(s.Header.NX, s.Header.NY)/leastSide))
}
