// Package render turns volumes into pixels, for the window and for PNG files
// alike. It needs no display.
//
// Positions are in the world's unit, which is Å wherever a voxel size is known.
// An image's first row is drawn at the bottom, so that y points up, as in 3dmod.
package render

import (
	"fmt"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Plane is the orientation of an orthogonal slice.
type Plane int

// The planes. YZ has z across and y up, so that it lines up with XY.
const (
	XY Plane = iota
	XZ
	YZ
)

func (p Plane) String() string { return [...]string{"XY", "XZ", "YZ"}[p] }

// Axes returns the volume's axes (0 is x) that run across, up and through a slice.
func (p Plane) Axes() (across, up, through int) {
	axes := [...][3]int{{0, 1, 2}, {0, 2, 1}, {2, 1, 0}}[p]
	return axes[0], axes[1], axes[2]
}

// AxisName returns "x", "y" or "z".
func AxisName(axis int) string { return "xyz"[axis : axis+1] }

// Section is an orthogonal slice in a volume's own voxels.
type Section struct {
	Volume *mrcio.Volume
	Blocks *Blocks // optional: if set, they hold the voxels, and Volume gives only the shape
	Plane  Plane
	Index  int // counted from 0
	Slab   int // how many slices around Index are averaged; fewer at the faces
}

// Exists reports whether the section lies inside a volume.
func (s Section) Exists() bool {
	_, _, through := s.Plane.Axes()
	return s.Volume != nil && s.Index >= 0 && s.Index < Shape(s.Volume)[through]
}

// Cut returns the slice of a section that exists. It may share the volume's memory.
func (s Section) Cut() *mrcio.Volume { return s.cutInto(new([]float32)) }

// cutInto is [Section.Cut] with memory to reuse, which it enlarges if need be. Touching
// fresh memory would cost more than reading the volume.
func (s Section) cutInto(memory *[]float32) *mrcio.Volume {
	across, up, through := s.Plane.Axes()
	shape := Shape(s.Volume)
	slab := max(s.Slab, 1)
	first, end := max(s.Index-(slab-1)/2, 0), min(s.Index+slab/2+1, shape[through])
	slice := &mrcio.Volume{NX: shape[across], NY: shape[up], NZ: 1, VoxelSize: s.Volume.VoxelSize}
	if s.Plane == XY && end-first == 1 && s.Blocks == nil {
		slice.Data = s.Volume.Section(first)
		return slice
	}
	*memory = slices.Grow((*memory)[:0], slice.NX*slice.NY)
	slice.Data = (*memory)[:slice.NX*slice.NY]
	if s.Blocks != nil {
		s.paste(slice)
		return slice
	}
	averageSlab(slice.Data, s.Volume, s.Plane, first, end)
	return slice
}

// averageSlab sets slice to the mean of the slices from first up to end.
func averageSlab(slice []float32, volume *mrcio.Volume, plane Plane, first, end int) {
	nx, ny, nz := volume.NX, volume.NY, volume.NZ
	switch plane {
	case XY:
		averageRows(slice, volume.Data[first*nx*ny:], nx*ny, end-first)
	case XZ:
		for z := range nz {
			averageRows(slice[z*nx:][:nx], volume.Section(z)[first*nx:], nx, end-first)
		}
	case YZ:
		// Columns go in groups, so that the slice is written a cache line at a time.
		const group = 16
		columns := make([]float32, group*ny)
		for z := 0; z < nz; z += group {
			count := min(group, nz-z)
			for i := range count {
				averageRuns(columns[i*ny:][:ny], volume.Section(z + i)[first:], nx, end-first)
			}
			for y := range ny {
				gather(slice[y*nz+z:][:count], columns[y:], ny)
			}
		}
	}
}

// averageRows sets dst to the mean of some rows that lie stride apart.
func averageRows(dst, rows []float32, stride, count int) {
	if count == 1 {
		copy(dst, rows)
		return
	}
	blendRows(dst, rows, stride, slices.Repeat([]float32{1 / float32(count)}, count))
}

// averageRuns sets each of dst to the mean of a run of values. The runs start stride apart.
func averageRuns(dst, src []float32, stride, length int) {
	if length == 1 {
		gather(dst, src, stride)
		return
	}
	for i := range dst {
		var sum float32
		for _, value := range src[i*stride:][:length] {
			sum += value
		}
		dst[i] = sum / float32(length)
	}
}

// gather copies values that lie stride apart. It is a separate loop because every load misses the
// cache, and a shorter loop lets the CPU keep more loads in flight.
func gather(dst, src []float32, stride int) {
	for i := range dst {
		dst[i] = src[i*stride]
	}
}

func addScaled(dst, src []float32, weight float32) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] += weight * src[i]
	}
}

// String names a section for a caption, counting from 1.
func (s Section) String() string {
	_, _, through := s.Plane.Axes()
	switch words := fmt.Sprintf("%v, %s = %d", s.Plane, AxisName(through), s.Index+1); {
	case !s.Exists():
		return fmt.Sprintf("%v: outside", s.Plane)
	case s.Slab > 1:
		return fmt.Sprintf("%s, slab %d", words, s.Slab)
	default:
		return words
	}
}
