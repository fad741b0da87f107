package recon

import (
	"cmp"
	"fmt"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/discover"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// IMODAlignment is a series' alignment and positioning in IMOD's terms, in the pixels of its stack. The angles include the tilt offset.
type IMODAlignment struct {
	Transforms []mrcio.Transform
	Angles     []float64
	Local      *mrcio.LocalAlignment // nil for none
	TiltCom    mrcio.TiltCom         // without the files' names
}

// ForIMOD returns the alignment with which IMOD makes the same tomogram as Unwedge. The series must have been read from files.
func (s *Series) ForIMOD(settings Settings) (*IMODAlignment, error) {
	if !s.frame.Corrections.IsZero() {
		return nil, fmt.Errorf("%s: its corrections to the alignment can't be written out; refine the alignment, or make a fine one",
			s.Raw.Files.TiltCom)
	}
	header := s.Raw.Header
	bin := float64(s.Raw.Bin)
	a := &IMODAlignment{Transforms: tomo.ScaleShifts(s.Transforms, bin), Angles: s.Angles, TiltCom: mrcio.TiltCom{
		Binning: 1, FullImage: [2]int{header.NX, header.NY}, Excluded: s.Excluded,
		Thickness: bin * float64(cmp.Or(settings.Thickness, s.DefaultThickness())), ZShift: bin * s.ZShift, XAxisTilt: 0 - s.XAxisTilt,
	}}
	if s.Transforms == nil {
		a.Transforms = discover.Identity(header.NZ)
	}
	if tomo.SwapsSides(a.Transforms) {
		a.TiltCom.FullImage = [2]int{header.NY, header.NX}
	}
	if s.local != nil {
		mapping := tomo.NewMapping(s.Angles, s.XAxisTilt, &tomo.Corrections{}, false)
		a.Local = tomo.LocalPatches(mapping, a.TiltCom.FullImage, a.TiltCom.ZShift, func(view int, u, v float64) (du, dv float64) {
			t := s.Transforms[view]
			at := tomo.Unturned(t, u/bin, v/bin)
			dx, dy := s.local(view, at[0], at[1])
			return bin * (t.A[0][0]*dx + t.A[0][1]*dy), bin * (t.A[1][0]*dx + t.A[1][1]*dy)
		})
		a.Local.PixelSize = cmp.Or(header.VoxelSize[0], 1)
	}
	return a, nil
}
