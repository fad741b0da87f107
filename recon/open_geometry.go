package recon

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/layout"
	"github.com/unwedge/unwedge/recon/internal/prepare"
)

// chooseGeometry takes from tilt.com and the options what is needed before the views are read.
func (o *opening) chooseGeometry() error {
	if o.options.XAxisTilt != nil {
		o.series.XAxisTilt = *o.options.XAxisTilt
	}
	com, path := o.tiltCom, o.files.TiltCom
	if err := o.chooseDepth(); err != nil || com == nil {
		return err
	}
	if len(com.Unsupported) > 0 {
		return fmt.Errorf("%s: Unwedge can't apply %.80q, which may move the tomogram's voxels; to do without it, start its line with #", path, com.Unsupported[0])
	}
	if o.aligned || o.transforms != nil && o.areTomo == nil {
		if err := o.checkCorrectionFiles(); err != nil {
			return err
		}
	}
	if len(com.Unread) > 0 {
		o.took(path, "not its filter (%s)", strings.Join(com.Unread, ", "))
	}
	if com.XAxisTilt != 0 && o.options.XAxisTilt == nil {
		if math.Abs(com.XAxisTilt) > layout.MaxXAxisTilt {
			return fmt.Errorf("%s: its XAXISTILT of %g° is past %d°; correct it", path, com.XAxisTilt, layout.MaxXAxisTilt)
		}
		o.series.XAxisTilt = -com.XAxisTilt // IMOD counts it the other way round
		o.took(path, "an X-axis tilt of %g° (XAXISTILT %g)", o.series.XAxisTilt, com.XAxisTilt)
	}
	return o.excludeAsTiltCom()
}

func (o *opening) excludeAsTiltCom() error {
	com, path := o.tiltCom, o.files.TiltCom
	listed := slices.Concat(com.Excluded, com.Included)
	if len(listed) == 0 {
		return nil
	}
	if last := slices.Max(listed); last >= o.header.NZ {
		return fmt.Errorf("%s: it lists view %d, and %s has only %d; correct the list", path, last+1, o.files.Stack, o.header.NZ)
	}
	var excluded []int
	for view := range o.header.NZ {
		if slices.Contains(com.Excluded, view) || com.Included != nil && !slices.Contains(com.Included, view) {
			excluded = append(excluded, view)
		}
	}
	if excluded != nil {
		o.exclude(excluded)
		o.took(path, "leaving out %s", viewNumbers(excluded))
	}
	return nil
}

// placeTomogram settles where the tomogram lies among the prepared views, which the transforms made.
func (o *opening) placeTomogram(transforms []mrcio.Transform) error {
	series, views := o.series, o.series.Views
	// IMOD's origin is at a pixel's corner, and its views share their centre with ours.
	size := [2]int{o.header.NX, o.header.NY}
	for axis, binned := range [2]int{views.NX, views.NY} {
		corner := float64(size[axis]-binned*o.bin)/2*cmp.Or(o.pixelSize, 1/float64(o.bin)) - o.header.IMODOrigin[axis]
		series.toIMODOrigin[axis] = corner - views.Origin[axis]
	}
	if o.tiltCom == nil {
		return nil
	}
	frame, err := o.newIMODFrame()
	if err != nil {
		return err
	}
	if err := o.chooseField(frame); err != nil {
		return err
	}
	// The corrections belong to IMOD's own alignment.
	if !o.aligned && (o.areTomo != nil || transforms != nil && o.transforms == nil) {
		return nil
	}
	return o.readCorrections(frame)
}

// chooseDepth sets the thickness and the z shift.
func (o *opening) chooseDepth() error {
	// AreTomo adds 300 raw pixels to the specimen's thickness, which is too much for a thin one.
	const areTomoMargin = 300
	series, path := o.series, o.files.TiltCom
	if aln := o.areTomo; aln != nil && aln.Thickness > 0 && (o.tiltCom == nil || o.tiltCom.Thickness == 0) {
		voxels := (aln.Thickness + min(areTomoMargin, aln.Thickness/2)) / o.binnedFrom(aln.RawSize) / float64(o.bin)
		if voxels > maxSide {
			return fmt.Errorf("%s: its Thickness is past %d voxels; correct it", o.files.AreTomo, maxSide)
		}
		series.Thickness = max(1, int(math.Round(voxels)))
		o.took(o.files.AreTomo, "a thickness of %d voxels, with a margin", series.Thickness)
	}
	if o.options.ZShift != nil {
		series.ZShift = *o.options.ZShift
	}
	com := o.tiltCom
	if com == nil {
		return nil
	}
	frame, err := o.newIMODFrame()
	if err != nil {
		return err
	}
	if com.Thickness > 0 {
		series.Thickness = frame.voxels(com.Thickness)
		o.took(path, "a thickness of %d voxels", series.Thickness)
	}
	if com.ZShift != 0 && o.options.ZShift == nil {
		series.ZShift = com.ZShift / frame.voxel
		o.took(path, "a z shift of %.4g voxels", series.ZShift)
	}
	if series.Thickness > maxSide || math.Abs(series.ZShift) > maxSide {
		return fmt.Errorf("%s: THICKNESS or SHIFT is past %d voxels; correct it", path, maxSide)
	}
	return nil
}

// namedByTiltCom gives the path of a file beside tilt.com, or "" if there is none.
func (o *opening) namedByTiltCom(name string) string {
	path := filepath.Join(filepath.Dir(o.files.TiltCom), filepath.Base(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}

// readAreTomo reads an .aln for the views as they are loaded. AreTomo takes a stack's rows as stored.
func (o *opening) readAreTomo(path string) (*mrcio.AreTomo, error) {
	aln, err := mrcio.ReadAreTomo(path)
	if err == nil && o.header.UpsideDown {
		aln.Flip()
	}
	return aln, err
}

// align transforms a binned stack, with AreTomo's local shifts if the transforms are AreTomo's.
func (o *opening) align(runner prepare.Runner, stack *mrcio.Volume, transforms []mrcio.Transform) error {
	if o.areTomo == nil || o.areTomo.Local == nil || o.transforms == nil {
		return runner.Align(stack, transforms)
	}
	aln := *o.areTomo.WithoutDark(stack.NZ)
	aln.RawSize = cmp.Or(aln.RawSize, [2]int{o.header.NX, o.header.NY})
	const step = "applied AreTomo's local alignment"
	if !slices.Contains(o.series.Steps, step) {
		o.did(step)
	}
	binning := o.binnedFrom(aln.RawSize) * float64(o.bin)
	return runner.AlignLocally(stack, transforms, func(view int, x, y float64) (dx, dy float64) {
		dx, dy = aln.LocalShift(view, x*binning, y*binning)
		return dx / binning, dy / binning
	})
}
