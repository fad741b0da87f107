package imageops

import (
	"runtime/debug"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/internal/machine"
)

// Box is a part of a volume. Its arrays are in the order z, y, x.
type Box struct{ Min, Size [3]int }

// BoxOf returns the box that covers a whole volume.
func BoxOf(v *mrcio.Volume) Box { return Box{Size: [3]int{v.NZ, v.NY, v.NX}} }

// Voxels returns the number of voxels in the box.
func (b Box) Voxels() int { return b.Size[0] * b.Size[1] * b.Size[2] }

// Bytes returns the memory that a volume of the box's size takes.
func (b Box) Bytes() int64 { return 4 * int64(b.Size[0]) * int64(b.Size[1]) * int64(b.Size[2]) }

// Within returns the intersection of two boxes.
func (b Box) Within(other Box) Box {
	for axis := range 3 {
		end := min(b.Min[axis]+b.Size[axis], other.Min[axis]+other.Size[axis])
		b.Min[axis] = max(b.Min[axis], other.Min[axis])
		b.Size[axis] = max(0, end-b.Min[axis])
	}
	return b
}

// Section returns one section of the box, counted from its first.
func (b Box) Section(z int) Box {
	b.Min[0] += z
	b.Size[0] = 1
	return b
}

// Grown returns the box with a margin added on every side.
func (b Box) Grown(margin int) Box {
	for axis := range 3 {
		b.Min[axis] -= margin
		b.Size[axis] += 2 * margin
	}
	return b
}

// Halved returns the box of the result of [Halved] for a volume of this box's size.
func (b Box) Halved() Box {
	return Box{Size: [3]int{(b.Size[0] + 1) / 2, (b.Size[1] + 1) / 2, (b.Size[2] + 1) / 2}}
}

// Lines returns the box with its range in y replaced.
func (b Box) Lines(first, count int) Box {
	b.Min[1] = first
	b.Size[1] = count
	return b
}

// From returns the box with its position counted from another box's corner.
func (b Box) From(other Box) Box {
	for axis := range 3 {
		b.Min[axis] -= other.Min[axis]
	}
	return b
}

// NewVolume returns a volume of zeros of the box's size.
func (b Box) NewVolume() *mrcio.Volume {
	volume := mrcio.NewVolume(b.Size[2], b.Size[1], b.Size[0])
	machine.PreferHugePages(volume.Data)
	return volume
}

// Cube returns a cubic box with its corner at the origin.
func Cube(side int) Box { return Box{Size: [3]int{side, side, side}} }

// Centred returns a box of the given size about the middle of this one.
func (b Box) Centred(size [3]int) Box {
	for axis := range 3 {
		b.Min[axis] += (b.Size[axis] - size[axis]) / 2
	}
	return Box{b.Min, size}
}

// lineStart returns the index of a position in an array that holds the box. The position counts from the same origin as Min.
func (b Box) lineStart(z, y, x int) int {
	return ((z-b.Min[0])*b.Size[1]+y-b.Min[1])*b.Size[2] + x - b.Min[2]
}

// EachLine visits the lines of part that lie in both a and b.
// It gives each line's start in an array that holds a, and in one that holds b.
func EachLine(part, a, b Box, visit func(inA, inB, length int)) {
	part = part.Within(a).Within(b)
	for z := part.Min[0]; z < part.Min[0]+part.Size[0] && part.Size[2] > 0; z++ {
		for y := part.Min[1]; y < part.Min[1]+part.Size[1]; y++ {
			visit(a.lineStart(z, y, part.Min[2]), b.lineStart(z, y, part.Min[2]), part.Size[2])
		}
	}
}

// Crop returns a copy of a part of a volume. Voxels outside the volume are 0.
func Crop(v *mrcio.Volume, box Box) *mrcio.Volume {
	part := box.NewVolume()
	EachLine(box, box, BoxOf(v), func(to, from, length int) { copy(part.Data[to:to+length], v.Data[from:]) })
	return part
}

// Paste copies src, which holds the box from, into dst, which holds the box to, as far as the boxes overlap.
func Paste(dst *mrcio.Volume, to Box, src *mrcio.Volume, from Box) {
	EachLine(from, to, from, func(to, from, length int) { copy(dst.Data[to:to+length], src.Data[from:]) })
}

// Copy returns a copy of a volume's voxels.
func Copy(v *mrcio.Volume) *mrcio.Volume { return Crop(v, BoxOf(v)) }

// ReleaseLarge returns freed memory to the system at once if the given volume is large.
// Left to itself, the garbage collector would let the heap double first.
func ReleaseLarge(like *mrcio.Volume) {
	if like != nil && len(like.Data) > 1<<23 {
		debug.FreeOSMemory()
	}
}
