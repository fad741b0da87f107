package discover

import (
	"gonum.org/v1/gonum/stat"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
)

// noteWarpsAngles finds whether the listed angles are the microscope's negated, as Warp writes them.
//
// They are left as they are, since an alignment and a positioning that were made with them hold only with them.
// The volume that they describe is mirrored instead, which also gives it the hand of Warp's own tomogram.
func (s *Series) noteWarpsAngles() {
	list, isWarps := locate.WarpAngles(s.Files.Stack)
	if !isWarps {
		return
	}
	// The user may have given the microscope's own angles, which run against Warp's.
	if warps, err := mrcio.ReadAngles(list); err == nil && len(warps) == len(s.listed) && stat.Covariance(warps, s.listed, nil) < 0 {
		return
	}
	s.Files.NegatedAngles = true
	s.Did("took the angles as negated, as they are in Warp's tiltstack folder, so that the tomogram has the hand of Warp's")
}
