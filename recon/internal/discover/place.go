package discover

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// chooseGeometry takes from tilt.com and the options what is needed before the views are read.
func (s *Series) chooseGeometry() error {
	if s.Options.XAxisTilt != nil {
		s.XAxisTilt = *s.Options.XAxisTilt
	}
	com, path := s.TiltCom, s.Files.TiltCom
	if err := s.chooseDepth(); err != nil || com == nil {
		return err
	}
	if len(com.Unsupported) > 0 {
		return fmt.Errorf("%s: Unwedge can't apply %.80q, which may move the tomogram's voxels; to do without it, start its line with #", path, com.Unsupported[0])
	}
	if s.Aligned || s.Transforms != nil && s.AreTomo == nil {
		if err := s.checkCorrectionFiles(); err != nil {
			return err
		}
	}
	if len(com.Unread) > 0 {
		s.Took(path, "not its filter (%s)", strings.Join(com.Unread, ", "))
	}
	if com.XAxisTilt != 0 && s.Options.XAxisTilt == nil {
		if math.Abs(com.XAxisTilt) > tomo.MaxXAxisTilt {
			return fmt.Errorf("%s: its XAXISTILT of %g° is past %d°; correct it", path, com.XAxisTilt, tomo.MaxXAxisTilt)
		}
		s.XAxisTilt = -com.XAxisTilt // IMOD counts it the other way round
		s.Took(path, "an X-axis tilt of %g° (XAXISTILT %g)", s.XAxisTilt, com.XAxisTilt)
	}
	return s.excludeAsTiltCom()
}

func (s *Series) excludeAsTiltCom() error {
	com, path := s.TiltCom, s.Files.TiltCom
	listed := slices.Concat(com.Excluded, com.Included)
	if len(listed) == 0 {
		return nil
	}
	if last := slices.Max(listed); last >= s.Header.NZ {
		return fmt.Errorf("%s: it lists view %d, and %s has only %d; correct the list", path, last+1, s.Files.Stack, s.Header.NZ)
	}
	var excluded []int
	for view := range s.Header.NZ {
		if slices.Contains(com.Excluded, view) || com.Included != nil && !slices.Contains(com.Included, view) {
			excluded = append(excluded, view)
		}
	}
	if excluded != nil {
		s.Exclude(excluded)
		s.Took(path, "leaving out %s", ViewNumbers(excluded))
	}
	return nil
}

// Place sets Frame and Origin for views that are binned and aligned by some transforms, which are nil for none.
func (s *Series) Place(transforms []mrcio.Transform) error {
	size, views := [2]int{s.Header.NX, s.Header.NY}, s.AlignedSize(transforms)
	unbinned := size
	if tomo.SwapsSides(transforms) {
		unbinned = [2]int{size[1], size[0]}
	}
	s.Origin[2] = tomo.FirstCentre(s.Bin, s.Bin) * s.PixelSize
	for axis, binned := range views {
		s.Origin[axis] = s.Header.Origin[axis] + tomo.FirstCentre(unbinned[axis], s.Bin)*s.PixelSize
		// IMOD's origin is at a pixel's corner, and its views share their centre with ours.
		corner := float64(size[axis]-binned*s.Bin)/2*cmp.Or(s.PixelSize, 1/float64(s.Bin)) - s.Header.IMODOrigin[axis]
		s.Frame.ToIMODOrigin[axis] = corner - s.Origin[axis]
	}
	if s.TiltCom == nil {
		return nil
	}
	frame, err := s.newIMODFrame()
	if err != nil {
		return err
	}
	frame.views = views
	if err := s.chooseField(frame); err != nil {
		return err
	}
	// The corrections belong to IMOD's own alignment.
	if s.Realigned {
		s.Frame.Corrections = tomo.Corrections{}
		return nil
	}
	if !s.Aligned && (s.AreTomo != nil || transforms != nil && s.Transforms == nil) {
		return nil
	}
	return s.readCorrections(frame)
}

// AlignedSize is the width and height of views that are binned and aligned by some transforms.
func (s *Series) AlignedSize(transforms []mrcio.Transform) [2]int {
	if tomo.SwapsSides(transforms) {
		return [2]int{s.Header.NY / s.Bin, s.Header.NX / s.Bin}
	}
	return [2]int{s.Header.NX / s.Bin, s.Header.NY / s.Bin}
}

// IsThicknessFromAreTomo reports whether an .aln gives the specimen's thickness, and no tilt.com overrules it.
func (s *Series) IsThicknessFromAreTomo() bool {
	return s.AreTomo != nil && s.AreTomo.Thickness > 0 && (s.TiltCom == nil || s.TiltCom.Thickness == 0)
}

// chooseDepth sets the thickness and the z shift.
func (s *Series) chooseDepth() error {
	// AreTomo adds 300 raw pixels to the specimen's thickness, which is too much for a thin one.
	const areTomoMargin = 300
	path := s.Files.TiltCom
	if aln := s.AreTomo; s.IsThicknessFromAreTomo() {
		voxels := (aln.Thickness + min(areTomoMargin, aln.Thickness/2)) / s.binnedFrom(aln.RawSize) / float64(s.Bin)
		if voxels > tomo.MaxSide {
			return fmt.Errorf("%s: its Thickness is past %d voxels; correct it", s.Files.AreTomo, tomo.MaxSide)
		}
		s.Thickness = max(1, int(math.Round(voxels)))
		s.Took(s.Files.AreTomo, "a thickness of %d voxels, with a margin", s.Thickness)
	}
	if s.Options.ZShift != nil {
		s.ZShift = *s.Options.ZShift
	}
	com := s.TiltCom
	if com == nil {
		return nil
	}
	frame, err := s.newIMODFrame()
	if err != nil {
		return err
	}
	if com.Thickness > 0 {
		s.Thickness = frame.voxels(com.Thickness)
		s.Took(path, "a thickness of %d voxels", s.Thickness)
	}
	if com.ZShift != 0 && s.Options.ZShift == nil {
		s.ZShift = com.ZShift / frame.voxel
		s.Took(path, "a z shift of %.4g voxels", s.ZShift)
	}
	if s.Thickness > tomo.MaxSide || math.Abs(s.ZShift) > tomo.MaxSide {
		return fmt.Errorf("%s: THICKNESS or SHIFT is past %d voxels; correct it", path, tomo.MaxSide)
	}
	return nil
}

// namedByTiltCom gives the path of a file beside tilt.com, or "" if there is none.
func (s *Series) namedByTiltCom(name string) string {
	path := filepath.Join(filepath.Dir(s.Files.TiltCom), filepath.Base(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return ""
	}
	return path
}

// readAreTomo reads an .aln for the views as they are loaded. AreTomo takes a stack's rows as stored.
func (s *Series) readAreTomo(path string) (*mrcio.AreTomo, error) {
	aln, err := mrcio.ReadAreTomo(path)
	if err == nil && s.Header.UpsideDown {
		aln.Flip()
	}
	return aln, err
}
