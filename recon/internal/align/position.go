package align

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// ErrNoSlab says that the views don't show where the specimen ends.
var ErrNoSlab = errors.New("the views agree too little to show where the specimen ends")

// steepestSlope is the greatest slope by which a specimen is levelled.
const steepestSlope = 40

// Slab is a specimen between two parallel faces. Its lengths are in the views' pixels.
type Slab struct {
	Offset    float64 // degrees to add to each angle, which makes it level along x
	XAxisTilt float64 // degrees by which it rises along y
	Middle    float64 // from the tilt axis up to its middle, perpendicular to its faces
	Thickness float64 // between its faces
}

// FindPosition returns the slab that holds a specimen of any shape. It takes aligned views, and their angles in degrees.
func FindPosition(
	ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, progress parallel.Progress,
) (Slab, error) {
	model, err := modelOfAligned(stack, angles, excluded)
	if err != nil {
		return Slab{}, err
	}
	rounds := []int{4, 2} // Newton steps at each level; finer levels would sharpen the faces no further
	start := model.shared[termOffset]
	views := newPyramid(pool, stack, model, len(rounds), false)
	freedom := termFreedom{}.withSlopes()
	views.newPairMatcher(0, len(model.views)).searchOffset(model)
	var c *comparison
	var profile depthProfile
	if len(views.levels) == 1 {
		rounds = []int{6}
	}
	for level, count := range rounds {
		c = views.newComparison(level, model, profile)
		for round := range count {
			c.calibrate(model)
			c.measure(model).equations(model, freedom).apply(freedom, safeShare)
			progress.Step(level, len(rounds)).Report(float64(round) / float64(count))
			if err := ctx.Err(); err != nil {
				return Slab{}, err
			}
		}
		profile = c.profile
	}
	c.calibrate(model)
	measured := c.measure(model)
	if !mostViewsAgree(measured, len(model.views)) {
		return Slab{}, ErrNoSlab
	}
	return faceFinder{c, model, slopes{offset: start}, measured.filling()}.find(), ctx.Err()
}

// Clears reports whether the specimen is well clear of a box's faces. It costs a tenth as much as [FindPosition].
func Clears(pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, box Box) bool {
	const share = 0.75 // of the box's thickness; the rest allows for a sloping specimen's corners, which hardly show
	model, err := modelOfAligned(stack, angles, excluded)
	if err != nil {
		return false
	}
	model.shared[termOffset], model.shared[termXAxisTilt] = box.Offset, box.XAxisTilt
	c := newPyramid(pool, stack, model, 1, false).newComparison(0, model, depthProfile{})
	c.calibrate(model)
	bottom, top := c.profile.faces()
	return 2*math.Abs(model.depth-box.ZShift)+top-bottom < share*float64(box.Thickness)
}

// modelOfAligned returns a model of aligned views, without those that are too steep. Its error is that of [Check].
func modelOfAligned(stack *mrcio.Volume, angles []float64, excluded []int) (*tiltModel, error) {
	model := newModel(stack, angles, nil, excluded)
	model.views = slices.DeleteFunc(model.views, model.isTooSteep)
	return model, Check(stack.NX, stack.NY, len(model.views))
}

// mostViewsAgree reports whether most views match their predictions.
func mostViewsAgree(measured *measurement, views int) bool {
	matched := 0
	for view := range views {
		if _, significance := measured.agreement(view); significance > leastSignificance {
			matched++
		}
	}
	return 2*matched > views
}

// The margin on each face of a box is a share of the specimen's thickness, plus some pixels.
const marginShare, marginPixels = 0.05, 2

// GivenPosition holds the parts of a [Box] that the user has fixed. A part that is nil follows the slab.
type GivenPosition struct{ Offset, XAxisTilt, ZShift *float64 }

// Box is where a tomogram lies. Its lengths are in the views' pixels.
type Box struct {
	Offset    float64 // degrees to add to each angle
	XAxisTilt float64 // degrees
	ZShift    float64 // from the tilt axis up to its centre
	Thickness int
}

// Enclose returns the thinnest box that holds the slab and a margin, everywhere in a field of the given size in pixels.
func (s Slab) Enclose(given GivenPosition, width, height int) Box {
	box := Box{Offset: follow(given.Offset, s.Offset, width), XAxisTilt: follow(given.XAxisTilt, s.XAxisTilt, height)}
	sinX, cosX := sincos(s.Offset - box.Offset)
	sinY, cosY := sincos(s.XAxisTilt - box.XAxisTilt)
	steepness := 1 / max(cosX*cosY, 0.1)
	middle := s.Middle * steepness
	box.ZShift = float64(int(math.Round(middle)))
	if given.ZShift != nil {
		box.ZShift = *given.ZShift
	}
	rise := (math.Abs(sinX)*float64(width) + math.Abs(sinY)*float64(height)) / 2
	half := math.Abs(middle-box.ZShift) + (rise+s.Thickness*(0.5+marginShare))*steepness + marginPixels
	box.Thickness = 2 * int(math.Ceil(half))
	return box
}

// follow returns the given slope if there is one, and otherwise the slab's, rounded as a user would type it.
// A slope that lifts the ends of a side by less than half a pixel isn't worth resampling for, and becomes 0.
func follow(given *float64, degrees float64, side int) float64 {
	if given != nil {
		return *given
	}
	if sin, _ := sincos(degrees); math.Abs(sin)*float64(side) < 1 {
		return 0
	}
	return math.Round(100*degrees) / 100
}
