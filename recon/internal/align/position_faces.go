package align

import (
	"math"
)

// faceFinder finds a specimen's faces from two kinds of evidence.
// The comparison's depth profile shows faint matter that is spread over the field.
// The peaks of a volume show the rest: the tops of round objects, and matter in only a part of the field.
type faceFinder struct {
	comparison *comparison
	model      *tiltModel // at first with the slopes of the specimen's mean depth
	start      slopes     // those of the stage
	filling    float64    // the share of the field that holds the specimen
}

// find returns the slab, and leaves the model with the slab's slopes.
func (f faceFinder) find() Slab {
	hasFaces := f.hasFaces()
	if !hasFaces {
		f.setSlopes(f.start)
	}
	matter := f.comparison.findMatter(f.model)
	offset := f.slopes().offset
	s := newSurvey(matter, offset, f.model.field[0], f.slopes())
	if hasFaces {
		f.setSlopes(f.levelOfFaces(s))
		s = newSurvey(matter, offset, f.model.field[0], f.slopes())
	}
	bottom, top := f.extent(s, hasFaces)
	level := f.slopes()
	_, cos := sincos(level.xAxisTilt) // The heights are measured perpendicular to the tilt axis.
	return Slab{Offset: level.offset, XAxisTilt: level.xAxisTilt, Middle: (bottom + top) / 2 * cos, Thickness: (top - bottom) * cos}
}

func (f faceFinder) slopes() slopes {
	return slopes{f.model.shared[termOffset], f.model.shared[termXAxisTilt]}
}

// setSlopes changes the model's slopes, and measures the depth profile again.
func (f faceFinder) setSlopes(to slopes) {
	if to != f.slopes() {
		f.model.shared[termOffset] = to.offset
		f.model.shared[termXAxisTilt] = to.xAxisTilt
		f.comparison.calibrate(f.model)
	}
}

// profileFaces returns the heights at which the profile ends.
func (f faceFinder) profileFaces() (bottom, top float64) {
	bottom, top = f.comparison.profile.faces()
	return f.model.depth + bottom, f.model.depth + top
}

// fadesOut reports whether the profile's faces are softer than those of a slab, which only the size of its features blurs.
func (f faceFinder) fadesOut() bool {
	const sharpShare, sharpPixels = 0.17, 5 // the most blur of two sharp faces, as a share of the thickness or in binned pixels
	profile := f.comparison.profile
	atBottom, atTop := softness(profile.inside())
	bottom, top := profile.faces()
	return float64(atBottom+atTop)*profile.step > max(sharpShare*(top-bottom), sharpPixels*f.comparison.finestBinning())
}

// hasFaces reports whether the specimen has faces by which it can be levelled.
// A few objects have none, and nor has a specimen that is thicker than the field is wide.
func (f faceFinder) hasFaces() bool {
	const leastFilling, leastOfSheet = 0.45, 0.33 // shares of the field; a thin sheet with sharp faces needs only the second
	level := f.slopes()
	width := f.model.field[0]
	bottom, top := f.profileFaces()
	isTooSteep := max(math.Abs(level.xAxisTilt), math.Abs(level.offset-f.start.offset)) > steepestSlope
	isSheet := f.filling >= leastOfSheet && top-bottom < width/3 && !f.fadesOut()
	return top-bottom <= width && (f.filling >= leastFilling || isSheet) && !isTooSteep
}

// levelOfFaces returns the slopes that make the faces level.
// Where the survey shows nothing, a slight slope of soft faces may be chance, and the stage's slopes are kept.
func (f faceFinder) levelOfFaces(s *survey) slopes {
	bottom, top := f.profileFaces()
	switch {
	case s.hasPeaks():
		return s.levellingSlopes(bottom, top, f.slopes(), f.start, !f.fadesOut())
	case f.fadesOut() && f.slopes().riseOver(f.model.field, f.start) < (top-bottom)/3:
		return f.start
	}
	return f.slopes()
}

// extent returns the heights between which lie all matter that the profile or the survey shows, and the caps of round objects.
func (f faceFinder) extent(s *survey, hasFaces bool) (bottom, top float64) {
	bottom, top = f.profileFaces()
	shown := f.shownShare()
	mayBeRound := top-bottom < f.model.field[0]
	if mayBeRound && f.fadesOut() && (s.mayBeOfMembranes() || !hasFaces) {
		// Only the steepest views see the highest visible parts of a vesicle, so its profile fades out before they end.
		profileShare := 0.85
		if !hasFaces { // With few objects, no smaller vesicle near a face extends the profile.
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
	// Matter that hardly rises above sharp faces is only their roughness, and needs no room for caps.
	const roughness = 0.12 // of the thickness
	if f.fadesOut() || max(bottom-lowest, highest-top) > roughness*(top-bottom) {
		lowest, highest, _ = s.faces(1/shown - 1)
	}
	return min(bottom, lowest), max(top, highest)
}

// shownShare returns the share of a ball's height that some view sees edge-on. The ball's caps lie in the missing wedge.
func (f faceFinder) shownShare() float64 {
	views := f.model.views
	sin, _ := sincos(max(30, (f.model.angleOf(&views[len(views)-1])-f.model.angleOf(&views[0]))/2))
	return sin
}
