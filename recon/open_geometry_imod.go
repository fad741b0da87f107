package recon

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
)

// imodFrame relates the aligned stack that tilt.com speaks of to our views. Its
// lengths are in that stack's pixels, and pairs are x and y.
type imodFrame struct {
	pixel, voxel float64    // that stack's pixel and ours, in tilt.com's unbinned pixels
	size         [2]float64 // of that stack; 0 if it is just what our views show
	full         [2]float64 // the size of the whole aligned views; 0 if not given
	axis         [2]float64 // the centre of those, from that stack's centre
}

func (o *opening) newIMODFrame() (imodFrame, error) {
	com := o.tiltCom
	f := imodFrame{pixel: float64(com.Binning)}
	centred := [2]int{com.FullImage[0] - 2*com.SubsetStart[0], com.FullImage[1] - 2*com.SubsetStart[1]}
	size := [2]int{o.header.NX, o.header.NY}
	if o.isRaw() {
		f.voxel = o.binnedFrom(com.FullImage) * float64(o.bin)
		size = [2]int{}
		if header, err := mrcio.ReadHeader(o.namedByTiltCom(com.Input)); err == nil && filepath.Base(com.Input) != filepath.Base(o.files.Stack) {
			size = [2]int{header.NX, header.NY}
		} else if com.SubsetStart != [2]int{} { // eTomo centres its subsets.
			size = [2]int{centred[0] / com.Binning, centred[1] / com.Binning}
		}
	}
	// The stack may have been binned again since tilt.com was written, or FULLIMAGE be the raw size.
	binning := cmp.Or(binningBetween(centred, size), binningBetween([2]int{centred[1], centred[0]}, size))
	if com.FullImage[0] > 0 && size != [2]int{} && binning == 0 {
		for axis, start := range com.SubsetStart {
			whole := (com.FullImage[axis] + com.Binning - 1) / com.Binning
			f.axis[axis] = float64(whole-size[axis])/2 - float64(start/com.Binning)
			if size[axis] < 1 || 2*math.Abs(f.axis[axis]) > math.Abs(float64(whole-size[axis]))+2 {
				return f, fmt.Errorf("%s: aligned views of %d x %d don't fit its FULLIMAGE, SUBSETSTART and IMAGEBINNED; give the tilt.com of this stack",
					o.files.TiltCom, size[0], size[1])
			}
		}
	}
	f.pixel = cmp.Or(binning, f.pixel)
	if o.isRaw() {
		f.size = [2]float64{float64(size[0]), float64(size[1])}
	} else {
		f.voxel = f.pixel * float64(o.bin)
	}
	f.full = [2]float64{math.Ceil(float64(com.FullImage[0]) / f.pixel), math.Ceil(float64(com.FullImage[1]) / f.pixel)}
	return f, nil
}

// binningBetween is the whole factor, or its inverse, that takes one size to another. It is 0 if there is none.
func binningBetween(from, to [2]int) float64 {
	if min(from[0], from[1], to[0], to[1]) < 1 {
		return 0
	}
	ratio := float64(from[0]+from[1]) / float64(to[0]+to[1])
	factor := math.Round(ratio)
	if ratio < 0.75 {
		factor = 1 / math.Round(1/ratio)
	}
	for axis := range from {
		if math.Abs(float64(from[axis])/factor-float64(to[axis])) > 1.75 { // Programs round to even sizes.
			return 0
		}
	}
	return factor
}

// scale is how many of our voxels make one of the aligned stack's pixels.
func (f imodFrame) scale() float64 { return f.pixel / f.voxel }

// voxels converts a size in unbinned pixels. At IMOD's own binning it is cut short, as IMOD does.
func (f imodFrame) voxels(unbinned float64) int {
	if f.voxel == f.pixel {
		return max(1, int(unbinned/f.voxel))
	}
	return max(1, int(math.Round(unbinned/f.voxel)))
}

// centre is where the aligned stack's centre lies in our views, in voxels from theirs.
func (f imodFrame) centre(axis int) float64 {
	if f.size[axis] == 0 {
		return 0
	}
	return -f.axis[axis] * f.scale()
}

// chooseField sets the part of the views that the tomogram covers, and the place of the tilt axis.
func (o *opening) chooseField(f imodFrame) error {
	series, com, path := o.series, o.tiltCom, o.files.TiltCom
	views := [2]int{series.Views.NX, series.Views.NY}
	size := views
	for axis := range size {
		series.corrections.Axis[axis] = f.centre(axis) + f.axis[axis]*f.scale()
		// At another binning than IMOD's, a voxel more or less is only rounding.
		if voxels := f.size[axis] * f.scale(); voxels > 0 && (f.scale() == 1 || math.Abs(voxels-float64(views[axis])) > 2) {
			size[axis] = max(1, int(math.Round(voxels)))
		}
	}
	series.corrections.Axis[0] += com.AxisShift / f.voxel
	if com.Width > 0 {
		size[0] = f.voxels(com.Width)
	}
	field := field{
		x: f.centre(0) - com.XShift/f.voxel + float64(views[0]-size[0])/2, width: size[0],
		y: int(math.Floor(f.centre(1) + float64(views[1]-size[1])/2)), height: size[1],
	}
	if com.Slices != nil {
		first, last := int(float64(com.Slices[0])/f.voxel), min(int(float64(com.Slices[1])/f.voxel), size[1]-1)
		field.y, field.height = field.y+first, last+1-first
	}
	switch {
	case field.height < 1 || field.x >= float64(views[0]) || field.x+float64(field.width) <= 0:
		return fmt.Errorf("%s: its SLICE or SHIFT puts the tomogram outside the views; correct it", path)
	case max(field.width, field.height) > maxSide:
		return fmt.Errorf("%s: its WIDTH or SUBSETSTART makes the tomogram more than %d voxels across; correct it", path, maxSide)
	}
	if axis := series.corrections.Axis; axis != [2]float64{} {
		o.took(path, "the tilt axis at (%.4g, %.4g) from the views' centre", axis[0], axis[1])
	}
	if field != series.field() {
		series.cropped = field
		o.took(path, "a field of %d x %d voxels from (%.4g, %d)", field.width, field.height, field.x, field.y)
	}
	return nil
}

