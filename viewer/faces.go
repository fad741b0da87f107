package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// Faces are the top and the bottom of the box that a tomogram is to fill: two parallel planes across a frame.
type Faces struct {
	frame   r3.Box
	heights [2]float64 // the z of the bottom and the top, at the frame's centre
	slopes  [2]float64 // dz/dx and dz/dy
}

// FacesOf returns the bottom and the top of a box.
func FacesOf(frame r3.Box) Faces {
	return Faces{frame: frame, heights: [2]float64{frame.Min.Z, frame.Max.Z}}
}

func (f Faces) height(face int, position r3.Vec) float64 {
	offset := r3.Sub(position, f.frame.Center())
	return f.heights[face] + f.slopes[0]*offset.X + f.slopes[1]*offset.Y
}

// Slope returns how far the faces rise for a step along an axis, 0 for x or 1 for y.
func (f Faces) Slope(axis int) float64 { return f.slopes[axis] }

// Lines returns the two lines in which the faces cut a plane. The plane passes through a position, and
// holds z and another axis: 0 for x or 1 for y.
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

// Grab returns the function that drags the line within reach of a position, or nil if no line is that near. Dragging
// a line's middle half moves its face, and dragging nearer an end tilts both faces.
func (f *Faces) Grab(axis int, at r3.Vec, reach float64) (drag func(to r3.Vec)) {
	const steepest = 1
	before := *f
	face := 0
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

// Middle returns the plane halfway between the faces, and how far apart they are.
func (f Faces) Middle() (centre, normal r3.Vec, thickness float64) {
	centre = f.frame.Center()
	normal = r3.Unit(r3.Vec{X: -f.slopes[0], Y: -f.slopes[1], Z: 1})
	centre.Z = (f.heights[0] + f.heights[1]) / 2
	return centre, normal, (f.heights[1] - f.heights[0]) * normal.Z
}

// SideView is the mean of a whole volume along y or x, with z upward. Its rays run parallel to the faces, so anything that lies between
// the faces' lines in the picture lies between the faces. A slab looks sharpest when the faces fit its tilt.
type SideView struct {
	picture render.Picture
	slice   render.Slice
}

// NewSideView returns a side view with x across for an axis of 0, and y for 1. Slope is the faces'
// slope along the rays. It reads the whole volume.
func NewSideView(source render.Source, axis int, slope float64) SideView {
	volume := source.Volume
	shape := source.Grid.Shape
	along, across := 1-axis, shape[axis]
	strides := [2]int{1, volume.NX}
	sums, counts := make([]float32, across*volume.NZ), make([]int, volume.NZ)
	for step := range shape[along] {
		rise := int(math.Round(slope * (float64(step) - float64(shape[along]-1)/2)))
		for z := max(0, -rise); z < min(volume.NZ, volume.NZ-rise); z++ {
			line := volume.Section(z + rise)[step*strides[along]:]
			row := sums[z*across:][:across]
			for i := range row {
				row[i] += line[i*strides[axis]]
			}
			counts[z]++
		}
	}
	for i := range sums {
		sums[i] /= float32(max(counts[i/across], 1))
	}
	shades := shadesOf(sums, across)

	grid := source.Grid
	origin := render.Array(source.Grid.Origin)
	grid.Shape[along] = 1
	origin[along] = render.Array(source.Grid.Bounds().Center())[along]
	grid.Origin = render.Vec(origin)
	image := &mrcio.Volume{NX: grid.Shape[0], NY: grid.Shape[1], NZ: volume.NZ, Data: shades}
	return SideView{
		picture: render.Picture{Source: render.Source{Volume: image, Grid: grid}, Contrast: render.NewHistogram(shades).Auto},
		slice:   render.Slice{Origin: grid.Bounds().Center(), Across: render.Axis(axis), Up: r3.Vec{Z: 1}},
	}
}

// shadesOf smooths an image of power a little, and returns its square root, in which a faint specimen stays visible beside a strong one.
func shadesOf(power []float32, width int) []float32 {
	shades := make([]float32, len(power))
	height := len(power) / width
	for i := range shades {
		var sum float32
		for dz, up := range [3]float32{0.25, 0.5, 0.25} {
			for dx, across := range [3]float32{0.25, 0.5, 0.25} {
				z, x := max(min(i/width+dz-1, height-1), 0), max(min(i%width+dx-1, width-1), 0)
				sum += up * across * power[z*width+x]
			}
		}
		shades[i] = float32(math.Sqrt(float64(max(sum, 0))))
	}
	return shades
}

// Scene returns a side view's scene, from a viewpoint whose frame is the volume's grid. It is empty for a zero SideView.
func (v SideView) Scene(at Viewpoint) render.Scene {
	if v.picture.Volume == nil {
		return render.Scene{}
	}
	slice := v.slice
	size := at.Frame.Bounds().Size()
	across, up, _ := slice.Project(at.Centre)
	slice.Origin = slice.At(across, up)
	return render.Scene{Picture: v.picture, Slice: slice, Span: [2]float64{max(size.X, size.Y) / at.Zoom, size.Z / at.Zoom}, Smooth: true}
}
