package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// Place returns where the tomogram lies among the binned views once the transforms, which may be nil, have aligned them.
// The origin is in Å: origin + index x voxel size is the same place at every binning.
// The corrections that tilt.com names belong to IMOD's own alignment, so views that were aligned anew get none.
func (s *Series) Place(transforms []mrcio.Transform, isAlignedAnew bool, report *Report) (frame tomo.Frame, origin [3]float64, err error) {
	stored := [2]int{s.Header.NX, s.Header.NY}
	unbinned := stored
	if tomo.SwapsSides(transforms) {
		unbinned = [2]int{stored[1], stored[0]}
	}
	views := s.AlignedSize(transforms)
	origin[2] = tomo.FirstCentre(s.Bin, s.Bin) * s.PixelSize
	for axis, binned := range views {
		origin[axis] = s.Header.Origin[axis] + tomo.FirstCentre(unbinned[axis], s.Bin)*s.PixelSize
		// IMOD's origin is at a pixel's corner, and its views share their centre with ours.
		corner := float64(stored[axis]-binned*s.Bin)/2*cmp.Or(s.PixelSize, 1/float64(s.Bin)) - s.Header.IMODOrigin[axis]
		frame.ToIMODOrigin[axis] = corner - origin[axis]
	}
	if s.TiltCom == nil {
		if s.UsesProjectAlignment() && !isAlignedAnew {
			frame.Corrections.XTilts = projectXTilts(s.Project, report)
		}
		return frame, origin, nil
	}
	imod, err := newIMODFrame(s)
	if err != nil {
		return frame, origin, err
	}
	imod.views = views
	if isAlignedAnew && (s.Aligned || s.Transforms != nil) && correctionFilesOf(&s.Metadata) != (correctionFiles{}) {
		report.Warn(s.Files.TiltCom, "its X-axis tilts, z factors and local alignments are not applied, since the views are aligned anew")
	}
	field, tiltAxis, err := chooseField(&s.Metadata, imod, report)
	frame.Field = field
	if err != nil || isAlignedAnew {
		return frame, origin, err
	}
	if s.Aligned || s.AreTomo == nil {
		frame.Corrections, err = readCorrections(s, imod, report)
	}
	frame.Corrections.Axis = tiltAxis
	return frame, origin, err
}

// AlignedSize returns the width and height of the binned views once the transforms have aligned them.
func (s *Series) AlignedSize(transforms []mrcio.Transform) [2]int {
	if tomo.SwapsSides(transforms) {
		return [2]int{s.Header.NY / s.Bin, s.Header.NX / s.Bin}
	}
	return [2]int{s.Header.NX / s.Bin, s.Header.NY / s.Bin}
}

// imodFrame relates our views to the aligned stack that tilt.com describes.
// Its lengths are in that stack's pixels, and its pairs are x and y.
type imodFrame struct {
	pixel, voxel float64    // the size of that stack's pixel and of ours, in tilt.com's unbinned pixels
	size         [2]float64 // of that stack; 0 if it covers just what our views do
	full         [2]float64 // the size of the whole aligned views, of which that stack may be a window; 0 if not given
	axis         [2]float64 // the centre of the whole aligned views, from that stack's centre
	views        [2]int     // the size of our views, in voxels
}

func newIMODFrame(s *Series) (imodFrame, error) {
	com := s.TiltCom
	f := imodFrame{pixel: float64(com.Binning)}
	centred := [2]int{com.FullImage[0] - 2*com.SubsetStart[0], com.FullImage[1] - 2*com.SubsetStart[1]}
	size := [2]int{s.Header.NX, s.Header.NY}
	namesStack := filepath.Base(com.Input) == filepath.Base(s.Files.Stack)
	if s.IsRaw() {
		size = [2]int{}
		if header, err := mrcio.ReadHeader(s.besideTiltCom(com.Input)); err == nil && !namesStack {
			size = [2]int{header.NX, header.NY}
		} else if com.SubsetStart != [2]int{} { // eTomo centres its subsets.
			size = [2]int{centred[0] / com.Binning, centred[1] / com.Binning}
		}
	}
	// The stack may have been binned again since tilt.com was written, and FULLIMAGE may be the size before the views were turned.
	binning := cmp.Or(binningBetween(centred, size), binningBetween([2]int{centred[1], centred[0]}, size))
	if com.FullImage[0] > 0 && size != [2]int{} && binning == 0 {
		// A stack of another size than FULLIMAGE is a window only if tilt.com says so, or names it.
		isWindow := s.IsRaw() || com.SubsetStart != [2]int{} || namesStack
		for axis, start := range com.SubsetStart {
			whole := (com.FullImage[axis] + com.Binning - 1) / com.Binning
			f.axis[axis] = float64(whole-size[axis])/2 - float64(start/com.Binning)
			if !isWindow || size[axis] < 1 || 2*math.Abs(f.axis[axis]) > math.Abs(float64(whole-size[axis]))+2 {
				return f, fmt.Errorf("%s: aligned views of %d x %d don't fit its FULLIMAGE, SUBSETSTART and IMAGEBINNED; "+
					"correct those, or give the tilt.com of this stack", s.Files.TiltCom, size[0], size[1])
			}
		}
	}
	f.pixel = cmp.Or(binning, f.pixel)
	f.voxel = f.pixel * float64(s.Bin)
	if s.IsRaw() {
		f.voxel = s.binnedFrom(com.FullImage) * float64(s.Bin)
		f.size = [2]float64{float64(size[0]), float64(size[1])}
	}
	f.full = [2]float64{math.Ceil(float64(com.FullImage[0]) / f.pixel), math.Ceil(float64(com.FullImage[1]) / f.pixel)}
	return f, nil
}

