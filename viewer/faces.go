package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/viewer/render"
)

// Faces are the top and the bottom of the box that a tomogram is to fill: two parallel planes across a frame.
type Faces struct {
	frame   r3.Box
	heights [2]float64 // of the bottom and the top, at the frame's centre
	slopes  [2]float64 // dz/dx and dz/dy
}

// FacesOf starts on a volume's own.
func FacesOf(frame r3.Box) Faces {
	return Faces{frame: frame, heights: [2]float64{frame.Min.Z, frame.Max.Z}}
}

func (f Faces) height(face int, position r3.Vec) float64 {
	offset := r3.Sub(position, f.frame.Center())
	return f.heights[face] + f.slopes[0]*offset.X + f.slopes[1]*offset.Y
}

// Slope is how far the faces rise for a step along an axis, 0 for x or 1 for y.
func (f Faces) Slope(axis int) float64 { return f.slopes[axis] }

// Lines are where the faces meet the plane through a position that holds z and another axis, 0 for x or 1 for y.
func (f Faces) Lines(axis int, through r3.Vec) (lines [2][2]r3.Vec) {
	for face := range lines {
		for end, corner := range [2]r3.Vec{f.frame.Min, f.frame.Max} {
			at := render.Array(through)
			at[axis] = render.Array(corner)[axis]
			at[2] = f.height(face, render.Vec(at))
			lines[face][end] = render.Vec(at)
		}
	}
	return lines
}

// Grab takes hold of the line that is within reach of a position, and is nil if none is. Dragging its
// middle half moves that face, and dragging nearer an end tilts both.
func (f *Faces) Grab(axis int, at r3.Vec, reach float64) (drag func(to r3.Vec)) {
	const steepest = 1
	before, face := *f, 0
	if math.Abs(f.height(1, at)-at.Z) < math.Abs(f.height(0, at)-at.Z) {
		face = 1
	}
	if math.Abs(f.height(face, at)-at.Z) > reach {
		return nil
	}
	arm := render.Array(r3.Sub(at, f.frame.Center()))[axis]
	if math.Abs(arm) > render.Array(f.frame.Size())[axis]/4 {
		return func(to r3.Vec) { f.slopes[axis] = within(before.slopes[axis]+(to.Z-at.Z)/arm, -steepest, steepest) }
	}
	return func(to r3.Vec) {
		moved := before.heights
		moved[face] += to.Z - at.Z
		if moved[1]-moved[0] > reach {
			f.heights = moved
		}
	}
}

// Middle is the plane halfway between the faces, and how far apart they are.
func (f Faces) Middle() (centre, normal r3.Vec, thickness float64) {
	centre, normal = f.frame.Center(), r3.Unit(r3.Vec{X: -f.slopes[0], Y: -f.slopes[1], Z: 1})
	centre.Z = (f.heights[0] + f.heights[1]) / 2
	return centre, normal, (f.heights[1] - f.heights[0]) * normal.Z
}
