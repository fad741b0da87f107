package evidence

import (
	"fmt"
	"strings"
)

// Alignment describes an alignment that Unwedge found. Its lengths are in binned pixels, which are the result's voxels.
type Alignment struct {
	Method string  `json:"method"` // fine, refine or coarse
	Axis   float64 `json:"axis"`   // degrees from y in the raw views
	// Fitted names the parameters that were fitted besides the shifts and the axis.
	Fitted []string `json:"fitted,omitempty"`
	// Residual is the root mean square of the views' residuals. A coarse alignment has none.
	Residual float64       `json:"residual,omitempty"`
	Views    []AlignedView `json:"views"` // in the stack's order
	// Beads are the gold beads that were tracked. They are for display, and stay out of the record.
	Beads []BeadTrack `json:"-"`
}

// BeadTrack is one gold bead's path through the aligned views.
type BeadTrack struct {
	Radius    float64
	Sightings []BeadSighting // by tilt angle; a view in which the bead wasn't found has none
}

// BeadSighting is where a bead lies in one aligned view, as x and y from the view's centre.
type BeadSighting struct {
	View   int        // in the stack
	Found  [2]float64 // where the view shows the bead
	Fitted [2]float64 // where the alignment puts it
}

// AlignedView describes how an [Alignment] moved one view.
type AlignedView struct {
	Used          bool       `json:"used"`
	Shift         [2]float64 `json:"shift"` // along the aligned view's axes, as in an .xf
	Axis          float64    `json:"axis"`
	Magnification float64    `json:"magnification"`
	// Residual is how far parts of the view still lie from where the other views put them, as a root mean square.
	// It is 0 if that is unknown.
	Residual float64 `json:"residual,omitempty"`
}

func (a Alignment) String() string {
	text := fmt.Sprintf("a tilt axis at %.1f°", a.Axis)
	if a.Residual > 0 {
		text += fmt.Sprintf(" and a residual of %.2f pixels", a.Residual)
	}
	if a.Beads != nil {
		text += fmt.Sprintf(", with %d beads as markers", len(a.Beads))
	}
	if a.Fitted != nil {
		text += ", fitting also " + strings.Join(a.Fitted, ", ")
	}
	return text
}

// Position says where the specimen was found, and the box that was put round it. Its lengths are in voxels.
type Position struct {
	Specimen float64 `json:"specimen"` // the distance between its faces

	// The remaining fields describe the box, as the settings of the same names would. A setting that was given keeps its value.
	Thickness  int     `json:"thickness"` // unless the job's settings have one
	TiltOffset float64 `json:"tiltOffset"`
	XAxisTilt  float64 `json:"xAxisTilt"`
	ZShift     float64 `json:"zShift"`
}

func (p Position) String() string {
	return fmt.Sprintf("%.0f voxels thick, in a box of %d with a tilt offset of %g°, an X-axis tilt of %g° and a z shift of %g",
		p.Specimen, p.Thickness, p.TiltOffset, p.XAxisTilt, p.ZShift)
}
