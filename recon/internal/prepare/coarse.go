package prepare

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

// coarseSide is the most pixels on a side of the views that are correlated.
const coarseSide = 384

// CoarseAlignment turns the tilt axis, given in degrees from y, onto y, and finds
// each view's shift by correlating it with its neighbour towards the lowest tilt.
// Errors add up along the series, so this is good for a first look only.
func (r Runner) CoarseAlignment(stack *mrcio.Volume, angles []float64, axis float64, excluded []int) ([]mrcio.Transform, error) {
	transforms := slices.Repeat([]mrcio.Transform{mrcio.AxisTransform(axis)}, stack.NZ)
	order := slices.DeleteFunc(tomo.ByAngle(angles), func(view int) bool { return slices.Contains(excluded, view) })
	lowest := 0
	for place, view := range order {
		if math.Abs(angles[view]) < math.Abs(angles[order[lowest]]) {
			lowest = place
		}
	}
	inner := func(place int) int {
		if place < lowest {
			return order[place+1]
		}
		return order[place-1]
	}
	// squeeze is how much narrower a slab looks in a view than in its inner neighbour.
	squeeze := func(place int) float64 {
		cos := func(view int) float64 { return max(math.Cos(angles[view]*math.Pi/180), 0.1) }
		return cos(order[place]) / cos(inner(place))
	}
	steps := make([][2]float64, len(order))
	err := r.each(len(order), func(_, place int) error {
		if place != lowest {
			steps[place] = displacement(viewOf(stack, inner(place)), viewOf(stack, order[place]), transforms[0], squeeze(place))
		}
		return nil
	})
	for _, direction := range []int{-1, 1} {
		for place := lowest + direction; place >= 0 && place < len(order); place += direction {
			before := transforms[inner(place)].D
			transforms[order[place]].D = [2]float64{squeeze(place) * (before[0] - steps[place][0]), before[1] - steps[place][1]}
		}
	}
	return transforms, err
}

// displacement is how far the outer view's content lies from the inner one's, in
// their pixels, once both are turned and the outer one is stretched along x.
func displacement(inner, outer image, turn mrcio.Transform, squeeze float64) [2]float64 {
	inner, factor := inner.shrink(coarseSide)
	outer, _ = outer.shrink(coarseSide)
	turned := newImage(inner.width, inner.height)
	if tomo.SwapsSides([]mrcio.Transform{turn}) {
		turned.width, turned.height = inner.height, inner.width
	}
	t := paddedPlan(turned.width*5/4, turned.height*5/4)
	warp(turned, inner, turn)
	product := t.Forward(turned.tapered())
	turn.A[0] = [2]float64{turn.A[0][0] / squeeze, turn.A[0][1] / squeeze}
	warp(turned, outer, turn)
	for i, value := range t.Forward(turned.tapered()) {
		product[i] = value * cmplx.Conj(product[i])
	}
	// The band leaves out gradients of thickness below it, and noise above.
	const lowCut, highCut = 0.03, 0.2
	weigh(t, product, func(squared float64) float64 {
		return -math.Expm1(-squared/(2*lowCut*lowCut)) * math.Exp(-squared/(2*highCut*highCut))
	})
	correlation := newImage(t.NX, t.NY)
	correlation.setFromSpectrum(t, product)
	x, y := correlation.peak()
	return [2]float64{x * float64(factor), y * float64(factor)}
}

// tapered gives the image less its mean, fading to 0 at its edges and beyond.
func (m image) tapered() func(x, y, _ int) float64 {
	mean := float32(m.stats().Mean)
	fade := func(i, n int) float32 { return min(1, 10*(float32(min(i, n-1-i))+0.5)/float32(n)) }
	return func(x, y, _ int) float64 {
		if x >= m.width || y >= m.height {
			return 0
		}
		return float64((m.pixels[y*m.width+x] - mean) * fade(x, m.width) * fade(y, m.height))
	}
}

// peak finds the maximum of a circular correlation, to a fraction of a pixel.
func (m image) peak() (x, y float64) {
	best := max(0, slices.Index(m.pixels, slices.Max(m.pixels)))
	column, row := best%m.width, best/m.width
	refine := func(place, size int, value func(place int) float32) float64 {
		before, here, after := value((place+size-1)%size), value(place), value((place+1)%size)
		if 2*place > size {
			place -= size
		}
		if curvature := before - 2*here + after; curvature < 0 {
			return float64(place) + float64((before-after)/(2*curvature))
		}
		return float64(place)
	}
	return refine(column, m.width, func(i int) float32 { return m.row(row)[i] }),
		refine(row, m.height, func(i int) float32 { return m.row(i)[column] })
}
