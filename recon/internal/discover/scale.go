package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const maxViewSamples = 1 << 31 // of all binned views: 8 GiB

// chooseScale settles the pixel size and the binning.
func (s *Series) chooseScale() error {
	header, stack := s.Header, s.Files.Stack
	switch inHeader := header.VoxelSize[0]; {
	case s.Options.PixelSize > 0:
		s.PixelSize = s.Options.PixelSize
	case IsKnownSize(inHeader) && !s.Options.Insist && !s.fitsMdoc(inHeader):
		return fmt.Errorf("%s: %w: its header says %.4g Å, and %s makes it %.4g Å; give the true one", stack, ErrPixelSize,
			inHeader, filepath.Base(s.Files.Mdoc), s.Mdoc.PixelSize*s.binnedFrom(s.Mdoc.ImageSize))
	case IsKnownSize(inHeader) && !s.Options.Insist && !s.fitsExtendedHeader(inHeader):
		return fmt.Errorf("%s: %w: its header says %.4g Å, and its extended header %.4g Å; give the true one", stack, ErrPixelSize, inHeader, header.AcquiredPixelSize)
	case IsKnownSize(inHeader):
		s.PixelSize = inHeader
		s.Took(stack, "%.4g Å a pixel", s.PixelSize)
	case s.Mdoc != nil && IsKnownSize(s.Mdoc.PixelSize):
		s.PixelSize = s.Mdoc.PixelSize * s.binnedFrom(s.Mdoc.ImageSize)
		s.Took(s.Files.Mdoc, "%.4g Å a pixel", s.PixelSize)
	default:
		s.Warn(stack, "the pixel size is unknown, since the header says %.4g Å; give it, or the result will have no scale", inHeader)
	}
	s.Bin = cmp.Or(s.Options.Bin, s.defaultBin())
	width, height := header.NX/s.Bin, header.NY/s.Bin
	if min(width, height) < min(2, header.NY) {
		return fmt.Errorf("%s: views of %d x %d are too small to bin by %d; choose a lower binning", stack, header.NX, header.NY, s.Bin)
	}
	if int64(width)*int64(height)*int64(header.NZ) > maxViewSamples {
		return fmt.Errorf("%s: %d views of %d x %d are past the limit of %d pixels; bin them more", stack, header.NZ, width, height, int64(maxViewSamples))
	}
	return nil
}

// keepsPixelSizeTrue tells a stack that may have been binned or cropped: IMOD's programs say so in the header, and aligned stacks mostly are.
func (s *Series) keepsPixelSizeTrue() bool {
	return s.hasLabel("newstack", "binvol", "alignframes", "aretomo") || s.Aligned
}

// fitsExtendedHeader allows a factor of 2 either way, for super-resolution.
func (s *Series) fitsExtendedHeader(size float64) bool {
	const most = 2.5
	acquired := s.Header.AcquiredPixelSize
	return !IsKnownSize(acquired) || size > acquired/most && (size < acquired*most || s.keepsPixelSizeTrue())
}

// fitsMdoc tells whether the stack, at a pixel size in Å, can have been made from the .mdoc's views.
func (s *Series) fitsMdoc(size float64) bool {
	const calibration = 1.2
	if s.Mdoc == nil || !IsKnownSize(s.Mdoc.PixelSize) {
		return true
	}
	binning, shrinking := size/s.Mdoc.PixelSize, s.binnedFrom(s.Mdoc.ImageSize)
	isNear := func(a, b float64) bool { return max(a/b, b/a) < calibration }
	isKeptTrue := s.keepsPixelSizeTrue()
	if s.Mdoc.ImageSize[0] == 0 {
		return isNear(binning, 1) || isKeptTrue && binning > 1
	}
	long := float64(max(s.Mdoc.ImageSize[0], s.Mdoc.ImageSize[1])) / float64(max(s.Header.NX, s.Header.NY))
	short := float64(min(s.Mdoc.ImageSize[0], s.Mdoc.ImageSize[1])) / float64(min(s.Header.NX, s.Header.NY))
	// A stack that is smaller by one whole factor both ways was likelier binned than cropped.
	mayBeCropped := isKeptTrue || math.Abs(long-shrinking) > 0.02*long || math.Abs(short-shrinking) > 0.02*short
	return isNear(binning, long) || isNear(binning, short) || mayBeCropped && binning*calibration > 1 && binning < min(long, short)
}

// IsKnownSize tells a pixel size from the 0 or 1 Å that programs write when they have none.
func IsKnownSize(size float64) bool { return size > 0 && math.Abs(size-1) > 1e-5 }

// defaultBin lands near 10 to 15 Å a pixel, for large stacks that aren't simulated.
func (s *Series) defaultBin() int {
	const smallRaw, smallOther, leastResult, aim = 1023, 2048, 256, 12.0
	side := max(s.Header.NX, s.Header.NY)
	needsBinning := s.IsRaw() && side > smallRaw || side > smallOther && (s.FromMicroscope() || s.Header.IsInteger())
	switch {
	case !needsBinning:
		return 1
	case s.PixelSize == 0:
		return (side + 1023) / 1024
	}
	return max(1, min(int(math.Round(min(aim/s.PixelSize, tomo.MaxBin))), min(s.Header.NX, s.Header.NY)/leastResult))
}

// binnedFrom is the whole factor by which the stack is smaller than views of a
// size that a sidecar gives, or 1.
func (s *Series) binnedFrom(size [2]int) float64 {
	if size[0] == 0 {
		return 1
	}
	ratio := float64(max(size[0], size[1])) / float64(max(s.Header.NX, s.Header.NY))
	if ratio < 0.75 {
		return 1 / math.Round(1/ratio)
	}
	return math.Round(ratio)
}
