package render

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/unwedge/unwedge/mrcio"
)

// Box is a cube about a particle.
type Box struct {
	Centre r3.Vec
	Axes   *r3.Mat // takes an offset in the box's own voxels to one in the world
}

// Boxes are cubes of one size. As in RELION, their centre is the voxel at half of the side.
type Boxes struct {
	All  []Box
	Side int // voxels
}

// Cut returns how many of the boxes reach beyond any of some grids.
func (b Boxes) Cut(grids ...Grid) (count int) {
	first, last := float64(-b.Side/2), float64(b.Side-1-b.Side/2)
	corners := r3.NewBox(first, first, first, last, last, last).Vertices()
	for _, box := range b.All {
		leaves := func(corner r3.Vec) bool {
			position := r3.Add(box.Centre, box.Axes.MulVec(corner))
			return slices.ContainsFunc(grids, func(grid Grid) bool { return !grid.Holds(grid.Voxel(position)) })
		}
		if slices.ContainsFunc(corners, leaves) {
			count++
		}
	}
	return count
}

// CentralSections returns the XY, XZ and YZ sections of [Boxes.Mean] as the three of a stack, at a small share of its cost.
func (b Boxes) CentralSections(ctx context.Context, source Source, progress func(float64)) (*mrcio.Volume, error) {
	return b.meanOn(ctx, source, []Slice{XY.Through(r3.Vec{}), XZ.Through(r3.Vec{}), YZ.Through(r3.Vec{})}, progress)
}

// Mean returns the mean of a source's values in the boxes. Each voxel is the mean of the boxes that have it within the source, so nothing
// is made up beyond the source's faces. A voxel that no box has takes the mean of the others.
func (b Boxes) Mean(ctx context.Context, source Source, progress func(float64)) (*mrcio.Volume, error) {
	planes := make([]Slice, b.Side)
	for z := range planes {
		planes[z] = XY.Through(r3.Vec{Z: float64(z - b.Side/2)})
	}
	return b.meanOn(ctx, source, planes, progress)
}

// meanOn returns the mean on some planes, which are given in a box's own voxels.
func (b Boxes) meanOn(ctx context.Context, source Source, planes []Slice, progress func(float64)) (*mrcio.Volume, error) {
	const groupSize = 64 // so few boxes add up exactly enough in float32
	side := b.Side
	mean := mrcio.NewVolume(side, side, len(planes))
	sums := make([]float64, len(mean.Data))
	counts := make([]float32, len(mean.Data))
	for done := 0; done < len(b.All) && ctx.Err() == nil; done += groupSize {
		progress(float64(done) / float64(len(b.All)))
		inRows(side*len(planes), func(first, end int) {
			groupSums := make([]float32, (end-first)*side)
			for _, box := range b.All[done:min(done+groupSize, len(b.All))] {
				for row := first; row < end && ctx.Err() == nil; row++ {
					plane := planes[row/side]
					start := r3.Add(box.Centre, box.Axes.MulVec(plane.At(float64(-side/2), float64(row%side-side/2))))
					step := r3.Scale(1/source.Grid.VoxelSize, box.Axes.MulVec(plane.Across))
					source.addLine(groupSums[(row-first)*side:][:side], counts[row*side:][:side], source.Grid.Index(start), step)
				}
			}
			for i, sum := range groupSums {
				sums[first*side+i] += float64(sum)
			}
		})
	}
	var total, samples float64
	for i, count := range counts {
		total += sums[i]
		samples += float64(count)
	}
	for i, count := range counts {
		mean.Data[i] = float32(total / max(samples, 1))
		if count > 0 {
			mean.Data[i] = float32(sums[i] / float64(count))
		}
	}
	return mean, ctx.Err()
}