// fileOfEntry finds a file that tilt.com can't do without.
func (o *opening) fileOfEntry(entry, name string) (string, error) {
	path := o.namedByTiltCom(name)
	if path == "" {
		return "", fmt.Errorf("%s: its %s, %.80q, doesn't lie beside it; copy that file there or, to do without it, start the line with #", o.files.TiltCom, entry, name)
	}
	o.series.found = append(o.series.found, path)
	return path, nil
}

func (o *opening) checkViewCount(path string, count int) error {
	if count != o.header.NZ {
		return fmt.Errorf("%s: it is for %d views, and %s has %d; give the files of this stack", path, count, o.files.Stack, o.header.NZ)
	}
	return nil
}

func (o *opening) readXTilts() error {
	if o.tiltCom.XTiltFile == "" {
		return nil
	}
	path, err := o.fileOfEntry("XTILTFILE", o.tiltCom.XTiltFile)
	if err != nil {
		return err
	}
	tilts, err := mrcio.ReadAngles(path)
	if err != nil {
		return err
	}
	low, high := slices.Min(tilts), slices.Max(tilts)
	switch {
	case low == 0 && high == 0: // as it mostly is
		return nil
	case max(high+o.series.XAxisTilt, -low-o.series.XAxisTilt) > maxXAxisTilt:
		return fmt.Errorf("%s: its X-axis tilts go past %d°; check that it is the right file", path, maxXAxisTilt)
	}
	o.series.corrections.XTilts = tilts
	o.took(path, "each view's X-axis tilt, %g° to %g°", low, high)
	return o.checkViewCount(path, len(tilts))
}

func (o *opening) readZFactors() error {
	if o.tiltCom.ZFactorFile == "" {
		return nil
	}
	path, err := o.fileOfEntry("ZFACTORFILE", o.tiltCom.ZFactorFile)
	if err != nil {
		return err
	}
	factors, err := mrcio.ReadZFactors(path)
	if err != nil {
		return err
	}
	o.series.corrections.ZFactors = factors
	o.took(path, "each view's z factors")
	return o.checkViewCount(path, len(factors))
}

// hasLocalFile is false for AreTomo3's LOCALFILE, which names the global .xf.
func (o *opening) hasLocalFile() bool {
	com := o.tiltCom
	name := filepath.Base(com.LocalFile)
	global := strings.TrimSuffix(filepath.Base(com.TiltFile), ".tlt") + ".xf"
	if com.LocalFile == "" || name == global || name == filepath.Base(o.files.Transforms) {
		return false
	}
	transforms, err := mrcio.ReadTransforms(o.namedByTiltCom(name))
	return err != nil || len(transforms) != o.header.NZ
}

func (o *opening) readLocalAlignment(f imodFrame) error {
	if !o.hasLocalFile() {
		return nil
	}
	path, err := o.fileOfEntry("LOCALFILE", o.tiltCom.LocalFile)
	if err != nil {
		return err
	}
	local, err := mrcio.ReadLocalAlignment(path)
	if err != nil {
		return err
	}
	if err := o.checkViewCount(path, len(local.Patches[0])); err != nil {
		return err
	}
	scale := cmp.Or(o.tiltCom.LocalScale, 1) * f.scale() // our voxels in one of the file's pixels
	if o.tiltCom.LocalScale == 0 && local.PixelSize > 0 {
		scale = local.PixelSize / cmp.Or(o.header.VoxelSize[0], 1) / float64(o.bin)
	}
	c, reach := &o.series.corrections, 0.0
	c.Count, c.Patches = local.Count, local.Patches
	for axis, size := range [2]int{o.series.Views.NX, o.series.Views.NY} {
		full := cmp.Or(f.full[axis]*f.scale(), float64(size))
		c.Start[axis] = local.Start[axis]*scale - (full+f.scale())/2 + f.centre(axis) + f.axis[axis]*f.scale()
		c.Step[axis] = local.Step[axis] * scale
		reach = max(reach, (local.Start[axis]+float64(local.Count[axis]-1)*local.Step[axis])*scale/full)
	}
	if !(reach > 0.3 && reach < 1.25) {
		return fmt.Errorf("%s: its patches would reach over %.0f%% of the views, so its pixel size isn't that of %s; give LOCALSCALE in %s, or correct the stack's pixel size",
			path, 100*reach, o.files.Stack, o.files.TiltCom)
	}
	for _, patch := range c.Patches {
		for view := range patch {
			shift := &patch[view].Transform.D
			shift[0], shift[1] = shift[0]*scale, shift[1]*scale
		}
	}
	o.took(path, "local alignments of %d x %d patches", local.Count[0], local.Count[1])
	return nil
}
