package render

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Marker is a ball about a point, which a slice cuts in a circle.
type Marker struct {
	Centre r3.Vec
	Radius float64
	Colour color.RGBA
}

// Markers never change once a scene has them.
type Markers []Marker

// Circle is where a slice, with its thickness, cuts the ball. The radius is 0 if it misses.
func (m Marker) Circle(slice Slice) (across, up, radius float64) {
	across, up, depth := slice.Project(m.Centre)
	depth = max(math.Abs(depth)-slice.Thickness/2, 0)
	return across, up, math.Sqrt(max(m.Radius*m.Radius-depth*depth, 0))
}

// mark draws the markers' circles. In the 3D view, those of the whole region show.
func (v viewport) mark(dst *image.RGBA) {
	slice, pen := v.Slice, max(0.7, float64(max(v.size.X, v.size.Y))/1200)
	if v.Solid != (Solid{}) {
		slice.Thickness = math.Inf(1)
	}
	for _, marker := range *v.Markers {
		across, up, radius := marker.Circle(slice)
		if radius == 0 || v.Solid != (Solid{}) && !v.Solid.Region.Contains(marker.Centre) {
			continue
		}
		width := pen
		if radius < marker.Radius { // Its centre is in another slice.
			width /= 2
		}
		ring(dst, float64(v.size.X)/2+across*v.scale, float64(v.size.Y)/2-up*v.scale, max(radius*v.scale, 2*pen), width, marker.Colour)
	}
}

// ring draws a smooth circle whose line reaches some pixels to either side.
func ring(dst *image.RGBA, x, y, radius, reach float64, colour color.RGBA) {
	outer := radius + reach + 1
	area := image.Rect(int(x-outer), int(y-outer), int(x+outer)+1, int(y+outer)+1).Intersect(dst.Rect)
	for row := area.Min.Y; row < area.Max.Y; row++ {
		for column := area.Min.X; column < area.Max.X; column++ {
			dx, dy := float64(column)+0.5-x, float64(row)+0.5-y
			cover := min(reach+0.5-math.Abs(math.Sqrt(dx*dx+dy*dy)-radius), 1)
			if cover > 0 {
				tinge(dst, image.Pt(column, row), colour, cover)
			}
		}
	}
}

// tinge moves a pixel a share of the way to an opaque colour.
func tinge(dst *image.RGBA, at image.Point, colour color.RGBA, share float64) {
	pixel := dst.Pix[dst.PixOffset(at.X, at.Y):]
	for channel, level := range [4]uint8{colour.R, colour.G, colour.B, 255} {
		pixel[channel] = uint8(float64(pixel[channel]) + share*(float64(level)-float64(pixel[channel])))
	}
}
