package discover

import (
	"math"
	"slices"
)

// Realign notes that the views get an alignment that was found here, with its angles and the views that it can't use.
// What belongs to the files' own alignment no longer holds.
func (s *Series) Realign(method Alignment, angles []float64, unused []int) {
	if s.LocalShift() != nil {
		s.Warn(s.Files.AreTomo, "its local alignment is not applied, since the views are aligned anew")
	}
	if (s.Aligned || s.Transforms != nil) && s.correctionFiles() != (correctionFiles{}) {
		s.Warn(s.Files.TiltCom, "its X-axis tilts, z factors and local alignments are not applied, since the views are aligned anew")
	}
	if method == AlignmentFine && s.Options.ZShift == nil && s.ZShift != 0 {
		s.Warn(s.Files.TiltCom, "its z shift is not applied, since the fine alignment puts the tilt axis in the middle of the specimen")
		s.ZShift = 0
	}
	s.Realigned, s.Angles = true, angles
	s.Exclude(unused)
}

// ListedAngles are the angles with no tilt offset. They are the same whatever the offset, so
// that one which is found and then given makes the same tomogram.
func (s *Series) ListedAngles() []float64 {
	angles := slices.Clone(s.Angles)
	for view, angle := range angles {
		angles[view] = math.Round(1e6*(angle-s.TiltOffset)) / 1e6
	}
	return angles
}

// SetTiltOffset replaces what is added to the listed angles.
func (s *Series) SetTiltOffset(degrees float64) {
	s.Angles, s.TiltOffset = s.ListedAngles(), degrees
	for view := range s.Angles {
		s.Angles[view] += degrees
	}
}

// WantsPositioning tells whether the specimen's place is to be found, as it is by default for a stack that is aligned here.
func (s *Series) WantsPositioning() bool {
	return s.Options.Position == PositionAuto || s.Options.Position == "" && s.Realigned
}

// IsPositionedByTiltCom reports whether tilt.com gives a thickness that somebody chose. The slopes and the shift that it lacks are then 0.
// The thickness of eTomo's template, with no slope and no shift, shows that the series was never positioned.
func (s *Series) IsPositionedByTiltCom() bool {
	const templateThickness = 100
	com := s.TiltCom
	if com == nil || com.Thickness <= 0 {
		return false
	}
	return com.Thickness != templateThickness || com.XAxisTilt != 0 || com.Offset != 0 || com.ZShift != 0
}
