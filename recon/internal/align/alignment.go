package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// doubtfulResidual is in pixels of the finest binning. Parts that lie further off than this are hardly matched at all.
const doubtfulResidual = 2

// Alignment is what was found. Its lists are in the stack's order, and its lengths in the stack's pixels.
type Alignment struct {
	Transforms []mrcio.Transform
	// Local is how much further on a raw view holds the point (x, y), which is about its
	// centre and has the view's shift taken out. It is nil if the data support no distortions.
	Local  func(view int, x, y float64) (dx, dy float64)
	Angles []float64 // degrees: those given, refined but not levelled
	Axis   float64   // degrees from y
	Fitted []string  // what the data supported, beyond the shifts and the axis

	// Residuals join each view's misfit, its drift and the slide. They are 0 for a view that is not used.
	Residuals []float64
	Residual  float64 // their root mean square
	// Misfit is how far parts of the views lie from where their neighbours put them, and Drift is how far the views
	// may be off together, by the focus of a volume and by beads. Both are root mean squares.
	Misfit, Drift float64
	// Slide is how far the views may be off along filaments that nothing else fixes them on. It is 0 for any other specimen.
	Slide    float64
	Beads    []evidence.BeadTrack
	LeftOut  []int // views that matched no others
	Doubtful []int // views that are used, though their residuals are large
	// Spread is the factor by which the angles would best be multiplied, to suit how the slab narrows with tilt.
	Spread float64
	// IsInDoubt says that most views are doubtful.
	IsInDoubt bool
}

func (a *aligner) result() *Alignment {
	model, count := a.model, a.series.Stack.NZ
	r := &Alignment{
		Fitted: fitted(a.freedom), Residuals: make([]float64, count), Spread: a.spread,
		Misfit: rootMeanSquare(a.misfits), Drift: rootMeanSquare(a.drifts), Slide: a.slide(), Beads: beadTracks(model, a.tracks),
	}
	views := make([]View, count)
	for index, angle := range a.series.Angles {
		// A view that isn't used is at least turned as the others are.
		views[index] = View{Angle: angle, Base: mrcio.Transform{A: model.Views[0].Base.A}}
	}
	for _, view := range a.leftOut {
		r.LeftOut = append(r.LeftOut, view.Index)
	}
	var sin, cos float64
	for i, view := range model.Views {
		t := model.Transform(&view)
		sin += t.A[0][1]
		cos += t.A[0][0]
		views[view.Index] = view
		residual := math.Hypot(a.misfits[i], a.drifts[i])
		r.Residuals[view.Index] = math.Hypot(residual, r.Slide)
		if residual > doubtfulResidual*a.views.FinestBinning() {
			r.Doubtful = append(r.Doubtful, view.Index)
		}
	}
	slices.Sort(r.LeftOut)
	slices.Sort(r.Doubtful)
	r.Axis = math.Atan2(sin, cos) * 180 / math.Pi
	r.Residual = math.Sqrt(r.Misfit*r.Misfit + r.Drift*r.Drift + r.Slide*r.Slide)
	r.IsInDoubt = 2*len(r.Doubtful) > len(model.Views)
	for _, view := range views {
		r.Transforms, r.Angles = append(r.Transforms, model.Transform(&view)), append(r.Angles, view.Angle+view.Terms[Tilt])
	}
	if distorts(a.freedom) {
		r.Local = func(view int, x, y float64) (dx, dy float64) {
			t := r.Transforms[view]
			du, dv := model.Distortion(&views[view], t.A[0][0]*x+t.A[0][1]*y, t.A[1][0]*x+t.A[1][1]*y)
			shift := tomo.Unturned(t, du, dv)
			return shift[0], shift[1]
		}
	}
	return r
}

func distorts(freedom Freedom) bool { return slices.Max(freedom.View[Stretch:]) > 0 }

func fitted(freedom Freedom) (names []string) {
	for term, name := range []string{Rotation: "rotations", Magnification: "magnifications", Tilt: "tilts"} {
		if name != "" && freedom.View[term] > 0 {
			names = append(names, name)
		}
	}
	if distorts(freedom) {
		names = append(names, "local distortions")
	}
	return names
}
