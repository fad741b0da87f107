// Package imageops cuts boxes from volumes, and does arithmetic on their voxels.
package imageops

import (
	"runtime/debug"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/machine"
)

// Box is a part of a volume. Its fields are z, y, x.
type Box struct{ Min, Size [3]int }

// BoxOf is all of a volume.
func BoxOf(v *mrcio.Volume) Box { return Box{Size: [3]int{v.NZ, v.NY, v.NX}} }

// Voxels is the box's volume.
func (b Box) Voxels() int { return b.Size[0] * b.Size[1] * b.Size[2] }

// Bytes is the memory of a volume of the box's size.
func (b Box) Bytes() int64 { return 4 * int64(b.Size[0]) * int64(b.Size[1]) * int64(b.Size[2]) }

// Within is the part of the box that lies in another.
func (b Box) Within(other Box) Box {
	for axis := range 3 {
		end := min(b.Min[axis]+b.Size[axis], other.Min[axis]+other.Size[axis])
		b.Min[axis] = max(b.Min[axis], other.Min[axis])
		b.Size[axis] = max(0, end-b.Min[axis])
	}
	return b
}

// Section is the box's section number z.
func (b Box) Section(z int) Box {
	b.Min[0], b.Size[0] = b.Min[0]+z, 1
	return b
}

// Grown reaches farther on every side.
func (b Box) Grown(margin int) Box {
	for axis := range 3 {
		b.Min[axis] -= margin
		b.Size[axis] += 2 * margin
	}
	return b
}

// Halved is the box of a [Halved] volume of this size.
func (b Box) Halved() Box {
	return Box{Size: [3]int{(b.Size[0] + 1) / 2, (b.Size[1] + 1) / 2, (b.Size[2] + 1) / 2}}
}

// Lines is the box with other lines of y.
func (b Box) Lines(first, count int) Box {
	b.Min[1], b.Size[1] = first, count
	return b
}

// From counts the box's position from another's corner.
func (b Box) From(other Box) Box {
	for axis := range 3 {
		b.Min[axis] -= other.Min[axis]
	}
	return b
}

// NewVolume returns zeros of the box's size.
func (b Box) NewVolume() *mrcio.Volume {
	volume := mrcio.NewVolume(b.Size[2], b.Size[1], b.Size[0])
	machine.PreferHugePages(volume.Data)
	return volume
}

// Cube is a box at the origin.
func Cube(side int) Box { return Box{Size: [3]int{side, side, side}} }

// Centred is a box of the given size about the middle of this one.
func (b Box) Centred(size [3]int) Box {
	for axis := range 3 {
		b.Min[axis] += (b.Size[axis] - size[axis]) / 2
	}
	return Box{b.Min, size}
}

// lineStart is the index, in an array that holds the box, of a position in the box's own frame of reference.
func (b Box) lineStart(z, y, x int) int {
	return ((z-b.Min[0])*b.Size[1]+y-b.Min[1])*b.Size[2] + x - b.Min[2]
}

// EachLine visits the lines of part, giving where each starts in arrays that hold the boxes a and b.
func EachLine(part, a, b Box, visit func(inA, inB, length int)) {
	part = part.Within(a).Within(b)
	for z := part.Min[0]; z < part.Min[0]+part.Size[0] && part.Size[2] > 0; z++ {
		for y := part.Min[1]; y < part.Min[1]+part.Size[1]; y++ {
			visit(a.lineStart(z, y, part.Min[2]), b.lineStart(z, y, part.Min[2]), part.Size[2])
		}
	}
}

// Crop copies a part of a volume. What lies outside the volume is 0.
func Crop(v *mrcio.Volume, box Box) *mrcio.Volume {
	part := box.NewVolume()
	EachLine(box, box, BoxOf(v), func(to, from, length int) { copy(part.Data[to:to+length], v.Data[from:]) })
	return part
}

// Paste copies a volume that holds one box into a volume that holds another, as far as they overlap.
func Paste(dst *mrcio.Volume, to Box, src *mrcio.Volume, from Box) {
	EachLine(from, to, from, func(to, from, length int) { copy(dst.Data[to:to+length], src.Data[from:]) })
}

// Copy is Crop for all of a volume.
func Copy(v *mrcio.Volume) *mrcio.Volume { return Crop(v, BoxOf(v)) }

// ReleaseLarge returns freed memory at once if volumes are as large as the given
// one. Left to itself, the collector would let the heap double first.
func ReleaseLarge(like *mrcio.Volume) {
	if like != nil && len(like.Data) > 1<<23 {
		debug.FreeOSMemory()
	}
}
