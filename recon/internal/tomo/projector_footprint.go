package tomo

import (
	"math"

	"github.com/unwedge/unwedge/recon/internal/simd"
)

// Positions are fixed-point numbers, which add up exactly and split quickly into a pixel and a fraction.
const (
	fractionBits = 32
	onePixel     = 1 << fractionBits
)

// footprint says how voxels spread over one view. Each spreads as a tent function about its position u.
type footprint struct {
	origin, stepX, stepZ int64   // u of voxel (0, 0), and its change per voxel
	halfWidth            int64   // of the tent, at most one pixel
	slope                float32 // of the tent's sides
	start, end           int     // the range of pixels that are used
	sin, cos             float64
}

func newFootprint(g Geometry, view int, halfWidth, area float64) footprint {
	start, cos, sin := g.Line(view)
	fixed := func(value float64) int64 { return int64(math.Round(value * onePixel)) }
	f := footprint{
		origin: fixed(start),
		stepX:  fixed(cos), stepZ: fixed(sin),
		halfWidth: fixed(halfWidth), slope: float32(area / (halfWidth * halfWidth * onePixel)),
		sin: sin, cos: cos,
	}
	f.start, f.end = g.Used(view)
	return f
}

// fillTaps writes the taps [x][view] of count voxels from (x, z) on, for the views
// from first to before last.
func (p *Projector) fillTaps(taps []simd.Tap, x, z, count, first, last int) {
	views := last - first
	width := p.geometry.Width
	for view := first; view < last; view++ {
		f := &p.footprints[view]
		column := taps[view-first:]
		u := f.origin + int64(x)*f.stepX + int64(z)*f.stepZ
		if f.isInside(u) && f.isInside(u+int64(count-1)*f.stepX) {
			f.fillInside(column[:(count-1)*views+1], views, u+int64(view*width)*onePixel)
		} else {
			for i := range count {
				pixel, near, far := f.clip(tent(u+int64(i)*f.stepX, f.halfWidth, f.slope), width)
				column[i*views] = simd.Tap{Index: int32(view*width + pixel), First: near, Second: far}
			}
		}
		if p.geometry.Rays == RotatedBox {
			for i := range count {
				inside := f.insideRotatedBox(&p.geometry, x+i, z)
				column[i*views].First *= inside
				column[i*views].Second *= inside
			}
		}
	}
}

// tent returns the weights of the two pixels on either side of u.
func tent(u, halfWidth int64, slope float32) simd.Tap {
	fraction := u & (onePixel - 1)
	return simd.Tap{
		Index:  int32(u >> fractionBits),
		First:  float32(max(0, halfWidth-fraction)) * slope,
		Second: float32(max(0, halfWidth-onePixel+fraction)) * slope,
	}
}

// isInside reports whether the pixels on both sides of u are used.
func (f *footprint) isInside(u int64) bool {
	pixel := int(u >> fractionBits)
	return pixel >= f.start && pixel+1 < f.end
}

// fillInside writes taps that lie step apart, for voxels that need no clipping.
func (f *footprint) fillInside(taps []simd.Tap, step int, u int64) {
	halfWidth, slope, stepX := f.halfWidth, f.slope, f.stepX
	for i := uint(0); i < uint(len(taps)); i += uint(step) {
		taps[i] = tent(u, halfWidth, slope)
		u += stepX
	}
}

// clip drops the weights of unused pixels, and moves the pair of pixels inside the view.
func (f *footprint) clip(tap simd.Tap, width int) (pixel int, near, far float32) {
	pixel, near, far = int(tap.Index), tap.First, tap.Second
	if pixel < f.start || pixel >= f.end {
		near = 0
	}
	if pixel+1 < f.start || pixel+1 >= f.end {
		far = 0
	}
	switch {
	case pixel < 0:
		return 0, far, 0
	case pixel > width-2:
		return width - 2, 0, near
	}
	return pixel, near, far
}

// insideRotatedBox returns the share of a voxel that lies within the thickness along the beam.
func (f *footprint) insideRotatedBox(g *Geometry, x, z int) float32 {
	depth := (float64(z)-float64(g.NZ-1)/2)*f.cos - (float64(x)-float64(g.NX-1)/2)*f.sin
	return float32(min(1, max(0, float64(g.NZ+1)/2-math.Abs(depth))))
}
