package tomo

import "github.com/unwedge/unwedge/mrcio"

// KeepUsed clears the rays that leave a slab's box through its sides.
func (g Geometry) KeepUsed(stacks ...*mrcio.Volume) {
	for _, stack := range stacks {
		for line := range stack.NZ * stack.NY {
			start, end := g.Used(line / stack.NY)
			clear(stack.Data[line*stack.NX:][:start])
			clear(stack.Data[line*stack.NX:][end:stack.NX])
		}
	}
}

// Halves deals copies of the views to two sets, in order of angle.
func (v Views) Halves() (halves [2]Views) {
	for half, indices := range v.Geometry.Halves() {
		halves[half] = v.Select(indices)
	}
	return halves
}
