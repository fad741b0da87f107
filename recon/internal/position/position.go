// Package position finds the slab that holds a specimen of any shape, from aligned views: its slopes, its middle and its thickness.
package position

import (
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/matching"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// ErrNoSlab says that the views don't show where the specimen ends.
var ErrNoSlab = errors.New("the views agree too little to show where the specimen ends")

// steepest is the most by which a specimen is levelled, in degrees.
const steepest = 40

// Slab is a specimen between two parallel faces. Its lengths are in the views' pixels.
type Slab struct {
	Offset    float64 // degrees to add to each angle, which makes it level along x
	XAxisTilt float64 // degrees by which it rises along y
	Middle    float64 // from the tilt axis up to its middle, square to its faces
	Thickness float64 // between its faces
}

// Find takes aligned views and their angles in degrees. Progress hears of the share that is done, and its error ends the work.
func Find(pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, progress func(float64) error) (Slab, error) {
	model, err := newModel(stack, angles, excluded)
	if err != nil {
		return Slab{}, err
	}
	rounds := []int{4, 2} // at each level; finer detail sharpens the faces no further
	start := model.Shared[matching.Offset]
	views, freedom := matching.NewViews(pool, stack, model, len(rounds), false), matching.Freedom{}.Level()
	views.NewCorrelator(0, len(model.Views)).SearchOffset(model)
	var c *matching.Comparison
	var profile matching.Profile
	if views.Levels() == 1 {
		rounds = []int{6}
	}
	for level, count := range rounds {
		c = views.NewComparison(level, model, profile)
		for round := range count {
			c.Calibrate(model)
			c.Measure(model).Equations(model, freedom).Apply(freedom, matching.SafeShare)
			if err := progress((float64(level) + float64(round)/float64(count)) / float64(len(rounds))); err != nil {
				return Slab{}, err
			}
		}
		profile = c.Profile
	}
	c.Calibrate(model)
	evidence := c.Measure(model)
	if !agree(evidence, len(model.Views)) {
		return Slab{}, ErrNoSlab
	}
	return findFaces(views, c, model, slopes{offset: start}, evidence.Filling()), progress(1)
}

// findFaces takes a model whose slopes follow the specimen's mean depth, and changes it. Filling is the share of
// the field that holds the specimen.
//
// The comparison's profile shows faint matter that is spread over the field. A volume's peaks show the rest: the tops
// of round things, and whatever lies in only a part of the field.
func findFaces(views *matching.Views, c *matching.Comparison, model *matching.Model, start slopes, filling float64) Slab {
	const leastFilling, leastOfSheet = 0.45, 0.33 // the second is for a thin sheet with sharp faces
	level := slopes{model.Shared[matching.Offset], model.Shared[matching.XAxisTilt]}
	relevel := func(to slopes) (bottom, top float64) {
		if to != level {
			level = to
			model.Shared[matching.Offset], model.Shared[matching.XAxisTilt] = to.offset, to.xAxisTilt
			c.Calibrate(model)
		}
		bottom, top = c.Profile.Faces()
		return model.Depth + bottom, model.Depth + top
	}
	bottom, top := relevel(level)
	// A narrow field and a few objects show no faces to level by.
	isTooSteep := max(math.Abs(level.xAxisTilt), math.Abs(level.offset-start.offset)) > steepest
	isSheet := filling >= leastOfSheet && top-bottom < model.Field[0]/3 && !fadesOut(c.Profile)
	hasFaces := top-bottom <= model.Field[0] && (filling >= leastFilling || isSheet) && !isTooSteep
	if !hasFaces {
		bottom, top = relevel(start)
	}
	matter, offset := views.FindMatter(model), level.offset
	s := newSurvey(matter, offset, model.Field[0], level)
	switch {
	case hasFaces && s.hasPeaks():
		bottom, top = relevel(s.level(bottom, top, level, start, !fadesOut(c.Profile)))
		s = newSurvey(matter, offset, model.Field[0], level)
	case hasFaces && fadesOut(c.Profile) && level.riseOver(model.Field, start) < (top-bottom)/3:
		bottom, top = relevel(start)
	}
	if fadesOut(c.Profile) && (s.mayBeOfMembranes() || !hasFaces) {
		// Only the steepest views see the last heights that show of a vesicle, so its profile fades out before those.
		profileShare := 0.85
		if !hasFaces { // No smaller vesicle near a face adds to the profile there.
			profileShare = 0.75
		}
		hidden := (top - bottom) / 2 * (1/(profileShare*shownShare(model)) - 1)
		bottom -= hidden
		top += hidden
	}
	if lowest, highest, isFound := s.faces(1/shownShare(model) - 1); isFound {
		bottom, top = min(bottom, lowest), max(top, highest)
	}
	_, cos := sincos(level.xAxisTilt) // The heights run square to the tilt axis.
	return Slab{Offset: level.offset, XAxisTilt: level.xAxisTilt, Middle: (bottom + top) / 2 * cos, Thickness: (top - bottom) * cos}
}

// fadesOut reports whether a profile has no sharp faces.
func fadesOut(profile matching.Profile) bool {
	const sharp = 0.17 // the most that both faces take of the distance between them
	inside := profile.Inside()
	atBottom, atTop := softness(inside)
	return float64(atBottom+atTop) > sharp*float64(len(inside))
}

// shownShare is the share of a ball's height that some view sees edge-on. Its caps lie in the missing wedge.
func shownShare(model *matching.Model) float64 {
	first, last := &model.Views[0], &model.Views[len(model.Views)-1]
	sin, _ := sincos(max(30, (model.AngleOf(last)-model.AngleOf(first))/2))
	return sin
}

// Clears tells, at a tenth of the cost of [Find], whether the specimen plainly keeps clear of a box's faces.
func Clears(pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, box Box) bool {
	const share = 0.75 // of the box; a sloping specimen's corners hardly show
	model, err := newModel(stack, angles, excluded)
	if err != nil {
		return false
	}
	model.Shared[matching.Offset], model.Shared[matching.XAxisTilt] = box.Offset, box.XAxisTilt
	c := matching.NewViews(pool, stack, model, 1, false).NewComparison(0, model, matching.Profile{})
	c.Calibrate(model)
	bottom, top := c.Profile.Faces()
	return 2*math.Abs(model.Depth-box.ZShift)+top-bottom < share*float64(box.Thickness)
}

func newModel(stack *mrcio.Volume, angles []float64, excluded []int) (*matching.Model, error) {
	model := matching.NewModel(stack, angles, nil, excluded)
	model.Views = slices.DeleteFunc(model.Views, model.IsTooSteep)
	return model, matching.Check(stack.NX, stack.NY, len(model.Views))
}

// agree tells whether most views match their predictions.
func agree(evidence *matching.Evidence, views int) bool {
	matched := 0
	for view := range views {
		if _, significance := evidence.Agreement(view); significance > matching.LeastSignificance {
			matched++
		}
	}
	return 2*matched > views
}

func sincos(degrees float64) (sin, cos float64) { return math.Sincos(degrees * math.Pi / 180) }
