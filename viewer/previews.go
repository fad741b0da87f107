package viewer

import (
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/recon"
	"github.com/unwedge/unwedge/viewer/render"
)

const (
	// widestPane is the ratio of width to height that is assumed for a pane.
	widestPane = 1.5
	// A box includes up to spareSlices slices to scroll through, as long as it stays within spareVoxels.
	spareSlices, spareVoxels = 17, 1 << 20
)

// OnScreen returns the part of a layer that a plane's pane shows, with some slices on either side.
func (s *State) OnScreen(layer *Layer, plane render.Plane) recon.Box {
	grid := s.GridOf(layer)
	shape := grid.Shape
	centre := grid.Voxel(s.Centre)
	across, up, through := plane.Axes()
	var start, size [3]int
	span := int(widestPane * float64(slices.Max(s.Frame.Shape[:])) / s.Zoom)
	for _, axis := range [2]int{across, up} {
		size[axis] = max(min(span, shape[axis]), 1)
		start[axis] = max(min(centre[axis]-size[axis]/2, shape[axis]-size[axis]), 0)
	}
	slab := s.Slab
	if s.AutoSmoothing() { // A preview then has no slab.
		slab = 1
	}
	size[through] = min(max(slab, min(spareSlices, spareVoxels/(size[across]*size[up]))), size[across], size[up])
	start[through] = grid.Voxel(s.Point)[through] - (size[through]-1)/2
	return recon.Box{X: start[0], Y: start[1], Z: start[2], NX: size[0], NY: size[1], NZ: size[2]}
}

// NearestPreview moves a scene to the nearest slice that a large volume's preview holds, and reports whether it had to move.
func NearestPreview(scene *render.Scene) (previewed render.Section, moved bool) {
	for _, picture := range [2]render.Picture{scene.Picture, scene.Other} {
		if picture.Blocks == nil {
			continue
		}
		previewed = picture.Section(scene.Slice)
		nearest, found := picture.Blocks.Nearest(previewed.Plane, previewed.Index)
		if found && nearest != previewed.Index {
			_, _, through := previewed.Plane.Axes()
			distance := float64(nearest-previewed.Index) * picture.Grid.VoxelSize
			scene.Slice.Origin = r3.Add(scene.Slice.Origin, r3.Scale(distance, render.Axis(through)))
			return picture.Section(scene.Slice), true
		}
	}
	return previewed, false
}
