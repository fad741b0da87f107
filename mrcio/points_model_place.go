package mrcio

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

// pickedImage is the whole image that a model was picked on.
type pickedImage struct {
	size  [3]int
	frame modelFrame
}

func widened(v [3]float32) r3.Vec {
	return r3.Vec{X: float64(v[0]), Y: float64(v[1]), Z: float64(v[2])}
}

func arrayOf(v r3.Vec) [3]float64 { return [3]float64{v.X, v.Y, v.Z} }

// position converts voxels from the image's corner to Å along IMOD's own axes.
func (p pickedImage) position(voxels [3]float64) r3.Vec {
	scale := widened(p.frame.Scale)
	angles := r3.Scale(-radiansADegree, widened(p.frame.Rotation))
	at := r3.Sub(r3.Vec{X: voxels[0] * scale.X, Y: voxels[1] * scale.Y, Z: voxels[2] * scale.Z}, widened(p.frame.Origin))
	at = r3.Rotate(at, angles.X, r3.Vec{X: 1})
	at = r3.Rotate(at, angles.Y, r3.Vec{Y: 1})
	return r3.Rotate(at, angles.Z, r3.Vec{Z: 1})
}

// space returns the smallest grid along IMOD's own axes that holds the image.
func (p pickedImage) space() PointSpace {
	space := PointSpace{VoxelSize: float64(p.frame.Scale[0])}
	var along [3][]float64
	for _, corner := range r3.NewBox(0, 0, 0, float64(p.size[0]), float64(p.size[1]), float64(p.size[2])).Vertices() {
		for axis, value := range arrayOf(p.position(arrayOf(corner))) {
			along[axis] = append(along[axis], value)
		}
	}
	for axis, values := range along {
		space.Origin[axis] = slices.Min(values)
		space.Size[axis] = int(math.Round((slices.Max(values) - slices.Min(values)) / space.VoxelSize))
	}
	return space
}

// is reports whether the image is the given tomogram, in any orientation.
func (p pickedImage) is(space PointSpace) bool {
	hasOrigin := true
	for axis, origin := range p.frame.Origin { // Programs differ on an origin's sign.
		hasOrigin = hasOrigin && math.Abs(math.Abs(float64(origin))-math.Abs(space.Origin[axis])) < 0.01
	}
	return p.size == space.Size && (hasOrigin || p.space().Size != p.size)
}

// movePoints changes every point, and multiplies the radii by a factor.
func movePoints(sets []PointSet, factor float64, move func([3]float64) [3]float64) {
	for at := range sets {
		set := &sets[at]
		set.Radius *= factor
		for i, point := range set.Points {
			set.Points[i] = move(point)
		}
		for i := range set.Radii {
			set.Radii[i] *= factor
		}
	}
}

// placeModel converts model coordinates to voxels, and returns the space that those are measured in. That is either the given space, or
// the whole image that the points were picked on, with its rotation undone.
func placeModel(sets []PointSet, header modelHeader, frame modelFrame, space PointSpace) PointSpace {
	if header.Flags&modelFlipped != 0 {
		header.Size[1], header.Size[2] = header.Size[2], header.Size[1]
		movePoints(sets, 1, func(p [3]float64) [3]float64 { return [3]float64{p[0], p[2], p[1]} })
	}
	movePoints(sets, 1, fromModel)
	// A model that was made from a list names no image, and its size is only how far its points reach.
	if !(slices.Min(frame.Scale[:]) > 0 && slices.Max(frame.Scale[:]) < 1e6) || slices.Min(header.Size[:]) < 1 {
		return space
	}
	if header.Flags&modelHasOrigin == 0 {
		frame.Origin = frame.Translation
	}
	movePoints(sets, 1, func(p [3]float64) [3]float64 { // 3dmod may have loaded only a part of the image.
		for axis, scale := range frame.Scale {
			p[axis] += float64((frame.Origin[axis] - frame.Translation[axis]) / scale)
		}
		return p
	})
	image := pickedImage{[3]int{int(header.Size[0]), int(header.Size[1]), int(header.Size[2])}, frame}
	if image.is(space) {
		return space
	}
	picked := image.space()
	movePoints(sets, 1, func(p [3]float64) [3]float64 {
		for axis, value := range arrayOf(image.position([3]float64{p[0] + 0.5, p[1] + 0.5, p[2] + 0.5})) {
			p[axis] = (value-picked.Origin[axis])/picked.VoxelSize - 0.5
		}
		return p
	})
	// IMOD takes a pixel of an unknown size to be 1 Å.
	if picked.VoxelSize != 1 && space.VoxelSize > 0 {
		return picked
	}
	scaleToField(sets, picked.Size, space.Size)
	return space
}

// scaleToField moves points from one grid to another with the same centre. It does so only if both cover fields of the same shape, as
// one tomogram does at two binnings.
func scaleToField(sets []PointSet, from, to [3]int) {
	const rounding = 2 // voxels of the coarser grid
	factor := float64(to[0]) / float64(from[0])
	if !(factor > 0) || math.Abs(factor*float64(from[1])-float64(to[1])) > rounding*max(factor, 1) {
		return
	}
	movePoints(sets, factor, func(p [3]float64) [3]float64 {
		for axis, index := range p {
			p[axis] = float64(to[axis]-1)/2 + factor*(index-float64(from[axis]-1)/2)
		}
		return p
	})
}
