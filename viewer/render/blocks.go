package render

import (
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Block is a part of a volume, and where its first voxel lies along x, y and z.
type Block struct {
	Corner [3]int
	Volume *mrcio.Volume
}

// Blocks holds the known parts of a volume. Where blocks overlap, the earlier one counts.
type Blocks []Block

// At returns the voxel at a point, or NaN if no block holds it.
func (blocks Blocks) At(point [3]int) float32 {
	for _, block := range blocks {
		x, y, z := point[0]-block.Corner[0], point[1]-block.Corner[1], point[2]-block.Corner[2]
		if volume := block.Volume; min(x, y, z) >= 0 && x < volume.NX && y < volume.NY && z < volume.NZ {
			return volume.At(x, y, z)
		}
	}
	return missing
}

// within returns a section of the whole volume as a section of the block.
func (b Block) within(section Section) Section {
	_, _, through := section.Plane.Axes()
	return Section{Volume: b.Volume, Plane: section.Plane, Index: section.Index - b.Corner[through], Slab: section.Slab}
}

// faces reports whether a block is thinnest across a plane, as a block that was cut for that plane is.
func (b Block) faces(plane Plane) bool {
	across, up, through := plane.Axes()
	shape := Shape(b.Volume)
	return shape[through] <= min(shape[across], shape[up])
}

// Nearest returns the index of the section that is nearest to a given one, among those that the blocks hold a part of.
func (blocks Blocks) Nearest(plane Plane, index int) (nearest int, found bool) {
	_, _, through := plane.Axes()
	for _, block := range blocks {
		first := block.Corner[through]
		held := max(first, min(index, first+Shape(block.Volume)[through]-1))
		if block.faces(plane) && (!found || max(held-index, index-held) < max(nearest-index, index-nearest)) {
			nearest, found = held, true
		}
	}
	return nearest, found
}

// paste fills a slice from a section's blocks, and with NaN where there are none.
func (s Section) paste(slice *mrcio.Volume) {
	for i := range slice.Data {
		slice.Data[i] = missing
	}
	across, up, _ := s.Plane.Axes()
	for _, block := range slices.Backward(*s.Blocks) {
		if section := block.within(s); block.faces(s.Plane) && section.Exists() {
			part := section.Cut()
			for row := range part.NY {
				copy(slice.Data[(block.Corner[up]+row)*slice.NX+block.Corner[across]:], part.Data[row*part.NX:][:part.NX])
			}
		}
	}
}
