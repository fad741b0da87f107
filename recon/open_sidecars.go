package recon

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/locate"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// overruleFiles puts those that the options name in place of those that were found.
func (o *opening) overruleFiles() {
	files, options := &o.files, &o.options
	switch locate.KindOf(options.AnglesPath) {
	case locate.Mdoc:
		options.MdocPath = cmp.Or(options.MdocPath, options.AnglesPath)
	case locate.AreTomo:
		options.AlignmentPath = cmp.Or(options.AlignmentPath, options.AnglesPath)
	}
	if path := options.AlignmentPath; locate.KindOf(path) == locate.AreTomo {
		files.Transforms, files.AreTomo = "", path
	} else if path != "" {
		files.Transforms, files.AreTomo = path, ""
	}
	files.Mdoc, files.TiltCom = cmp.Or(options.MdocPath, files.Mdoc), cmp.Or(options.TiltComPath, files.TiltCom)
	if options.OddPath != "" {
		files.Even, files.Odd = files.Stack, options.OddPath
	}
	if files.Even == files.Stack {
		options.OddPath = files.Odd
	}
}

// sidecarPaths lists the text files that can bear on the series. Some are empty.
func (o *opening) sidecarPaths() []string {
	files := o.files
	paths := slices.Concat(files.Angles, []string{o.options.AnglesPath, files.Transforms, files.AreTomo, files.Mdoc, files.TiltCom})
	if com := o.tiltCom; com != nil {
		paths = append(paths, o.namedByTiltCom(com.TiltFile), o.namedByTiltCom(com.XTiltFile))
	}
	return paths
}

// readSidecars reads those that serve more than one purpose.
func (o *opening) readSidecars() (err error) {
	files, options := &o.files, &o.options
	if files.TiltCom != "" {
		if o.tiltCom, err = mrcio.ReadTiltCom(files.TiltCom); err != nil {
			return err
		}
	} else if files.ForeignTiltCom != "" {
		o.warn(files.ForeignTiltCom, "not used, since it names another series; if it is that of %s, name it as the tilt.com", filepath.Base(files.Stack))
	}
	o.series.found = o.sidecarPaths()
	if files.Transforms != "" && files.AreTomo != "" {
		o.warn(files.AreTomo, "not used, since %s lies beside it; open the .aln to use it instead", filepath.Base(files.Transforms))
		files.AreTomo = ""
	}
	if files.AreTomo != "" {
		if o.areTomo, err = o.readAreTomo(files.AreTomo); err != nil {
			return err
		}
	}
	if files.Mdoc != "" {
		// An .mdoc that was only found needn't stop a series that has its angles elsewhere.
		o.mdoc, err = mrcio.ReadMdoc(files.Mdoc)
		if err != nil && options.MdocPath == "" && (options.AnglesPath != "" || len(files.Angles) > 0 || o.areTomo != nil) {
			o.series.Warnings = append(o.series.Warnings, fmt.Sprintf("not used: %v", err))
			return nil
		}
	}
	return err
}

// fromMicroscope tells whether anything but its values says that the stack is real data.
func (o *opening) fromMicroscope() bool {
	return o.mdoc != nil || o.areTomo != nil || o.tiltCom != nil || o.files.Transforms != "" ||
		o.header.TiltAngles != nil || o.options.TiltAxis != nil || o.options.Alignment == AlignmentCoarse ||
		o.hasLabel("serialem", "tilt axis", "ccderaser", "alignframes", "motioncor", "aretomo")
}

