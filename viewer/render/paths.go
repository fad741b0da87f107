package render

import (
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// Path is a thin line through some positions. A scene shows all of it, whatever its distance from the slice.
type Path struct {
	Points []r3.Vec
	Colour color.NRGBA
}

// Paths never change once a scene has them.
type Paths []Path

// trace draws the paths. Each covers a pixel only once, however often it turns back.
func (v viewport) trace(dst *image.RGBA) {
	pixelOf := func(position r3.Vec) (x, y float64) {
		across, up, _ := v.Slice.Project(position)
		return float64(v.size.X)/2 + across*v.scale, float64(v.size.Y)/2 - up*v.scale
	}
	for _, path := range *v.Paths {
		covered := map[image.Point]bool{}
		for i := 1; i < len(path.Points); i++ {
			x, y := pixelOf(path.Points[i-1])
			endX, endY := pixelOf(path.Points[i])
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
