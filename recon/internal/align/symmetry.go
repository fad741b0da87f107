package align

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/recon/internal/imageops"
	"github.com/unwedge/unwedge/recon/internal/simd"
)

// OfCentres returns a focus on the centres about which the views are symmetric. It shares this one's memory.
// The reach is the radius of the largest object, as a share of the field's longer side.
//
// Each view sees another part of a smooth membrane edge-on, so views that drift bend the membrane and leave
// it sharp. But a vesicle or a tube has one centre for all views, and that is a marker.
func (f *Focus) OfCentres(reachShare float64) *Focus {
	centres := &Focus{frame: f.frame, focusMemory: f.focusMemory, isOfCentres: true}
	centres.views = make([]imageops.Image, len(f.views))
	var indices []int
	for index, view := range f.views {
		if view.Pixels != nil {
			indices = append(indices, index)
		}
	}
	for group := range slices.Chunk(indices, simd.RowLanes) {
		f.mapSymmetry(centres.views, group, reachShare)
	}
	return centres
}

// mapSymmetry sets each pixel of some views' maps to the sum of the products of opposite pixels round it.
func (f *Focus) mapSymmetry(maps []imageops.Image, indices []int, reachShare float64) {
	width, height := f.views[indices[0]].Width, f.views[indices[0]].Height
	reach := int(reachShare * float64(max(width, height)))
	// The lanes are the views. The second copy is turned by 180°, so that opposite pixels run the same way.
	upright, turned := imageops.NewBand(width*height), imageops.NewBand(width*height)
	for lane, index := range indices {
		maps[index] = imageops.NewImage(width, height)
		for at, value := range f.views[index].Pixels {
			upright[at][lane] = value
			turned[len(turned)-1-at][lane] = value
		}
	}
	f.pool.For(height, func(_, y int) {
		for x := range width {
			var sum simd.Row
			for dy := 1; dy < min(reach, y+1, height-y); dy++ {
				across := min(int(math.Sqrt(float64(reach*reach-dy*dy))), x, width-1-x)
				above, below := (y-dy)*width+x-across, len(turned)-1-((y+dy)*width+x+across)
				products := simd.DotRows(upright[above:][:2*across+1], turned[below:])
				simd.Add.Apply(sum[:], sum[:], products[:], 0)
			}
			for lane, index := range indices {
				maps[index].Pixels[y*width+x] = max(sum[lane], 0) // An edge is the opposite of symmetric, and marks no centre.
			}
		}
	})
	for _, index := range indices {
		// A centre is sharper than a pixel, and its cube would be drawn to the grid.
		maps[index] = softened(maps[index])
		maps[index].Subtract(blurred(maps[index], 2))
	}
}
