package prepare

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// SwapsSides tells whether an alignment turns the views by nearer a right angle
// than not, so that their width and height change places.
func SwapsSides(transforms []mrcio.Transform) bool {
	turned := 0
	for _, t := range transforms {
		if math.Abs(t.A[0][1]) > math.Abs(t.A[0][0]) {
			turned++
		}
	}
	return 2*turned > len(transforms)
}

// Align transforms each view in place. Shifts are in the stack's own pixels.
func (r Runner) Align(stack *mrcio.Volume, transforms []mrcio.Transform) error {
	width, height := stack.NX, stack.NY
	if SwapsSides(transforms) {
		stack.NX, stack.NY = height, width
	}
	copies := make([][]float32, r.Pool.Workers())
	return r.each(stack.NZ, func(worker, view int) error {
		copies[worker] = append(copies[worker][:0], stack.Section(view)...)
		warp(viewOf(stack, view), image{width, height, copies[worker]}, transforms[view])
		return nil
	})
}

// warp fills dst with the transformed src. Past src's edges it fades to the mean,
// since a step there would streak through the tomogram.
func warp(dst, src image, t mrcio.Transform) {
	const fadePixels, tile = 8, 64
	mean := float32(src.stats().Mean)
	determinant := t.A[0][0]*t.A[1][1] - t.A[0][1]*t.A[1][0]
	xx, xy, yx, yy := t.A[1][1]/determinant, -t.A[0][1]/determinant, -t.A[1][0]/determinant, t.A[0][0]/determinant
	halfWidth, halfHeight := float64(src.width-1)/2, float64(src.height-1)/2
	// Narrow strips keep a turned view's source in the cache.
	for left := 0; left < dst.width; left += tile {
		for y := range dst.height {
			v := float64(y) - float64(dst.height-1)/2 - t.D[1]
			row := dst.row(y)[left:min(left+tile, dst.width)]
			for i := range row {
				u := float64(left+i) - float64(dst.width-1)/2 - t.D[0]
				fromX, fromY := xx*u+xy*v, yx*u+yy*v
				outsideX, outsideY := math.Abs(fromX)-halfWidth, math.Abs(fromY)-halfHeight
				switch {
				case outsideX <= 0 && outsideY <= 0:
					row[i] = src.at(fromX+halfWidth, fromY+halfHeight)
				case outsideX < fadePixels && outsideY < fadePixels:
					share := float32(1 - max(outsideX, outsideY)/fadePixels)
					row[i] = mean + share*(src.at(fromX+halfWidth, fromY+halfHeight)-mean)
				default:
					row[i] = mean
				}
			}
		}
	}
}