// chooseScale settles the pixel size and the binning.
func (o *opening) chooseScale() error {
	header, stack := o.header, o.files.Stack
	switch inHeader := header.VoxelSize[0]; {
	case o.options.PixelSize > 0:
		o.pixelSize = o.options.PixelSize
	case isKnownSize(inHeader) && !o.options.Insist && !o.fitsMdoc(inHeader):
		return fmt.Errorf("%s: %w: its header says %.4g Å, and %s makes it %.4g Å; give the true one", stack, ErrPixelSize,
			inHeader, filepath.Base(o.files.Mdoc), o.mdoc.PixelSize*o.binnedFrom(o.mdoc.ImageSize))
	case isKnownSize(inHeader):
		o.pixelSize = inHeader
		o.took(stack, "%.4g Å a pixel", o.pixelSize)
	case o.mdoc != nil && isKnownSize(o.mdoc.PixelSize):
		o.pixelSize = o.mdoc.PixelSize * o.binnedFrom(o.mdoc.ImageSize)
		o.took(o.files.Mdoc, "%.4g Å a pixel", o.pixelSize)
	default:
		o.warn(stack, "the pixel size is unknown, since the header says %.4g Å; give it, or the result will have no scale", inHeader)
	}
	o.bin = cmp.Or(o.options.Bin, o.defaultBin())
	width, height := header.NX/o.bin, header.NY/o.bin
	if min(width, height) < min(2, header.NY) {
		return fmt.Errorf("%s: views of %d x %d are too small to bin by %d; choose a lower binning", stack, header.NX, header.NY, o.bin)
	}
	if int64(width)*int64(height)*int64(header.NZ) > maxViewSamples {
		return fmt.Errorf("%s: %d views of %d x %d are past the limit of %d pixels; bin them more", stack, header.NZ, width, height, int64(maxViewSamples))
	}
	return nil
}

// fitsMdoc tells whether the stack, at a pixel size in Å, can have been made from the .mdoc's views.
func (o *opening) fitsMdoc(size float64) bool {
	const calibration = 1.2
	if o.mdoc == nil || !isKnownSize(o.mdoc.PixelSize) {
		return true
	}
	binning, shrinking := size/o.mdoc.PixelSize, o.binnedFrom(o.mdoc.ImageSize)
	isNear := func(a, b float64) bool { return max(a/b, b/a) < calibration }
	// IMOD's programs keep the pixel size true when they bin or crop, and aligned stacks are mostly binned.
	isKeptTrue := o.hasLabel("newstack", "binvol", "alignframes", "aretomo") || o.aligned
	if o.mdoc.ImageSize[0] == 0 {
		return isNear(binning, 1) || isKeptTrue && binning > 1
	}
	long := float64(max(o.mdoc.ImageSize[0], o.mdoc.ImageSize[1])) / float64(max(o.header.NX, o.header.NY))
	short := float64(min(o.mdoc.ImageSize[0], o.mdoc.ImageSize[1])) / float64(min(o.header.NX, o.header.NY))
	// A stack that is smaller by one whole factor both ways was likelier binned than cropped.
	mayBeCropped := isKeptTrue || math.Abs(long-shrinking) > 0.02*long || math.Abs(short-shrinking) > 0.02*short
	return isNear(binning, long) || isNear(binning, short) || mayBeCropped && binning*calibration > 1 && binning < min(long, short)
}

// isKnownSize tells a pixel size from the 0 or 1 Å that programs write when they have none.
func isKnownSize(size float64) bool { return size > 0 && math.Abs(size-1) > 1e-5 }

// defaultBin lands near 10 to 15 Å a pixel, for large stacks that aren't simulated.
func (o *opening) defaultBin() int {
	const smallRaw, smallOther, leastResult, aim = 1023, 2048, 256, 12.0
	side := max(o.header.NX, o.header.NY)
	needsBinning := o.isRaw() && side > smallRaw || side > smallOther && (o.fromMicroscope() || prepare.IsInteger(o.header))
	switch {
	case !needsBinning:
		return 1
	case o.pixelSize == 0:
		return (side + 1023) / 1024
	}
	return max(1, min(int(math.Round(min(aim/o.pixelSize, maxBin))), min(o.header.NX, o.header.NY)/leastResult))
}

// binnedFrom is the whole factor by which the stack is smaller than views of a
// size that a sidecar gives, or 1.
func (o *opening) binnedFrom(size [2]int) float64 {
	if size[0] == 0 {
		return 1
	}
	ratio := float64(max(size[0], size[1])) / float64(max(o.header.NX, o.header.NY))
	if ratio < 0.75 {
		return 1 / math.Round(1/ratio)
	}
	return math.Round(ratio)
}
