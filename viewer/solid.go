package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Camera holds the direction and the style of the 3D view, which both sides share.
type Camera struct {
	Turn     Turn         `json:"turn"`
	Style    render.Style `json:"style"`
	Enclosed int          `json:"enclosed"` // the percentage of the voxels that a surface encloses
	Moving   bool         `json:"-"`
}

// MaxEnclosed is the largest percentage of the voxels that a surface can enclose.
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

// SolidScene returns what a side's 3D view shows.
func (s *State) SolidScene(side int) render.Scene {
	scene := s.Scene(side, render.Slice{}, [2]float64{})
	region := s.Region()
	scene.Slice = render.Slice{Origin: region.Center()}
	scene.Slice.Across, scene.Slice.Up = s.Camera.Turn.basis()
	scene.Span = [2]float64{r3.Norm(region.Size()), r3.Norm(region.Size())}
	scene.Solid = render.Solid{Region: region, Style: s.Camera.Style, Enclosed: float64(s.Camera.Enclosed) / 100, Moving: s.Camera.Moving}
	return scene
}
