// Package viewer holds how volumes are looked at: the one point, zoom and contrast that all panes
// share. Positions are in Å, or in voxels if no voxel size is known. It imports no toolkit.
package viewer

import (
	"cmp"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Mode is a way to compare the two sides.
type Mode int

// The modes.
const (
	SideBySide Mode = iota
	Swipe
	Blink
	Difference
)

// The most slices that can be averaged, and the longest wavelength of the low-pass filter, in voxels.
const (
	MaxSlab    = 50
	MaxLowPass = 30
)

const minZoom, maxZoom = 0.25, 256

// State is the view.
type State struct {
	// Frame is the anchor's grid, grown to hold both sides. The sliders and the keys count its voxels.
	Frame   render.Grid
	Point   r3.Vec  // the cross-hair, which every slice passes through
	Centre  r3.Vec  // of the panes
	Zoom    float64 // 1 shows the whole frame
	Slab    int     // voxels of the frame
	LowPass int     // the wavelength that is halved, in those voxels; 0 is none
	Turn    Turn
	Camera  Camera
	Ruler   Ruler

	Only      Aspect // that the panes show
	XYZChosen *bool  // by the user

	Mode    Mode
	Split   float64 // the swipe's place, as a share of a pane's width
	Blinked int     // the side that a blink is showing

	Smooth, Invert bool
	Tint           bool // a refined volume is tinted by its disagreement
	ShowMask       bool
	Shared         bool // both sides use the first's limits

	Extras  [2]Extra
	Mask    Mask
	Markers *render.Markers // the picked points, if any

	anchor        render.Grid
	shown         [2]*Layer
	limits        [2]limits
	clicks        []r3.Vec // the latest first
	sharingChosen bool     // by the user
}

// New returns the view of an empty window.
func New() *State {
	return &State{Frame: render.Grid{VoxelSize: 1}, Zoom: 1, Slab: 1, Only: AllAspects, Split: 0.5, Shared: true, ShowMask: true, Camera: UsualCamera}
}

// Reset forgets all that belongs to the last data set.
func (s *State) Reset() {
	fresh := New()
	fresh.Smooth, fresh.Invert = s.Smooth, s.Invert
	*s = *fresh
}

// Follow takes on the layers to show. The world is that of the anchor's header or, with none, of the
// first side's. A newer form of a layer, as after an epoch, moves nothing.
func (s *State) Follow(anchor *Layer, shown [2]*Layer) {
	before := s.shown
	s.shown = shown
	s.followContrast(before)
	anchor = cmp.Or(anchor, shown[0], shown[1])
	if anchor == nil {
		return
	}
	old := s.anchor
	s.anchor = render.GridOf(anchor.Volume)
	if shown == before && old == s.anchor {
		return
	}
	bounds := s.anchor.Bounds()
	for _, layer := range shown {
		if layer != nil {
			bounds = bounds.Union(s.GridOf(layer).Bounds())
		}
	}
	inward := r3.Scale(s.anchor.VoxelSize/4, r3.Vec{X: 1, Y: 1, Z: 1})
	s.Frame = s.anchor
	s.Frame.Origin = s.anchor.Centre(s.anchor.Voxel(r3.Add(bounds.Min, inward)))
	for axis, last := range s.Frame.Voxel(r3.Sub(bounds.Max, inward)) {
		s.Frame.Shape[axis] = last + 1
	}
	if old == (render.Grid{}) {
		s.Point = s.Frame.Centre([3]int{s.Frame.Shape[0] / 2, s.Frame.Shape[1] / 2, s.Frame.Shape[2] / 2})
	} else if old != s.anchor {
		moved := old.Beside(s.anchor)
		s.Point, s.Centre = moved.Position(old.Index(s.Point)), moved.Position(old.Index(s.Centre))
	}
	s.PointAt(s.Point)
	if s.Zoom <= 1 {
		s.Centre = s.Frame.Bounds().Center()
	}
}

// GridOf is where a layer lies in the view's world.
func (s *State) GridOf(layer *Layer) render.Grid { return render.GridOf(layer.Volume).Beside(s.anchor) }

// Anchor is the grid whose header gives the world. It is zero until there is a layer.
func (s *State) Anchor() render.Grid { return s.anchor }

// Voxel is the point in the frame's voxels, counted from 0.
func (s *State) Voxel() [3]int { return s.Frame.Voxel(s.Point) }

// PointAt moves the point to a position, or as near as the frame allows.
func (s *State) PointAt(position r3.Vec) {
	index := render.Array(s.Frame.Index(position))
	for axis, size := range s.Frame.Shape {
		index[axis] = max(min(index[axis], float64(size-1)), 0)
	}
	s.Point = s.Frame.Position(render.Vec(index))
}

// MoveTo puts the point at a voxel of the frame along one axis.
func (s *State) MoveTo(axis, voxel int) {
	index := render.Array(s.Frame.Index(s.Point))
	index[axis] = float64(voxel)
	s.PointAt(s.Frame.Position(render.Vec(index)))
}

// Step moves the point by some voxels along an axis.
func (s *State) Step(axis, steps int) { s.MoveTo(axis, s.Voxel()[axis]+steps) }

// PanBy moves the panes' centre, but never off the frame.
func (s *State) PanBy(offset r3.Vec) {
	centre, bounds := render.Array(r3.Add(s.Centre, offset)), s.Frame.Bounds()
	for axis := range centre {
		centre[axis] = max(min(centre[axis], render.Array(bounds.Max)[axis]), render.Array(bounds.Min)[axis])
	}
	s.Centre = render.Vec(centre)
}

// ZoomBy magnifies about the point, which stays where it is in every pane.
func (s *State) ZoomBy(factor float64) { s.ZoomAbout(factor, s.Point) }

// ZoomAbout magnifies about a position.
func (s *State) ZoomAbout(factor float64, position r3.Vec) {
	zoom := max(min(s.Zoom*factor, maxZoom), minZoom)
	s.PanBy(r3.Scale(1-s.Zoom/zoom, r3.Sub(position, s.Centre)))
	s.Zoom = zoom
}

// GoTo moves the point to a position, and brings that into the panes.
func (s *State) GoTo(position r3.Vec) {
	s.PointAt(position)
	if s.Zoom > 1 {
		s.Centre = s.Point
	}
}

// ShowAll shows the whole frame.
func (s *State) ShowAll() { s.Zoom, s.Centre = 1, s.Frame.Bounds().Center() }

// Value is a side's voxel at the point, or NaN if it has none there.
func (s *State) Value(side int) float32 { return s.Source(side).Value(s.Point) }
