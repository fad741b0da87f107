package align

import (
	"math"
)

// faceFinder has two kinds of evidence. The comparison's profile shows faint matter that is spread over the field.
// A volume's peaks show the rest: the tops of round things, and whatever lies in only a part of the field.
type faceFinder struct {
	views      *Views
	comparison *Comparison
	model      *Model  // whose slopes follow the specimen's mean depth at first
	start      slopes  // those of the stage
	filling    float64 // the share of the field that holds the specimen
}

// find changes the model's slopes.
func (f faceFinder) find() Slab {
	hasFaces := f.hasFaces()
	if !hasFaces {
		f.relevel(f.start)
	}
	matter, offset := f.views.FindMatter(f.model), f.level().offset
	s := newSurvey(matter, offset, f.model.Field[0], f.level())
	if hasFaces {
		f.relevel(f.levelOfFaces(s))
		s = newSurvey(matter, offset, f.model.Field[0], f.level())
	}
	bottom, top := f.extent(s, hasFaces)
	level := f.level()
	_, cos := sincos(level.xAxisTilt) // The heights run square to the tilt axis.
	return Slab{Offset: level.offset, XAxisTilt: level.xAxisTilt, Middle: (bottom + top) / 2 * cos, Thickness: (top - bottom) * cos}
}

func (f faceFinder) level() slopes {
	return slopes{f.model.Shared[Offset], f.model.Shared[XAxisTilt]}
}

func (f faceFinder) relevel(to slopes) {
	if to != f.level() {
		f.model.Shared[Offset] = to.offset
		f.model.Shared[XAxisTilt] = to.xAxisTilt
		f.comparison.Calibrate(f.model)
	}
}

// profileFaces returns the heights at which the profile ends.
func (f faceFinder) profileFaces() (bottom, top float64) {
	bottom, top = f.comparison.Profile.Faces()
	return f.model.Depth + bottom, f.model.Depth + top
}

// fadesOut reports whether the profile's faces are softer than a slab's, which the size of its features blurs a little.
func (f faceFinder) fadesOut() bool {
	const sharpShare, sharpPixels = 0.17, 5 // the most that two sharp faces take, of the thickness or in the matched pixels
	profile := f.comparison.Profile
	atBottom, atTop := softness(profile.Inside())
	bottom, top := profile.Faces()
	return float64(atBottom+atTop)*profile.Step > max(sharpShare*(top-bottom), sharpPixels*f.views.FinestBinning())
}

// hasFaces reports whether there is anything to level by. A narrow field and a few objects have nothing.
func (f faceFinder) hasFaces() bool {
	const leastFilling, leastOfSheet = 0.45, 0.33 // the second is for a thin sheet with sharp faces
	level, width := f.level(), f.model.Field[0]
	bottom, top := f.profileFaces()
	isTooSteep := max(math.Abs(level.xAxisTilt), math.Abs(level.offset-f.start.offset)) > steepest
	isSheet := f.filling >= leastOfSheet && top-bottom < width/3 && !f.fadesOut()
	return top-bottom <= width && (f.filling >= leastFilling || isSheet) && !isTooSteep
}

// levelOfFaces returns the slopes that make the faces level. With no survey to go by, a slight slope of soft faces may be chance.
func (f faceFinder) levelOfFaces(s *survey) slopes {
	bottom, top := f.profileFaces()
	switch {
	case s.hasPeaks():
		return s.level(bottom, top, f.level(), f.start, !f.fadesOut())
	case f.fadesOut() && f.level().riseOver(f.model.Field, f.start) < (top-bottom)/3:
		return f.start
	}
	return f.level()
}

// extent returns the heights that hold all that the profile or the survey shows, and the caps of round things.
func (f faceFinder) extent(s *survey, hasFaces bool) (bottom, top float64) {
	bottom, top = f.profileFaces()
	shown := f.shownShare()
	mayBeRound := top-bottom < f.model.Field[0]
	if mayBeRound && f.fadesOut() && (s.mayBeOfMembranes() || !hasFaces) {
		// Only the steepest views see the last heights that show of a vesicle, so its profile fades out before those.
		profileShare := 0.85
		if !hasFaces { // No smaller vesicle near a face adds to the profile there.
			profileShare = 0.75
		}
		hidden := (top - bottom) / 2 * (1/(profileShare*shown) - 1)
		bottom -= hidden
		top += hidden
	}
	lowest, highest, isFound := s.faces(0)
	if !isFound {
		return bottom, top
	}
	// What hardly stands out from sharp faces is their roughness, and has no caps.
	const roughness = 0.12 // of the thickness
	if f.fadesOut() || max(bottom-lowest, highest-top) > roughness*(top-bottom) {
		lowest, highest, _ = s.faces(1/shown - 1)
	}
	return min(bottom, lowest), max(top, highest)
}

// shownShare is the share of a ball's height that some view sees edge-on. Its caps lie in the missing wedge.
func (f faceFinder) shownShare() float64 {
	views := f.model.Views
	sin, _ := sincos(max(30, (f.model.AngleOf(&views[len(views)-1])-f.model.AngleOf(&views[0]))/2))
	return sin
}
