package phantom

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// AddFlaws adds uneven illumination, frost and a grid bar to views of loss, which is the negative logarithm of the
// share of the beam that arrives. The flaws' sizes follow the field's. It returns a stack that
// is 1 where the grid bar dims a pixel, and 0 elsewhere.
func AddFlaws(loss *mrcio.Volume, angles []float64, thickness int, seed uint64) (occluded *mrcio.Volume) {
	random := rand.New(rand.NewPCG(seed, 2))
	addUnevenViews(loss, random)
	addFrost(loss, angles, thickness, random)
	return addGridBar(loss, angles)
}

// eachPixel visits a view, with x and y counted from its middle.
func eachPixel(views *mrcio.Volume, view int, visit func(pixel *float32, x, y float64)) {
	pixels := views.Section(view)
	for i := range pixels {
		visit(&pixels[i], float64(i%views.NX)-float64(views.NX-1)/2, float64(i/views.NX)-float64(views.NY-1)/2)
	}
}

// addUnevenViews gives each view its own contrast and exposure, and a beam that slopes and fades outwards.
func addUnevenViews(loss *mrcio.Volume, random *rand.Rand) {
	radius := float64(max(loss.NX, loss.NY)) / 2
	for view := range loss.NZ {
		gain := math.Exp(0.1 * random.NormFloat64())
		background := 0.05 * random.NormFloat64()
		slopeX := 0.08 * random.NormFloat64()
		slopeY := 0.08 * random.NormFloat64()
		fading := 0.15 + 0.08*random.NormFloat64()
		eachPixel(loss, view, func(pixel *float32, x, y float64) {
			x, y = x/radius, y/radius
			*pixel = float32(gain*float64(*pixel) + background + slopeX*x + slopeY*y + fading*(x*x+y*y))
		})
	}
}

// addFrost puts balls of ice above the tomogram, which sweep across the field as it tilts.
func addFrost(loss *mrcio.Volume, angles []float64, thickness int, random *rand.Rand) {
	const balls, lossPerField = 8, 3 // the loss through a ball whose radius is the field's width
	field := float64(loss.NX)
	for range balls {
		radius := field * (0.04 + 0.08*random.Float64())
		centre := r3.Vec{
			X: 1.3 * field * (random.Float64() - 0.5),
			Y: float64(loss.NY) * (random.Float64() - 0.5),
			Z: float64(thickness)/2 + radius + 0.2*field*random.Float64(),
		}
		for view, angle := range angles {
			sin, cos := math.Sincos(angle * math.Pi / 180)
			eachPixel(loss, view, func(pixel *float32, x, y float64) {
				dx, dy := x-centre.X*cos-centre.Z*sin, y-centre.Y
				*pixel += float32(lossPerField / field * math.Sqrt(max(0, radius*radius-dx*dx-dy*dy)))
			})
		}
	}
}

// addGridBar darkens half of the steepest view, and less of the next two on that side.
func addGridBar(loss *mrcio.Volume, angles []float64) (occluded *mrcio.Volume) {
	const barLoss, barredViews = 4, 3
	side := -1.0
	if slices.Max(angles) > -slices.Min(angles) {
		side = 1
	}
	order := make([]int, len(angles))
	for view := range order {
		order[view] = view
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(side*angles[b], side*angles[a]) })
	occluded = mrcio.NewVolume(loss.NX, loss.NY, loss.NZ)
	field := float64(loss.NX)
	for rank, view := range order[:min(barredViews, len(order)/4)] {
		depth := func(x, y float64) float64 { return (x + 0.2*y - 0.14*field*float64(rank)) / max(2, field/64) }
		eachPixel(loss, view, func(pixel *float32, x, y float64) { *pixel += float32(barLoss * min(max(depth(x, y), 0), 1)) })
		eachPixel(occluded, view, func(pixel *float32, x, y float64) {
			if depth(x, y) > 0 {
				*pixel = 1
			}
		})
	}
	return occluded
}
