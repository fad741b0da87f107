package viewer

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Viewpoint is where the panes look: one cross-hair, one centre and one zoom for all of them.
type Viewpoint struct {
	// Frame is the grid that holds all volumes on screen. The sliders and the keys count its voxels.
	Frame  render.Grid
	Point  r3.Vec  // the cross-hair, which every slice passes through
	Centre r3.Vec  // the position in the middle of the panes
	Zoom   float64 // 1 shows the whole frame
}

const minZoom, maxZoom = 0.25, 256

// Voxel returns the point in the frame's voxels, counted from 0.
func (v *Viewpoint) Voxel() [3]int { return v.Frame.Voxel(v.Point) }

// PointAt moves the point to a position, or as near as the frame allows.
func (v *Viewpoint) PointAt(position r3.Vec) {
	index := render.Array(v.Frame.Index(position))
	for axis, size := range v.Frame.Shape {
		index[axis] = max(min(index[axis], float64(size-1)), 0)
	}
	v.Point = v.Frame.Position(render.Vec(index))
}

// MoveTo puts the point at a voxel of the frame along one axis.
func (v *Viewpoint) MoveTo(axis, voxel int) {
	index := render.Array(v.Frame.Index(v.Point))
	index[axis] = float64(voxel)
	v.PointAt(v.Frame.Position(render.Vec(index)))
}

// PanBy moves the panes' centre, but never off the frame.
func (v *Viewpoint) PanBy(offset r3.Vec) {
	centre := render.Array(r3.Add(v.Centre, offset))
	bounds := v.Frame.Bounds()
	for axis := range centre {
		centre[axis] = max(min(centre[axis], render.Array(bounds.Max)[axis]), render.Array(bounds.Min)[axis])
	}
	v.Centre = render.Vec(centre)
}

// ZoomBy magnifies about the point, which stays where it is in every pane.
func (v *Viewpoint) ZoomBy(factor float64) { v.ZoomAbout(factor, v.Point) }

// ZoomAbout magnifies about a position.
func (v *Viewpoint) ZoomAbout(factor float64, position r3.Vec) {
	zoom := max(min(v.Zoom*factor, maxZoom), minZoom)
	v.PanBy(r3.Scale(1-v.Zoom/zoom, r3.Sub(position, v.Centre)))
	v.Zoom = zoom
}

// GoTo moves the point to a position, and brings that into the panes.
func (v *Viewpoint) GoTo(position r3.Vec) {
	v.PointAt(position)
	if v.Zoom > 1 {
		v.Centre = v.Point
	}
}

// ShowAll shows the whole frame.
func (v *Viewpoint) ShowAll() { v.Zoom, v.Centre = 1, v.Frame.Bounds().Center() }

// Extent returns the frame's size across and up a plane.
func (v *Viewpoint) Extent(plane render.Plane) [2]float64 {
	across, up, _ := plane.Axes()
	size := render.Array(v.Frame.Bounds().Size())
	return [2]float64{size[across], size[up]}
}

// Region returns the box that the 3D view shows: the frame at a zoom of 1, and an ever smaller cube
// around the panes' centre at higher zooms.
func (v *Viewpoint) Region() r3.Box {
	bounds := v.Frame.Bounds()
	low := render.Array(bounds.Min)
	size := render.Array(bounds.Size())
	centre := render.Array(v.Centre)
	side := max(slices.Max(size[:])/max(v.Zoom, 1), 4*v.Frame.VoxelSize)
	for axis, whole := range size {
		size[axis] = min(side, whole)
		low[axis] = max(low[axis], min(centre[axis]-size[axis]/2, low[axis]+whole-size[axis]))
	}
	return r3.Box{Min: render.Vec(low), Max: r3.Add(render.Vec(low), render.Vec(size))}
}
