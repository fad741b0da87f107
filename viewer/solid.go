package viewer

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Camera is how both sides are seen in the 3D view.
type Camera struct {
	Turn     Turn         `json:"turn"`
	Style    render.Style `json:"style"`
	Enclosed int          `json:"enclosed"` // per cent of the voxels, by a surface
	Moving   bool         `json:"-"`
}

// MaxEnclosed is the most that a surface can hold, in per cent.
const MaxEnclosed = 50

// UsualCamera looks down on a slab at a slant.
var UsualCamera = Camera{Turn: Turn{-55, 0, -25}, Enclosed: 5}

// Roll turns the volume as a ball that is dragged, by some degrees to the right and up.
func (c *Camera) Roll(right, up float64) {
	across, upward := c.Turn.basis()
	if angle := math.Hypot(right, up); angle > 0 {
		turn := r3.NewRotation(-angle*degree, r3.Sub(r3.Scale(right, upward), r3.Scale(up, across)))
		c.Turn = turnOf(turn.Rotate(across), turn.Rotate(upward))
	}
}

// Region is the frame at a zoom of 1, and then an ever smaller cube of it about the panes' centre.
func (s *State) Region() r3.Box {
	bounds := s.Frame.Bounds()
	low, size, centre := render.Array(bounds.Min), render.Array(bounds.Size()), render.Array(s.Centre)
	side := max(slices.Max(size[:])/max(s.Zoom, 1), 4*s.Frame.VoxelSize)
	for axis, whole := range size {
		size[axis] = min(side, whole)
		low[axis] = max(low[axis], min(centre[axis]-size[axis]/2, low[axis]+whole-size[axis]))
	}
	return r3.Box{Min: render.Vec(low), Max: r3.Add(render.Vec(low), render.Vec(size))}
}

// SolidScene is what a side's 3D view shows.
func (s *State) SolidScene(side int) render.Scene {
	scene, region := s.Scene(side, render.Slice{}, [2]float64{}), s.Region()
	scene.Slice = render.Slice{Origin: region.Center()}
	scene.Slice.Across, scene.Slice.Up = s.Camera.Turn.basis()
	scene.Span = [2]float64{r3.Norm(region.Size()), r3.Norm(region.Size())}
	scene.Solid = render.Solid{Region: region, Style: s.Camera.Style, Enclosed: float64(s.Camera.Enclosed) / 100, Moving: s.Camera.Moving}
	return scene
}
