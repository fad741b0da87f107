package tomo

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// Views are a stack and its geometry.
type Views struct {
	Geometry Geometry
	Stack    *mrcio.Volume
}

// Of returns the views of a box within their volume. It shares the stack if the box has the stack's height.
func (v Views) Of(box imageops.Box) Views {
	g := &v.Geometry
	g.ShiftZ += float64(2*box.Min[0]+box.Size[0]-g.NZ) / 2
	g.ShiftX += float64(2*box.Min[2]+box.Size[2]-g.NX) / 2
	g.NZ, g.NX = box.Size[0], box.Size[2]
	if box.Size[1] != v.Stack.NY {
		v.Stack = imageops.Crop(v.Stack, imageops.Box{Min: [3]int{0, box.Min[1], 0}, Size: [3]int{v.Stack.NZ, box.Size[1], v.Stack.NX}})
	}
	return v
}

// Box returns the whole of the views' volume.
func (v Views) Box() imageops.Box {
	return imageops.Box{Size: [3]int{v.Geometry.NZ, v.Stack.NY, v.Geometry.NX}}
}

// Halved returns the views of the volume that [imageops.Halved] makes. Their values are halved, since each ray crosses half as many voxels.
func (v Views) Halved(pool *parallel.Pool) Views {
	g := v.Geometry
	stack := imageops.HalvedViews(pool, v.Stack)
	imageops.Rescale(stack, 0.5, 0)
	if stack.NX < 2 { // A projector needs two pixels.
		stack = imageops.Crop(stack, imageops.Box{Min: [3]int{0, 0, -1}, Size: [3]int{stack.NZ, stack.NY, 3}})
	}
	// An odd side is rounded up, which moves the volume's centre by half of a fine voxel.
	g.ShiftX, g.ShiftZ = (g.ShiftX+float64(g.NX%2)/2)/2, (g.ShiftZ+float64(g.NZ%2)/2)/2
	g.NX, g.NZ, g.Width = (g.NX+1)/2, (g.NZ+1)/2, stack.NX
	return Views{g, stack}
}

// Select returns copies of some of the views.
func (v Views) Select(indices []int) Views {
	return Views{v.Geometry.Select(indices), SelectViews(v.Stack, indices)}
}

// SubtractInto replaces a prediction of the views by its residual. In a slab, a pixel of exactly 0 is occluded
// or was never recorded, so its residual is 0.
func (v Views) SubtractInto(pool *parallel.Pool, prediction *mrcio.Volume) {
	pool.For(prediction.NZ, func(_, view int) {
		residual := prediction.Section(view)
		for i, value := range v.Stack.Section(view) {
			if value == 0 && v.Geometry.Rays == Slab {
				residual[i] = 0
			} else {
				residual[i] = value - residual[i]
			}
		}
	})
}

// SelectViews returns copies of some of a stack's views.
func SelectViews(views *mrcio.Volume, indices []int) *mrcio.Volume {
	selected := mrcio.NewVolume(views.NX, views.NY, len(indices))
	selected.VoxelSize = views.VoxelSize
	for i, index := range indices {
		copy(selected.Section(i), views.Section(index))
	}
	return selected
}

// Halves returns copies of the views in two sets, which alternate in order of angle.
func (v Views) Halves() (halves [2]Views) {
	for half, indices := range v.Geometry.Halves() {
		halves[half] = v.Select(indices)
	}
	return halves
}
