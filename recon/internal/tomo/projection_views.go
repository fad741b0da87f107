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

// Of returns the views of a box within their volume. The stack may be shared.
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

// Box is the whole of the views' volume.
func (v Views) Box() imageops.Box {
	return imageops.Box{Size: [3]int{v.Geometry.NZ, v.Stack.NY, v.Geometry.NX}}
}

// Halved returns the views of the volume that [grid.Halved] makes. Its rays are half as many voxels long.
func (v Views) Halved(pool *parallel.Pool) Views {
	g, stack := v.Geometry, imageops.HalvedViews(pool, v.Stack)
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

// SubtractInto replaces a prediction of the views by what it leaves of them.
// A slab's pixels of exactly 0 are occluded or were never recorded, so they leave nothing.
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
