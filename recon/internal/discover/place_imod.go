package discover

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// imodFrame relates the aligned stack that tilt.com speaks of to our views. Its
// lengths are in that stack's pixels, and pairs are x and y.
type imodFrame struct {
	pixel, voxel float64    // that stack's pixel and ours, in tilt.com's unbinned pixels
	size         [2]float64 // of that stack; 0 if it is just what our views show
	full         [2]float64 // the size of the whole aligned views; 0 if not given
	axis         [2]float64 // the centre of those, from that stack's centre
	views        [2]int     // the size of ours, in voxels
}

func (s *Series) newIMODFrame() (imodFrame, error) {
	com := s.TiltCom
	f := imodFrame{pixel: float64(com.Binning)}
	centred := [2]int{com.FullImage[0] - 2*com.SubsetStart[0], com.FullImage[1] - 2*com.SubsetStart[1]}
	size := [2]int{s.Header.NX, s.Header.NY}
	if s.IsRaw() {
		f.voxel = s.binnedFrom(com.FullImage) * float64(s.Bin)
		size = [2]int{}
		if header, err := mrcio.ReadHeader(s.namedByTiltCom(com.Input)); err == nil && filepath.Base(com.Input) != filepath.Base(s.Files.Stack) {
			size = [2]int{header.NX, header.NY}
		} else if com.SubsetStart != [2]int{} { // eTomo centres its subsets.
			size = [2]int{centred[0] / com.Binning, centred[1] / com.Binning}
		}
	}
	// The stack may have been binned again since tilt.com was written, or FULLIMAGE be the raw size.
	binning := cmp.Or(binningBetween(centred, size), binningBetween([2]int{centred[1], centred[0]}, size))
	if com.FullImage[0] > 0 && size != [2]int{} && binning == 0 {
		// A stack of another size than FULLIMAGE is a window only if tilt.com says so, or names it.
		isWindow := s.IsRaw() || com.SubsetStart != [2]int{} || filepath.Base(com.Input) == filepath.Base(s.Files.Stack)
		for axis, start := range com.SubsetStart {
			whole := (com.FullImage[axis] + com.Binning - 1) / com.Binning
			f.axis[axis] = float64(whole-size[axis])/2 - float64(start/com.Binning)
			if !isWindow || size[axis] < 1 || 2*math.Abs(f.axis[axis]) > math.Abs(float64(whole-size[axis]))+2 {
				return f, fmt.Errorf("%s: aligned views of %d x %d don't fit its FULLIMAGE, SUBSETSTART and IMAGEBINNED; correct those, or give the tilt.com of this stack",
					s.Files.TiltCom, size[0], size[1])
			}
		}
	}
	f.pixel = cmp.Or(binning, f.pixel)
	if s.IsRaw() {
		f.size = [2]float64{float64(size[0]), float64(size[1])}
	} else {
		f.voxel = f.pixel * float64(s.Bin)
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
func (s *Series) chooseField(f imodFrame) error {
	com, path, views := s.TiltCom, s.Files.TiltCom, f.views
	size := views
	for axis := range size {
		s.Frame.Corrections.Axis[axis] = f.centre(axis) + f.axis[axis]*f.scale()
		// At another binning than IMOD's, a voxel more or less is only rounding.
		if voxels := f.size[axis] * f.scale(); voxels > 0 && (f.scale() == 1 || math.Abs(voxels-float64(views[axis])) > 2) {
			size[axis] = max(1, int(math.Round(voxels)))
		}
	}
	s.Frame.Corrections.Axis[0] += com.AxisShift / f.voxel
	if com.Width > 0 {
		size[0] = f.voxels(com.Width)
	}
	field := tomo.Field{
		X: f.centre(0) - com.XShift/f.voxel + float64(views[0]-size[0])/2, Width: size[0],
		Y: int(math.Floor(f.centre(1) + float64(views[1]-size[1])/2)), Height: size[1],
	}
	if com.Slices != nil {
		first, last := int(float64(com.Slices[0])/f.voxel), min(int(float64(com.Slices[1])/f.voxel), size[1]-1)
		field.Y, field.Height = field.Y+first, last+1-first
	}
	switch {
	case field.Height < 1 || field.X >= float64(views[0]) || field.X+float64(field.Width) <= 0:
		return fmt.Errorf("%s: its SLICE or SHIFT puts the tomogram outside the views; correct it", path)
	case 2*math.Abs(com.AxisShift/f.voxel) > float64(views[0]):
		return fmt.Errorf("%s: the second number of its OFFSET puts the tilt axis outside the views; correct it", path)
	case max(field.Width, field.Height) > tomo.MaxSide:
		return fmt.Errorf("%s: its WIDTH or SUBSETSTART makes the tomogram more than %d voxels across; correct it", path, tomo.MaxSide)
	}
	if axis := s.Frame.Corrections.Axis; axis != [2]float64{} {
		s.Took(path, "the tilt axis at (%.4g, %.4g) from the views' centre", axis[0], axis[1])
	}
	if field != (tomo.Field{Width: views[0], Height: views[1]}) {
		s.Frame.Field = field
		s.Took(path, "a field of %d x %d voxels from (%.4g, %d)", field.Width, field.Height, field.X, field.Y)
	}
	return nil
}
