package viewer

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/viewer/render"
)

// SideView is the mean of a whole volume along y or x, with z upward. Its rays run parallel to some faces. So
// what lies between the faces' lines in it lies between the faces everywhere, and a slab is sharpest when they fit it.
type SideView struct {
	picture render.Picture
	slice   render.Slice
}

// NewSideView has x across for an axis of 0, and y for 1. Slope is the faces' along the other one. It reads the whole volume.
func NewSideView(source render.Source, axis int, slope float64) SideView {
	volume, shape := source.Volume, source.Grid.Shape
	along, across := 1-axis, shape[axis]
	strides := [2]int{1, volume.NX}
	sums, counts := make([]float32, across*volume.NZ), make([]int, volume.NZ)
	for step := range shape[along] {
		rise := int(math.Round(slope * (float64(step) - float64(shape[along]-1)/2)))
		for z := max(0, -rise); z < min(volume.NZ, volume.NZ-rise); z++ {
			line, row := volume.Section(z + rise)[step*strides[along]:], sums[z*across:][:across]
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

	grid, origin := source.Grid, render.Array(source.Grid.Origin)
	grid.Shape[along], origin[along] = 1, render.Array(source.Grid.Bounds().Center())[along]
	grid.Origin = render.Vec(origin)
	image := &mrcio.Volume{NX: grid.Shape[0], NY: grid.Shape[1], NZ: volume.NZ, Data: shades}
	return SideView{
		picture: render.Picture{Source: render.Source{Volume: image, Grid: grid}, Contrast: render.NewHistogram(shades).Auto},
		slice:   render.Slice{Origin: grid.Bounds().Center(), Across: render.Axis(axis), Up: r3.Vec{Z: 1}},
	}
}

// shadesOf smooths an image of power a little, and takes its root. That is contrast, in which a faint specimen shows beside a strong one.
func shadesOf(power []float32, width int) []float32 {
	shades, height := make([]float32, len(power)), len(power)/width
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

// Scene shows a side view with the zoom and the centre of a state whose frame is the volume's grid. It is empty for the zero value.
func (v SideView) Scene(at Viewpoint) render.Scene {
	if v.picture.Volume == nil {
		return render.Scene{}
	}
	slice, size := v.slice, at.Frame.Bounds().Size()
	across, up, _ := slice.Project(at.Centre)
	slice.Origin = slice.At(across, up)
	return render.Scene{Picture: v.picture, Slice: slice, Span: [2]float64{max(size.X, size.Y) / at.Zoom, size.Z / at.Zoom}, Smooth: true}
}
