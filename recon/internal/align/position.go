package align

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// This file finds the slab that holds a specimen of any shape, from aligned views: its slopes, its middle and its thickness.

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

// FindPosition takes aligned views and their angles in degrees.
func FindPosition(ctx context.Context, pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, progress parallel.Progress) (Slab, error) {
	model, err := newModel(stack, angles, excluded)
	if err != nil {
		return Slab{}, err
	}
	rounds := []int{4, 2} // at each level; finer detail sharpens the faces no further
	start := model.Shared[Offset]
	views, freedom := NewViews(pool, stack, model, len(rounds), false), Freedom{}.Level()
	views.NewCorrelator(0, len(model.Views)).SearchOffset(model)
	var c *Comparison
	var profile Profile
	if views.Levels() == 1 {
		rounds = []int{6}
	}
	for level, count := range rounds {
		c = views.NewComparison(level, model, profile)
		for round := range count {
			c.Calibrate(model)
			c.Measure(model).Equations(model, freedom).Apply(freedom, SafeShare)
			progress.Step(level, len(rounds)).Report(float64(round) / float64(count))
			if err := ctx.Err(); err != nil {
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
	return faceFinder{views, c, model, slopes{offset: start}, evidence.Filling()}.find(), ctx.Err()
}

// Clears tells, at a tenth of the cost of [Find], whether the specimen plainly keeps clear of a box's faces.
func Clears(pool *parallel.Pool, stack *mrcio.Volume, angles []float64, excluded []int, box Box) bool {
	const share = 0.75 // of the box; a sloping specimen's corners hardly show
	model, err := newModel(stack, angles, excluded)
	if err != nil {
		return false
	}
	model.Shared[Offset], model.Shared[XAxisTilt] = box.Offset, box.XAxisTilt
	c := NewViews(pool, stack, model, 1, false).NewComparison(0, model, Profile{})
	c.Calibrate(model)
	bottom, top := c.Profile.Faces()
	return 2*math.Abs(model.Depth-box.ZShift)+top-bottom < share*float64(box.Thickness)
}

func newModel(stack *mrcio.Volume, angles []float64, excluded []int) (*Model, error) {
	model := NewModel(stack, angles, nil, excluded)
	model.Views = slices.DeleteFunc(model.Views, model.IsTooSteep)
	return model, Check(stack.NX, stack.NY, len(model.Views))
}

// agree tells whether most views match their predictions.
func agree(evidence *Evidence, views int) bool {
	matched := 0
	for view := range views {
		if _, significance := evidence.Agreement(view); significance > LeastSignificance {
			matched++
		}
	}
	return 2*matched > views
}

func sincos(degrees float64) (sin, cos float64) { return math.Sincos(degrees * math.Pi / 180) }
