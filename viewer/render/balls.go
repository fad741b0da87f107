package render

import (
	"image/color"
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	tilesAcross     = 64  // the number of tiles along a viewport's longer side
	leastBallRadius = 1.2 // pixels
)

// seenBall is a marker in a viewport. Its place, depth and radius are in pixels.
type seenBall struct {
	x, y, depth, radius float32
	colour              color.NRGBA
}

// ballTiles lists the balls that touch each tile of a viewport, so that a ray need try only a few.
type ballTiles struct {
	tiles [][]seenBall // nil if there are no balls
	side  float64      // of a tile, in pixels
	scale float64
}

// newBallTiles returns the markers whose centres lie in the region, and are not clipped.
func newBallTiles(view viewport) ballTiles {
	b := ballTiles{side: float64(max(view.size.X, view.size.Y)) / tilesAcross, scale: view.scale}
	if view.Markers == nil {
		return b
	}
	b.tiles = make([][]seenBall, tilesAcross*tilesAcross)
	faces := view.Solid.faces(view.Solid.Region)
	for _, marker := range *view.Markers {
		if cutOff(faces, marker.Centre) {
			continue
		}
		x, y := view.project(marker.Centre)
		_, _, height := view.Slice.Project(marker.Centre)
		radius := max(marker.Radius*view.scale, leastBallRadius)
		ball := seenBall{float32(x), float32(y), float32(-height * view.scale), float32(radius), color.NRGBA(marker.Colour)}
		for row := b.tileAt(y - radius); row <= b.tileAt(y+radius); row++ {
			for column := b.tileAt(x - radius); column <= b.tileAt(x+radius); column++ {
				b.tiles[row*tilesAcross+column] = append(b.tiles[row*tilesAcross+column], ball)
			}
		}
	}
	return b
}

func (b *ballTiles) tileAt(pixels float64) int { return max(0, min(int(pixels/b.side), tilesAcross-1)) }

// trace returns the depth at which the ray through a place meets a ball, in the world's units. The normal there points across, up and
// towards the eye. If it meets none, the depth is infinite and the colour is transparent.
func (b *ballTiles) trace(x, y float64) (depth float64, normal r3.Vec, colour color.NRGBA) {
	depth = math.Inf(1)
	if b.tiles == nil {
		return depth, normal, colour
	}
	for _, ball := range b.tiles[b.tileAt(y)*tilesAcross+b.tileAt(x)] {
		across, up := float32(x)-ball.x, ball.y-float32(y)
		squared := ball.radius*ball.radius - across*across - up*up
		if squared <= 0 {
			continue
		}
		if height := math.Sqrt(float64(squared)); float64(ball.depth)-height < depth {
			depth = float64(ball.depth) - height
			normal = r3.Scale(1/float64(ball.radius), r3.Vec{X: float64(across), Y: float64(up), Z: height})
			colour = ball.colour
		}
	}
	return depth / b.scale, normal, colour
}
