// Package view holds how the volumes are looked at: the one point, zoom, pan
// and contrast that all panes share. It imports no toolkit.
package view

import (
	"math"

	"github.com/unwedge/unwedge/gui/internal/session"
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

// MaxSlab is the most slices that can be averaged.
const MaxSlab = 50

const minZoom, maxZoom = 0.25, 256

// State is the view. Positions are voxels of a frame that holds both sides, centre on centre.
type State struct {
	Frame [3]int
	Point [3]int     // the cross-hair, counted from 0
	Pan   [3]float64 // from the frame's centre to the panes'
	Zoom  float64    // 1 fits the frame
	Slab  int

	Mode    Mode
	Split   float64 // the swipe's place, as a share of a pane's width
	Blinked int     // the side that a blink is showing

	Smooth, Invert bool
	Tint           bool // a refined volume is tinted by its disagreement
	Shared         bool // both sides use the first's limits

	shown         [2]*session.Layer
	limits        [2]limits
	sharingChosen bool // by the user
}

// New returns the view of an empty window.
func New() *State { return &State{Zoom: 1, Slab: 1, Split: 0.5, Shared: true} }

// Reset forgets all that belongs to the last data set.
func (s *State) Reset() {
	fresh := New()
	fresh.Smooth, fresh.Invert = s.Smooth, s.Invert
	*s = *fresh
}

// Follow takes on the layers to show. A newer form of a layer, as after an
// epoch, moves nothing.
func (s *State) Follow(shown [2]*session.Layer) {
	if shown == s.shown {
		return
	}
	before := s.shown
	s.shown = shown
	s.followContrast(before)
	var frame [3]int
	for _, layer := range shown {
		if layer != nil {
			for axis, size := range render.Shape(layer.Volume) {
				frame[axis] = max(frame[axis], size)
			}
		}
	}
	if frame != [3]int{} {
		s.Point, s.Frame = render.Recentre(s.Point, s.Frame, frame), frame
		for axis, index := range s.Point {
			s.MoveTo(axis, index)
		}
	}
}

// MoveTo puts the point at an index along an axis, or as near as the frame allows.
func (s *State) MoveTo(axis, index int) {
	s.Point[axis] = max(min(index, s.Frame[axis]-1), 0)
}

// Step moves the point along an axis.
func (s *State) Step(axis, steps int) { s.MoveTo(axis, s.Point[axis]+steps) }

// PointAt moves the point within a plane, to a place in voxels from the slice's centre.
func (s *State) PointAt(plane render.Plane, place [2]float64) {
	for i, axis := range inPlane(plane) {
		s.MoveTo(axis, int(math.Floor(place[i]+float64(s.Frame[axis])/2)))
	}
}

// Cross is the point's place in a plane, in voxels from the slice's centre.
func (s *State) Cross(plane render.Plane) (place [2]float64) {
	for i, axis := range inPlane(plane) {
		place[i] = float64(s.Point[axis]) + 0.5 - float64(s.Frame[axis])/2
	}
	return place
}

// PanBy moves the panes' centre within a plane, but never off the frame.
func (s *State) PanBy(plane render.Plane, voxels [2]float64) {
	for i, axis := range inPlane(plane) {
		reach := float64(s.Frame[axis]) / 2
		s.Pan[axis] = max(min(s.Pan[axis]+voxels[i], reach), -reach)
	}
}

// ZoomBy magnifies about the point, which stays where it is in every pane.
func (s *State) ZoomBy(factor float64) { s.ZoomAbout(factor, render.XY, s.Cross(render.XY)) }

// ZoomAbout magnifies about a place in the current slice of a plane.
func (s *State) ZoomAbout(factor float64, plane render.Plane, place [2]float64) {
	zoom := max(min(s.Zoom*factor, maxZoom), minZoom)
	across, up, through := plane.Axes()
	var anchor [3]float64
	anchor[across], anchor[up] = place[0], place[1]
	anchor[through] = float64(s.Point[through]) + 0.5 - float64(s.Frame[through])/2
	for axis := range s.Pan {
		reach := float64(s.Frame[axis]) / 2
		s.Pan[axis] = max(min(anchor[axis]+(s.Pan[axis]-anchor[axis])*s.Zoom/zoom, reach), -reach)
	}
	s.Zoom = zoom
}

// Fit shows the whole frame.
func (s *State) Fit() { s.Zoom, s.Pan = 1, [3]float64{} }

func inPlane(plane render.Plane) [2]int {
	across, up, _ := plane.Axes()
	return [2]int{across, up}
}

// PointIn is the point in a layer's own voxels. It may lie outside.
func (s *State) PointIn(layer *session.Layer) [3]int {
	return render.Recentre(s.Point, s.Frame, render.Shape(layer.Volume))
}

// Value is a side's voxel at the point, if it has one there.
func (s *State) Value(side int) (value float32, found bool) {
	layer := s.shown[side]
	if layer == nil {
		return 0, false
	}
	point := s.PointIn(layer)
	if layer.Blocks != nil {
		return layer.Blocks.At(point)
	}
	for axis, size := range render.Shape(layer.Volume) {
		if point[axis] < 0 || point[axis] >= size {
			return 0, false
		}
	}
	return layer.Volume.At(point[0], point[1], point[2]), true
}
