package gold

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/unwedge/unwedge/mrcio"
)

const (
	fitSteps = 30
	damping  = 0.01 // beside a gain of about 1 for what was measured
)

// tap is what a voxel of a line adds to a pixel of a view.
type tap struct {
	voxel, pixel int
	weight       float64
}

// taps are those of Joseph's projector, in order of pixel.
func (b *Beads) taps(y, view int) (taps []tap) {
	g := b.geometry
	start, stepX, stepZ := g.Line(view)
	reach := max(math.Abs(stepX), math.Abs(stepZ))
	for i, v := range b.lines[y] {
		u := start + float64(v.x)*stepX + float64(v.z)*stepZ
		for pixel := max(0, int(math.Ceil(u-reach))); pixel < g.Width && float64(pixel) < u+reach; pixel++ {
			taps = append(taps, tap{i, pixel, (1 - math.Abs(float64(pixel)-u)/reach) / reach})
		}
	}
	slices.SortStableFunc(taps, func(a, b tap) int { return a.pixel - b.pixel })
	return taps
}

// ramp is the ramp filter's kernel.
func ramp(distance int) float64 {
	switch {
	case distance == 0:
		return 0.25
	case distance%2 == 0:
		return 0
	}
	return -1 / (math.Pi * math.Pi * float64(distance*distance))
}

// pixelValue is a sample of a view's line.
type pixelValue struct {
	pixel int
	value float64
}

// addBackProjection adds a ramp-filtered line, times the view's share of the angles, to the voxels.
func addBackProjection(voxels []float64, taps []tap, line []pixelValue, radians float64) {
	pixel, filtered := -1, 0.0
	for _, t := range taps {
		if t.pixel != pixel {
			pixel, filtered = t.pixel, 0
			for _, sample := range line {
				filtered += ramp(sample.pixel-pixel) * sample.value
			}
		}
		voxels[t.voxel] += radians * t.weight * filtered
	}
}

func project(voxels []float64, taps []tap) (line []pixelValue) {
	for _, t := range taps {
		if len(line) == 0 || line[len(line)-1].pixel != t.pixel {
			line = append(line, pixelValue{pixel: t.pixel})
		}
		line[len(line)-1].value += t.weight * voxels[t.voxel]
	}
	return line
}

// fitLine sets the values of a line's voxels by conjugate gradients. The squared
// error is ramp-weighted, so the specimen before and behind a bead doesn't count towards it.
func (b *Beads) fitLine(y int, stack *mrcio.Volume, radians float64) {
	count, taps := len(b.lines[y]), make([][]tap, stack.NZ)
	residual, line := make([]float64, count), make([]pixelValue, stack.NX)
	for view := range taps {
		for u := range line {
			line[u] = pixelValue{u, float64(stack.At(u, y, view))}
		}
		taps[view] = b.taps(y, view)
		addBackProjection(residual, taps[view], line, radians)
	}
	direction, image, energy := slices.Clone(residual), make([]float64, count), floats.Dot(residual, residual)
	for step, least := 0, 1e-12*energy; step < fitSteps && energy > least; step++ {
		floats.ScaleTo(image, damping, direction)
		for _, taps := range taps {
			addBackProjection(image, taps, project(direction, taps), radians)
		}
		length := energy / floats.Dot(direction, image)
		for i := range direction {
			b.lines[y][i].value += length * direction[i]
		}
		floats.AddScaled(residual, -length, image)
		next := floats.Dot(residual, residual)
		floats.AddScaledTo(direction, residual, next/energy, direction)
		energy = next
	}
}
