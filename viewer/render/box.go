package render

import (
	"cmp"
	"image"
	"image/color"

	"gonum.org/v1/gonum/spatial/r2"
	"gonum.org/v1/gonum/spatial/r3"
)

// The three edges that leave a region's lowest corner are the axes. The other edges are grey.
var (
	axisColours = [3]color.RGBA{{230, 90, 90, 255}, {70, 185, 95, 255}, {90, 140, 250, 255}}
	edgeColour  = color.RGBA{R: 125, G: 130, B: 138, A: 255}
)

// drawBox draws the region's edges in a viewport at its full size, where nothing hides them. It leaves out the grey edges
// between two faces that are turned to the eye, which would run across the specimen.
func (t *tracer) drawBox(dst *image.RGBA, view viewport) {
	region := view.Solid.Region
	pen := max(0.45, r3.Norm(region.Size())*view.scale/1800)
	for _, from := range region.Vertices() {
		outward := Array(r3.Sub(from, region.Center()))
		inFront := func(axis int) bool { return outward[axis%3]*Array(t.direction)[axis%3] < 0 }
		for axis, length := range Array(region.Size()) {
			to := along(from, Axis(axis), length)
			if from == region.Min {
				t.drawLine(dst, view, from, to, 2*pen, axisColours[axis])
			} else if crossesSpecimen := inFront(axis+1) && inFront(axis+2); outward[axis] < 0 && !crossesSpecimen {
				t.drawLine(dst, view, from, to, pen, edgeColour)
			}
		}
	}
}

// drawLine draws a smooth line. Pen is half its width, in pixels.
func (t *tracer) drawLine(dst *image.RGBA, view viewport, from, to r3.Vec, pen float64, colour color.RGBA) {
	var start, end r2.Vec
	start.X, start.Y = view.project(from)
	end.X, end.Y = view.project(to)
	line := r2.Sub(end, start)
	squared := r2.Norm2(line)
	if squared < 1 {
		return
	}
	outer := pen + 1
	for y := max(int(min(start.Y, end.Y)-outer), dst.Rect.Min.Y); y < min(int(max(start.Y, end.Y)+outer)+1, dst.Rect.Max.Y); y++ {
		// Only the stretch of the line that passes near this row can touch it.
		passes := func(offset float64) float64 {
			return start.X + line.X*max(0, min((float64(y)+0.5+offset-start.Y)/cmp.Or(line.Y, 1e-9), 1))
		}
		left, right := min(passes(-outer), passes(outer))-outer, max(passes(-outer), passes(outer))+outer
		for x := max(int(left), dst.Rect.Min.X); x < min(int(right)+1, dst.Rect.Max.X); x++ {
			offset := r2.Sub(r2.Vec{X: float64(x) + 0.5, Y: float64(y) + 0.5}, start)
			share := max(0, min(r2.Dot(offset, line)/squared, 1))
			cover := min(pen+0.5-r2.Norm(r2.Sub(offset, r2.Scale(share, line))), 1)
			_, _, height := view.Slice.Project(along(from, r3.Sub(to, from), share))
			if cover > 0 && !t.hides(x*t.size.X/view.size.X, y*t.size.Y/view.size.Y, -height-3*outer/t.scale) {
				tinge(dst, image.Pt(x, y), colour, cover)
			}
		}
	}
}

// hides reports whether something lies in front of a depth, at one of the tracer's pixels.
func (t *tracer) hides(x, y int, depth float64) bool {
	return t.depths != nil && float64(t.depths.At(x, y, 0)) < depth
}
