package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/evidence"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// doubtfulResidual is the residual above which a view is in doubt, in pixels of the finest binning.
// Parts of a view that lie further off are hardly matched at all.
const doubtfulResidual = 2

// Alignment is the result of [Fine] or [Refine]. Its lists are in the stack's order.
type Alignment struct {
	Transforms []mrcio.Transform
	// Local returns the displacement by which a raw view is distorted at the point (x, y), which counts from
	// the view's centre and has the view's shift taken out. It is nil if the data support no distortions.
	Local  func(view int, x, y float64) (dx, dy float64)
	Angles []float64 // degrees: those given, refined but not levelled
	Axis   float64   // degrees from y
	Fitted []string  // names of the terms that were fitted, besides the shifts and the axis

	// Residuals are the root sum of squares of each view's misfit, drift and slide. A view that is not used has 0.
	Residuals []float64
	Residual  float64 // the root mean square of Residuals
	// Misfit is how far parts of the views lie from where their neighbours put them, and Drift is how far the views
	// may be off together, by the focus of a volume and by beads. Both are root mean squares.
	Misfit, Drift float64
	// Slide is how far the views may be off along the filaments of a specimen that has nothing else. It is 0 for other specimens.
	Slide    float64
	Beads    []evidence.BeadTrack
	LeftOut  []int // views that matched no others
	Doubtful []int // views that are used, though their residuals are large
	// Spread is the factor by which the angles would best be multiplied, to suit how the slab narrows with tilt.
	Spread float64
	// IsInDoubt says that most views are doubtful.
	IsInDoubt bool
}

// result returns the model and the drift's errors as an [Alignment].
func (a *aligner) result(d *drift) *Alignment {
	model := a.model
	count := a.series.Stack.NZ
	drifts := d.ofViews()
	r := &Alignment{
		Fitted: fittedTerms(a.freedom), Residuals: make([]float64, count), Spread: a.spread, LeftOut: a.leftOut,
		Misfit: rootMeanSquare(d.misfits), Drift: rootMeanSquare(drifts), Slide: a.slide(), Beads: reportedTracks(model, d.tracks),
	}
	views := make([]tiltView, count)
	for index, angle := range a.series.Angles {
		// A view that isn't used is at least turned as the others are.
		views[index] = tiltView{angle: angle, base: mrcio.Transform{A: model.views[0].base.A}}
	}
	var sin, cos float64
	for i, view := range model.views {
		t := model.transform(&view)
		sin += t.A[0][1]
		cos += t.A[0][0]
		views[view.index] = view
		residual := math.Hypot(d.misfits[i], drifts[i])
		r.Residuals[view.index] = math.Hypot(residual, r.Slide)
		if residual > doubtfulResidual*a.views.finestBinning() {
			r.Doubtful = append(r.Doubtful, view.index)
		}
	}
	slices.Sort(r.LeftOut)
	slices.Sort(r.Doubtful)
	r.Axis = math.Atan2(sin, cos) * 180 / math.Pi
	r.Residual = math.Sqrt(r.Misfit*r.Misfit + r.Drift*r.Drift + r.Slide*r.Slide)
	r.IsInDoubt = 2*len(r.Doubtful) > len(model.views)
	for _, view := range views {
		r.Transforms = append(r.Transforms, model.transform(&view))
		r.Angles = append(r.Angles, view.angle+view.terms[termTilt])
	}
	if distorts(a.freedom) {
		r.Local = func(view int, x, y float64) (dx, dy float64) {
			t := r.Transforms[view]
			du, dv := model.distortion(&views[view], t.A[0][0]*x+t.A[0][1]*y, t.A[1][0]*x+t.A[1][1]*y)
			shift := tomo.Unturned(t, du, dv)
			return shift[0], shift[1]
		}
	}
	return r
}

// distorts reports whether any term that distorts a view is free.
func distorts(freedom termFreedom) bool { return slices.Max(freedom.view[termStretch:]) > 0 }

// fittedTerms returns the names, for users, of the free terms other than the shifts and the axis.
func fittedTerms(freedom termFreedom) (names []string) {
	for term, name := range []string{termRotation: "rotations", termMagnification: "magnifications", termTilt: "tilts"} {
		if name != "" && freedom.view[term] > 0 {
			names = append(names, name)
		}
	}
	if distorts(freedom) {
		names = append(names, "local distortions")
	}
	return names
}
