package projection

import (
	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/grid"
)

// Views are a stack and its geometry.
type Views struct {
	Geometry Geometry
	Stack    *mrcio.Volume
}

// Of returns the views of a box within their volume. The stack may be shared.
func (v Views) Of(box grid.Box) Views {
	g := &v.Geometry
	g.ShiftZ += float64(2*box.Min[0]+box.Size[0]-g.NZ) / 2
	g.ShiftX += float64(2*box.Min[2]+box.Size[2]-g.NX) / 2
	g.NZ, g.NX = box.Size[0], box.Size[2]
	if box.Size[1] != v.Stack.NY {
		v.Stack = grid.Crop(v.Stack, grid.Box{Min: [3]int{0, box.Min[1], 0}, Size: [3]int{v.Stack.NZ, box.Size[1], v.Stack.NX}})
	}
	return v
}