// binningBetween returns the whole factor, or the inverse of one, that takes one size to another. It returns 0 if there is none.
func binningBetween(from, to [2]int) float64 {
	if min(from[0], from[1], to[0], to[1]) < 1 {
		return 0
	}
	factor := nearestBinning(float64(from[0]+from[1]) / float64(to[0]+to[1]))
	for axis := range from {
		if math.Abs(float64(from[axis])/factor-float64(to[axis])) > 1.75 { // Programs round to even sizes.
			return 0
		}
	}
	return factor
}

// scale returns how many of our voxels make one of the aligned stack's pixels.
func (f imodFrame) scale() float64 { return f.pixel / f.voxel }

// voxels converts a size from unbinned pixels. At IMOD's own binning it rounds down, as IMOD does.
func (f imodFrame) voxels(unbinned float64) int {
	if f.voxel == f.pixel {
		return max(1, int(unbinned/f.voxel))
	}
	return max(1, int(math.Round(unbinned/f.voxel)))
}

// centre returns where the aligned stack's centre lies in our views, in voxels from their centre.
func (f imodFrame) centre(axis int) float64 {
	if f.size[axis] == 0 {
		return 0
	}
	return -f.axis[axis] * f.scale()
}

// fullCentre returns where the centre of the whole aligned views lies in our views, in voxels from their centre.
func (f imodFrame) fullCentre(axis int) float64 { return f.centre(axis) + f.axis[axis]*f.scale() }

// chooseField returns the part of the views that the tomogram covers, which is zero for all of them, and the tilt axis' place in voxels.
func chooseField(m *Metadata, f imodFrame, report *Report) (field tomo.Field, tiltAxis [2]float64, err error) {
	com := m.TiltCom
	path := m.Files.TiltCom
	size := f.views
	for axis := range size {
		// At another binning than IMOD's, a voxel more or less is only rounding.
		if voxels := f.size[axis] * f.scale(); voxels > 0 && (f.scale() == 1 || math.Abs(voxels-float64(f.views[axis])) > 2) {
			size[axis] = max(1, int(math.Round(voxels)))
		}
	}
	if com.Width > 0 {
		size[0] = f.voxels(com.Width)
	}
	field = tomo.Field{
		X: f.centre(0) - com.XShift/f.voxel + float64(f.views[0]-size[0])/2, Width: size[0],
		Y: int(math.Floor(f.centre(1) + float64(f.views[1]-size[1])/2)), Height: size[1],
	}
	if com.Slices != nil {
		first, last := int(float64(com.Slices[0])/f.voxel), min(int(float64(com.Slices[1])/f.voxel), size[1]-1)
		field.Y += first
		field.Height = last + 1 - first
	}
	switch {
	case field.Height < 1 || field.X >= float64(f.views[0]) || field.X+float64(field.Width) <= 0:
		err = fmt.Errorf("%s: its SLICE or SHIFT puts the tomogram outside the views; correct it", path)
	case 2*math.Abs(com.AxisShift/f.voxel) > float64(f.views[0]):
		err = fmt.Errorf("%s: the second number of its OFFSET puts the tilt axis outside the views; correct it", path)
	case max(field.Width, field.Height) > tomo.MaxSide:
		err = fmt.Errorf("%s: its WIDTH or SUBSETSTART makes the tomogram more than %d voxels across; correct it", path, tomo.MaxSide)
	}
	tiltAxis = [2]float64{f.fullCentre(0) + com.AxisShift/f.voxel, f.fullCentre(1)}
	if tiltAxis != [2]float64{} {
		report.Took(path, "the tilt axis at (%.4g, %.4g) from the views' centre", tiltAxis[0], tiltAxis[1])
	}
	if err != nil || field == (tomo.Field{Width: f.views[0], Height: f.views[1]}) {
		return tomo.Field{}, tiltAxis, err
	}
	report.Took(path, "a field of %d x %d voxels from (%.4g, %d)", field.Width, field.Height, field.X, field.Y)
	return field, tiltAxis, nil
}
