package render

import (
	"image"
	"image/color"
	"iter"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Marker is a ball around a point, which a slice cuts in a circle.
type Marker struct {
	Centre r3.Vec
	Radius float64
	Colour color.RGBA
}

// Markers never change once a scene has them.
type Markers []Marker

// Circle returns where a slice, with its thickness, cuts the ball. The radius is 0 if it misses.
func (m Marker) Circle(slice Slice) (across, up, radius float64) {
	across, up, depth := slice.Project(m.Centre)
	depth = max(math.Abs(depth)-slice.Thickness/2, 0)
	return across, up, math.Sqrt(max(m.Radius*m.Radius-depth*depth, 0))
}

// thinnestPen is the least reach of the ring of a marker whose centre is in the slice.
const thinnestPen = 0.7

// drawMarkers draws the markers' circles.
func (v viewport) drawMarkers(dst *image.RGBA) {
	for ring := range v.rings(max(thinnestPen, float64(max(v.size.X, v.size.Y))/1200)) {
		ring.draw(dst)
	}
}

// rings yields the markers' circles that are in view, with a reach of pen.
func (v viewport) rings(pen float64) iter.Seq[ring] {
	slice := v.Slice
	return func(yield func(ring) bool) {
		for _, marker := range *v.Markers {
			_, _, radius := marker.Circle(slice)
			if radius == 0 {
				continue
			}
			r := ring{radius: max(radius*v.scale, 2*pen), reach: pen, colour: marker.Colour}
			r.x, r.y = v.project(marker.Centre)
			if radius < marker.Radius { // Its centre is in another slice.
				r.reach /= 2
			}
			if r.bounds().Overlaps(image.Rectangle{Max: v.size}) && !yield(r) {
				return
			}
		}
	}
}

// ring is a circle, in pixels.
type ring struct {
	x, y, radius float64
	reach        float64 // half the width of its line
	colour       color.RGBA
}

func (r ring) bounds() image.Rectangle {
	outer := r.radius + r.reach + 1
	return image.Rect(int(r.x-outer), int(r.y-outer), int(r.x+outer)+1, int(r.y+outer)+1)
}

// draw draws the ring with smooth edges.
func (r ring) draw(dst *image.RGBA) {
	area := r.bounds().Intersect(dst.Rect)
	for row := area.Min.Y; row < area.Max.Y; row++ {
		for column := area.Min.X; column < area.Max.X; column++ {
			dx, dy := float64(column)+0.5-r.x, float64(row)+0.5-r.y
			cover := min(r.reach+0.5-math.Abs(math.Sqrt(dx*dx+dy*dy)-r.radius), 1)
			if cover > 0 {
				tinge(dst, image.Pt(column, row), r.colour, cover)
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

// Path is a thin line through some positions. A scene shows all of it, whatever its distance from the slice.
type Path struct {
	Points []r3.Vec
	Colour color.NRGBA
}

// Paths never change once a scene has them.
type Paths []Path

// drawPaths draws the paths. Each covers a pixel only once, however often it turns back.
func (v viewport) drawPaths(dst *image.RGBA) {
	for _, path := range *v.Paths {
		covered := map[image.Point]bool{}
		for i := 1; i < len(path.Points); i++ {
			x, y := v.project(path.Points[i-1])
			endX, endY := v.project(path.Points[i])
			steps := math.Ceil(max(math.Abs(endX-x), math.Abs(endY-y), 1))
			for step := 0.0; step <= steps; step++ {
				at := image.Pt(int(math.Floor(x+(endX-x)*step/steps)), int(math.Floor(y+(endY-y)*step/steps)))
				if at.In(dst.Rect) && !covered[at] {
					covered[at] = true
					tinge(dst, at, color.RGBA(path.Colour), float64(path.Colour.A)/255)
				}
			}
		}
	}
}
