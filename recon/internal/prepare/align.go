package prepare

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// LocalShift returns the local distortion of a raw view at the point (x, y), in pixels. The point is measured from the
// view's centre, along the raw view's axes, with the view's own shift taken out. The function must be smooth.
type LocalShift func(view int, x, y float64) (dx, dy float64)

// Align transforms each view in place. Shifts are in the stack's own pixels, and the local ones may be nil.
func (r Runner) Align(stack *mrcio.Volume, transforms []mrcio.Transform, local LocalShift) error {
	width, height := stack.NX, stack.NY
	if tomo.SwapsSides(transforms) {
		stack.NX, stack.NY = height, width
	}
	copies := make([][]float32, r.Pool.Workers())
	return r.each(stack.NZ, func(worker, view int) {
		copies[worker] = append(copies[worker][:0], stack.Section(view)...)
		aligned := imageops.ViewOf(stack, view)
		var shifts *tomo.Warp
		if local != nil {
			shifts = local.sample(view, aligned, transforms[view])
		}
		warp(aligned, imageops.Image{Width: width, Height: height, Pixels: copies[worker]}, transforms[view], shifts)
	})
}

// sample returns the shifts at the pixels of an aligned view.
func (local LocalShift) sample(view int, aligned imageops.Image, t mrcio.Transform) *tomo.Warp {
	const nodes = 64 // along the longer side: several between any two patches
	xx, xy, yx, yy := inverse(t.A)
	spacing := max(4, max(aligned.Width, aligned.Height)/nodes)
	return tomo.NewWarp(aligned.Width, aligned.Height, spacing, func(x, y float64) (dx, dy float64) {
		u, v := x-float64(aligned.Width-1)/2, y-float64(aligned.Height-1)/2
		return local(view, xx*u+xy*v, yx*u+yy*v)
	})
}

func inverse(a [2][2]float64) (xx, xy, yx, yy float64) {
	determinant := a[0][0]*a[1][1] - a[0][1]*a[1][0]
	return a[1][1] / determinant, -a[0][1] / determinant, -a[1][0] / determinant, a[0][0] / determinant
}

// warp fills dst with the transformed src. The local shifts, which may be nil, are in src, for each pixel of dst.
// Past the edges of src it fades to the mean, since a step there would streak through the tomogram.
func warp(dst, src imageops.Image, t mrcio.Transform, local *tomo.Warp) {
	const fadePixels, tile = 8, 64
	mean := float32(src.Volume().Stats().Mean)
	xx, xy, yx, yy := inverse(t.A)
	var shifts [tile][2]float64
	halfWidth, halfHeight := float64(src.Width-1)/2, float64(src.Height-1)/2
	// Narrow strips keep a turned view's source in the cache.
	for left := 0; left < dst.Width; left += tile {
		for y := range dst.Height {
			v := float64(y) - float64(dst.Height-1)/2 - t.D[1]
			row := dst.Row(y)[left:min(left+tile, dst.Width)]
			if local != nil {
				local.Line(shifts[:len(row)], left, y)
			}
			for i := range row {
				u := float64(left+i) - float64(dst.Width-1)/2 - t.D[0]
				fromX, fromY := xx*u+xy*v+shifts[i][0], yx*u+yy*v+shifts[i][1]
				outsideX, outsideY := math.Abs(fromX)-halfWidth, math.Abs(fromY)-halfHeight
				switch {
				case outsideX <= 0 && outsideY <= 0:
					row[i] = src.CubicAt(fromX, fromY)
				case outsideX < fadePixels && outsideY < fadePixels:
					share := float32(1 - max(outsideX, outsideY)/fadePixels)
					row[i] = mean + share*(src.CubicAt(fromX, fromY)-mean)
				default:
					row[i] = mean
				}
			}
		}
	}
}
