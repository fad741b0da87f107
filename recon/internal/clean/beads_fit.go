package clean

import (
	"context"
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/tomo"
)

const (
	fitSteps     = 30
	leastDamping = 0.01 // relative to a gain of about 1 for the measured frequencies
)

// tap is the weight with which a voxel of a line adds to a pixel of a view.
type tap struct {
	voxel, pixel int
	weight       float64
}

// taps returns the taps of Joseph's projector for a line's voxels, in order of pixel.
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

// pixelValue is a sample of a view's line.
type pixelValue struct {
	pixel int
	value float64
}

// addBackProjection adds a ramp-filtered line, times the view's share of the angles, to the voxels.
func addBackProjection(voxels []float32, taps []tap, line []pixelValue, radians float64) {
	pixel, filtered := -1, 0.0
	for _, t := range taps {
		if t.pixel != pixel {
			pixel, filtered = t.pixel, 0
			for _, sample := range line {
				filtered += tomo.RampKernel(sample.pixel-pixel) * sample.value
			}
		}
		voxels[t.voxel] += float32(radians * t.weight * filtered)
	}
}

func project(voxels []float32, taps []tap) (line []pixelValue) {
	for _, t := range taps {
		if len(line) == 0 || line[len(line)-1].pixel != t.pixel {
			line = append(line, pixelValue{pixel: t.pixel})
		}
		line[len(line)-1].value += t.weight * float64(voxels[t.voxel])
	}
	return line
}

// neighboursOf returns the indices of each voxel's four neighbours in its line, or -1 for those outside the beads.
func neighboursOf(voxels []voxel) [][4]int {
	indices := map[[2]int]int{}
	neighbours := make([][4]int, len(voxels))
	for i, v := range voxels {
		indices[[2]int{v.x, v.z}] = i + 1
	}
	for i, v := range voxels {
		for side, at := range [4][2]int{{v.x - 1, v.z}, {v.x + 1, v.z}, {v.x, v.z - 1}, {v.x, v.z + 1}} {
			neighbours[i][side] = indices[at] - 1
		}
	}
	return neighbours
}

// roughen sets dst to the gradient of a penalty on steps between neighbours. Without that penalty, the fit would
// explain noise and the specimen beside a bead by alternating black and white voxels.
func roughen(dst, values []float32, voxels []voxel, neighbours [][4]int) {
	for i, v := range voxels {
		dst[i] = 0
		for _, j := range neighbours[i] {
			if j < 0 {
				dst[i] += float32(v.damping) * values[i]
			} else {
				dst[i] += float32(min(v.damping, voxels[j].damping)) * (values[i] - values[j])
			}
		}
	}
}

// solveLine fits the values of a line's voxels to the views. The squared error is weighted by the ramp filter,
// so that the specimen in front of a bead and behind it hardly counts.
func (b *Beads) solveLine(ctx context.Context, y int, stack *mrcio.Volume, radians float64) {
	voxels := b.lines[y]
	taps := make([][]tap, stack.NZ)
	residual := mrcio.NewVolume(len(voxels), 1, 1)
	line := make([]pixelValue, stack.NX)
	for view := range taps {
		for u := range line {
			line[u] = pixelValue{u, float64(stack.At(u, y, view))}
		}
		taps[view] = b.taps(y, view)
		addBackProjection(residual.Data, taps[view], line, radians)
	}
	neighbours := neighboursOf(voxels)
	system := tomo.System{Matrix: func(dst, src *mrcio.Volume) error {
		roughen(dst.Data, src.Data, voxels, neighbours)
		for _, taps := range taps {
			addBackProjection(dst.Data, taps, project(src.Data, taps), radians)
		}
		return nil
	}}
	values := mrcio.NewVolume(len(voxels), 1, 1)
	_ = system.Solve(ctx, values, residual, fitSteps) // It fails only if ctx ends, which the caller reports.
	for i, value := range values.Data {
		voxels[i].value = float64(value)
	}
}
