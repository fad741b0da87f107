package render

import (
	"math"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Block is a part of a volume, and where its first voxel lies along x, y and z.
type Block struct {
	Corner [3]int
	Volume *mrcio.Volume
}

// Blocks are all that is known of a volume. Earlier ones lie on top.
type Blocks []Block

// At is the voxel at a point, if a block holds it.
func (blocks Blocks) At(point [3]int) (value float32, found bool) {
	for _, block := range blocks {
		x, y, z := point[0]-block.Corner[0], point[1]-block.Corner[1], point[2]-block.Corner[2]
		if volume := block.Volume; min(x, y, z) >= 0 && x < volume.NX && y < volume.NY && z < volume.NZ {
			return volume.At(x, y, z), true
		}
	}
	return 0, false
}

// within is a section as a block sees it.
func (b Block) within(section Section) Section {
	_, _, through := section.Plane.Axes()
	return Section{Volume: b.Volume, Plane: section.Plane, Index: section.Index - b.Corner[through], Slab: section.Slab}
}

// faces tells whether a block is spread out along a plane, and doesn't just cross it.
func (b Block) faces(plane Plane) bool {
	across, up, through := plane.Axes()
	shape := Shape(b.Volume)
	return shape[through] <= min(shape[across], shape[up])
}

// Known tells whether there is anything to see of a section.
func (s Section) Known() bool {
	return s.Exists() && (s.Blocks == nil || slices.ContainsFunc(*s.Blocks, func(b Block) bool { return b.faces(s.Plane) && b.within(s).Exists() }))
}

// paste fills a slice from a section's blocks, and with NaN where there are none.
func (s Section) paste(slice *mrcio.Volume) {
	for i := range slice.Data {
		slice.Data[i] = float32(math.NaN())
	}
	across, up, _ := s.Plane.Axes()
	for _, block := range slices.Backward(*s.Blocks) {
		if section := block.within(s); block.faces(s.Plane) && section.Exists() {
			part := section.cut()
			for row := range part.NY {
				copy(slice.Data[(block.Corner[up]+row)*slice.NX+block.Corner[across]:], part.Data[row*part.NX:][:part.NX])
			}
		}
	}
}
