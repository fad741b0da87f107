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

// State holds the settings with which the window shows its two sides, each of which shows one layer.
type State struct {
	Viewpoint
	Smoothing
	Shading Shading

	// Anchor is the grid whose header defines the world's coordinates. It is zero until there is a layer.
	Anchor render.Grid
	Turn   Turn     // the slicer's orientation
	Clicks []r3.Vec // the last three positions that the user clicked, the latest first
	Camera Camera
	Ruler  Ruler

	Only      Aspect // the one aspect that the panes show, or AllAspects
	XYZChosen *bool  // the layout that the user chose, or nil

	Mode    Mode
	Split   float64 // the swipe's place, as a share of a pane's width
	Blinked int     // the side that a blink is showing

	Smooth   bool // magnified voxels are interpolated
	Tint     bool // a refined volume is tinted by its disagreement
	ShowMask bool

	Extras  [2]Extra
	Overlay Overlay
	Mask    Mask
	Markers *render.Markers // the picked points, if any

	Segmentations []Segmentation

	shown [2]*Layer
	drawn *render.Segmentations
}

// New returns the view of an empty window.
func New() *State {
	return &State{
		Viewpoint: Viewpoint{Frame: render.Grid{VoxelSize: 1}, Zoom: 1}, Shading: Shading{Shared: true, looks: map[string]Look{}},
		Smoothing: noSmoothing, Overlay: noOverlay, Only: AllAspects, Split: 0.5, ShowMask: true, Camera: UsualCamera,
	}
}

// Reset forgets all that belongs to the last data set. A smoothing that the user chose stays.
func (s *State) Reset() {
	fresh := New()
	fresh.Smooth, fresh.Shading.Invert = s.Smooth, s.Shading.Invert
	if !s.AutoSmoothing() {
		fresh.Smoothing = s.Smoothing
	}
	*s = *fresh
}

// MoveOn readies a view for the next of several data sets. It forgets the places and the limits of the last, and keeps the zoom,
// the layout, the filters and all else.
func MoveOn(s *State) {
	s.Anchor = render.Grid{}
	s.Clicks = nil
	s.Ruler = Ruler{}
	s.shown = [2]*Layer{}
	s.Shading.follow([2]appearance{})
}

// Follow takes on the layers to show. The world's coordinates are those of the anchor's header or, with no anchor, of
// the first side's. A newer version of a layer, as after an epoch, doesn't move the view.
func (s *State) Follow(anchor *Layer, shown [2]*Layer) {
	before := s.shown
	s.shown = shown
	defer s.shade()
	anchor = cmp.Or(anchor, shown[0], shown[1])
	if anchor == nil {
		return
	}
	old := s.Anchor
	s.Anchor = render.GridOf(anchor.Volume)
	if shown == before && old == s.Anchor {
		return
	}
	bounds := s.Anchor.Bounds()
	for _, layer := range shown {
		if layer != nil {
			bounds = bounds.Union(s.GridOf(layer).Bounds())
		}
	}
	inward := r3.Scale(s.Anchor.VoxelSize/4, r3.Vec{X: 1, Y: 1, Z: 1})
	s.Frame = s.Anchor
	s.Frame.Origin = s.Anchor.Centre(s.Anchor.Voxel(r3.Add(bounds.Min, inward)))
	for axis, last := range s.Frame.Voxel(r3.Sub(bounds.Max, inward)) {
		s.Frame.Shape[axis] = last + 1
	}
	if old == (render.Grid{}) {
		s.Point = s.Frame.Centre([3]int{s.Frame.Shape[0] / 2, s.Frame.Shape[1] / 2, s.Frame.Shape[2] / 2})
	} else if old != s.Anchor {
		moved := old.Beside(s.Anchor)
		s.Point, s.Centre = moved.Position(old.Index(s.Point)), moved.Position(old.Index(s.Centre))
	}
	s.PointAt(s.Point)
	if s.Zoom <= 1 || old == (render.Grid{}) {
		s.Centre = s.Frame.Bounds().Center()
	}
}

// shade brings the smoothing and the limits in step with the layers on screen.
func (s *State) shade() {
	s.suggest([2]render.Smoothing{s.SmoothingOf(s.shown[0]), s.SmoothingOf(s.shown[1])}, s.Frame.VoxelSize)
	var seen [2]appearance
	for side, layer := range s.shown {
		if layer != nil {
			whole := cmp.Or(layer.Whole, layer)
			seen[side] = appearance{layer: whole, grid: s.GridOf(whole), blend: s.Extras[side].Blend, smoothing: s.SmoothingOf(layer)}
		}
	}
	s.Shading.follow(seen)
}

// GridOf returns where a layer lies in the view's world.
func (s *State) GridOf(layer *Layer) render.Grid { return render.GridOf(layer.Volume).Beside(s.Anchor) }

// Aspect is what a pane shows. The first three are those of [render.Plane].
type Aspect int

// The aspects. AllAspects stands for the first four together.
const (
	AllAspects Aspect = iota - 1
	XY
	XZ
	YZ
	Fourier
	Slicer // an oblique slice
	Solid  // the 3D view
	AspectCount
)

func (a Aspect) String() string {
	return [...]string{"All", "XY", "XZ", "YZ", "Fourier", "Slicer", "3D"}[a+1]
}

// slabShare is the greatest thickness, as a share of its width or height, at which a volume counts as a slab.
const slabShare = 0.75

// XYZ reports whether the panes are laid out as in 3dmod's XYZ window, which is the default for a slab.
func (s *State) XYZ() bool {
	shape := s.Frame.Shape
	return *cmp.Or(s.XYZChosen, new(float64(shape[2]) <= slabShare*float64(max(shape[0], shape[1]))))
}

// ToggleXYZ overrules the layout.
func (s *State) ToggleXYZ() {
	s.XYZChosen = new(!s.XYZ())
	s.Only = AllAspects
}
