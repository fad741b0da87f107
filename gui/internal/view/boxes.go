package view

import (
	"github.com/unwedge/unwedge/gui/internal/session"
	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	// widestPane is how much more than a square's worth a pane is taken to show.
	widestPane = 1.5
	// A box gets up to so many slices to scroll through, within so many voxels.
	spareSlices, spareVoxels = 17, 1 << 20
)

// OnScreen is the part of a layer that a plane's pane shows, with some slices on either side.
func (s *State) OnScreen(layer *session.Layer, plane render.Plane) recon.Box {
	shape := render.Shape(layer.Volume)
	across, up, through := plane.Axes()
	var start, size [3]int
	span := int(widestPane * float64(max(s.Frame[0], s.Frame[1], s.Frame[2])) / s.Zoom)
	for _, axis := range [2]int{across, up} {
		size[axis] = max(min(span, shape[axis]), 1)
		start[axis] = max(min(shape[axis]/2+int(s.Pan[axis])-size[axis]/2, shape[axis]-size[axis]), 0)
	}
	size[through] = min(max(s.Slab, min(spareSlices, spareVoxels/(size[across]*size[up]))), size[across], size[up])
	start[through] = s.PointIn(layer)[through] - (size[through]-1)/2
	return recon.Box{X: start[0], Y: start[1], Z: start[2], NX: size[0], NY: size[1], NZ: size[2]}
}
