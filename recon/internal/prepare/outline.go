package prepare

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
)

// edges sums the squares of gradients as complex numbers, so that the two sides of a long object add up.
type edges struct {
	sum    complex128
	energy float64
	mass   float64 // of the matter that lies along the edges' direction
}

// direction returns the direction in which the edges run, in degrees from y, between -90 and 90.
func (e edges) direction() float64 { return cmplx.Phase(e.sum) * 90 / math.Pi }

// areParallel reports whether most of the edges run one way.
func (e edges) areParallel() bool { return cmplx.Abs(e.sum) > 0.5*e.energy }

// add counts the edges in the middle of an image. That leaves out an aligned view's borders, which may slant.
func (e *edges) add(m imageops.Image) {
	radius := 0.45 * float64(min(m.Width, m.Height))
	for y := 1; y+1 < m.Height; y++ {
		above, here, below := m.Row(y-1), m.Row(y), m.Row(y+1)
		for x := 1; x+1 < m.Width; x++ {
			away := math.Hypot(float64(x)-float64(m.Width-1)/2, float64(y)-float64(m.Height-1)/2) / radius
			if away >= 1 {
				continue
			}
			// Scharr's weights favour no direction.
			alongX := 3*(above[x+1]-above[x-1]+below[x+1]-below[x-1]) + 10*(here[x+1]-here[x-1])
			alongY := 3*(below[x-1]-above[x-1]+below[x+1]-above[x+1]) + 10*(below[x]-above[x])
			gradient := complex((1-away*away)*float64(alongX), (1-away*away)*float64(alongY))
			e.sum += gradient * gradient
			e.energy += squared(gradient)
		}
	}
}

// massAlong averages an image along lines in a direction, and sums how far the lines depart from their median.
// For a rod that lies in that direction, the result is its mass.
func massAlong(m imageops.Image, degrees float64) (mass float64) {
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	lines := make([]average, 2*(m.Width+m.Height))
	for y := range m.Height {
		for x, value := range m.Row(y) {
			lines[m.Width+m.Height+int(math.Round(float64(x)*cos+float64(y)*sin))].add(float64(value))
		}
	}
	lines = slices.DeleteFunc(lines, func(line average) bool { return line.count == 0 })
	means := make([]float64, len(lines))
	for i, line := range lines {
		means[i] = line.mean()
	}
	background := median(means)
	for _, line := range lines {
		mass += float64(line.count) * math.Abs(line.mean()-background)
	}
	return mass
}

// outline holds the edges of the views at the lowest, the middle and the highest angles.
type outline struct {
	low, middle, high edges
	reach             float64 // degrees of tilt from the middle views to the nearer of the others
}

// outline measures a few of the stored views at each end of the chain, and in its middle.
func (c *chain) outline() (o outline) {
	count := max(1, len(c.views)/8)
	gather := func(e *edges, first int) (meanAngle float64) {
		var copies []imageops.Image
		for _, view := range c.views[first:][:count] {
			small := imageops.ViewOf(c.probe.copies, view).Binned(2)
			copies = append(copies, small)
			e.add(detailOf(small))
			meanAngle += c.angles[view] / float64(count)
		}
		for i := 0; i < count && e.areParallel(); i++ {
			e.mass += massAlong(copies[i], e.direction())
		}
		return meanAngle
	}
	low, high := gather(&o.low, 0), gather(&o.high, len(c.views)-count)
	middle := gather(&o.middle, (len(c.views)-count)/2)
	o.reach = min(middle-low, high-middle)
	return o
}

// isLong reports whether the specimen is long and straight at all tilts, as a needle is.
func (o outline) isLong() bool {
	return o.low.areParallel() && o.middle.areParallel() && o.high.areParallel()
}

// keepsSlant reports whether a long specimen lies at a slant that tilting doesn't change, so that it turns about itself.
// A turn about y would foreshorten x, and so change the slant at one end of the series at least.
func (o outline) keepsSlant() bool {
	const leastChange = 2 // degrees
	slant := o.middle.direction()
	foreshortened := math.Atan(math.Tan(slant*math.Pi/180)*math.Cos(o.reach*math.Pi/180)) * 180 / math.Pi
	expected := math.Abs(slant - foreshortened)
	change := max(math.Abs(o.low.direction()-slant), math.Abs(o.high.direction()-slant))
	return o.isLong() && expected >= leastChange && change < expected/2
}

// turnsAboutItself reports whether a long specimen has the same direction and about the same mass at all tilts.
// A rod that lies across the axis keeps its direction too, but tilting swings 1 / cos θ times as much of it into the field.
func (o outline) turnsAboutItself() bool {
	const mostTurn, leastGrowth = 3, 0.2 // degrees; a share of the mass
	expected := 1/math.Cos(o.reach*math.Pi/180) - 1
	isAlike := func(end edges) bool {
		return math.Abs(math.Remainder(end.direction()-o.middle.direction(), 180)) < mostTurn && end.mass < (1+expected/4)*o.middle.mass
	}
	return o.isLong() && expected > leastGrowth && isAlike(o.low) && isAlike(o.high)
}

// wobbles reports whether a long specimen, which lies in a direction in degrees from y, jumps sideways from view to view.
// [chain.fit] must allow a slab's features to move across the axis. A needle moves as a whole, so it must move at an even pace.
func (c *chain) wobbles(direction float64) bool {
	const (
		leastLinks            = 8
		copyPixels, ownPixels = 0.75, 1.5 // the usual change of pace must be more than both
	)
	sin, cos := math.Sincos(direction * math.Pi / 180)
	sideways := func(link match) float64 { return link.x*cos + link.y*sin }
	step := func(link match) float64 { return c.angles[link.to] - c.angles[link.from] }
	var changes []float64
	for i := 1; i < len(c.links); i++ {
		if before, link := c.links[i-1], c.links[i]; step(before) > 0 {
			changes = append(changes, math.Abs(sideways(link)-sideways(before)*step(link)/step(before)))
		}
	}
	return len(changes) >= leastLinks && median(changes) > max(copyPixels, ownPixels/c.probe.factor)
}
