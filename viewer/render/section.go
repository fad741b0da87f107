// Package render turns volumes into pixels, for the window and for PNG files
// alike. It needs no display.
//
// A slice is an [mrcio.Volume] of one section. Its first row is drawn at the
// bottom, so that y points up, as in 3dmod.
package render

import (
	"slices"

	"github.com/unwedge/unwedge/mrcio"
)

// Plane is the orientation of a slice.
type Plane int

// The planes. YZ has z across and y up, so that it lines up with XY.
const (
	XY Plane = iota
	XZ
	YZ
)

func (p Plane) String() string { return [...]string{"XY", "XZ", "YZ"}[p] }

// Axes tells which of the volume's axes (0 is x) run across, up and through a slice.
func (p Plane) Axes() (across, up, through int) {
	axes := [...][3]int{{0, 1, 2}, {0, 2, 1}, {2, 1, 0}}[p]
	return axes[0], axes[1], axes[2]
}

// AxisName is "x", "y" or "z".
func AxisName(axis int) string { return "xyz"[axis : axis+1] }

// Shape is a volume's size along x, y and z.
func Shape(volume *mrcio.Volume) [3]int { return [3]int{volume.NX, volume.NY, volume.NZ} }

// Recentre maps a voxel of one shape to the voxel of another that lies as far
// from its centre. The result may lie outside.
func Recentre(point, from, to [3]int) [3]int {
	for axis := range point {
		point[axis] += to[axis]/2 - from[axis]/2
	}
	return point
}

// Section names one slice of a volume.
type Section struct {
	Volume *mrcio.Volume
	Minus  *mrcio.Volume // optional: subtracted from Volume, whose shape it has
	Blocks *Blocks       // optional: they stand in for Volume, which gives only the shape
	Plane  Plane
	Index  int // counted from 0
	Slab   int // how many slices about Index are averaged; fewer at the faces
}

// Exists tells whether the section lies inside a volume.
func (s Section) Exists() bool {
	_, _, through := s.Plane.Axes()
	return s.Volume != nil && s.Index >= 0 && s.Index < Shape(s.Volume)[through]
}

// cut returns the slice of a section that exists. It may share the volume's memory.
func (s Section) cut() *mrcio.Volume { return s.cutInto(new([]float32)) }

// cutInto is cut with memory to reuse, which it enlarges if need be. Touching
// fresh memory would cost more than reading the volume.
func (s Section) cutInto(memory *[]float32) *mrcio.Volume {
	across, up, through := s.Plane.Axes()
	shape := Shape(s.Volume)
	slab := max(s.Slab, 1)
	first, end := max(s.Index-(slab-1)/2, 0), min(s.Index+slab/2+1, shape[through])
	slice := &mrcio.Volume{NX: shape[across], NY: shape[up], NZ: 1, VoxelSize: s.Volume.VoxelSize}
	if s.Plane == XY && end-first == 1 && s.Minus == nil && s.Blocks == nil {
		slice.Data = s.Volume.Section(first)
		return slice
	}
	area := slice.NX * slice.NY
	*memory = slices.Grow((*memory)[:0], 2*area)
	if slice.Data = (*memory)[:area]; s.Blocks != nil {
		s.paste(slice)
		return slice
	}
	averageSlab(slice.Data, s.Volume, s.Plane, first, end)
	if s.Minus != nil {
		subtrahend := (*memory)[area : 2*area]
		averageSlab(subtrahend, s.Minus, s.Plane, first, end)
		addScaled(slice.Data, subtrahend, -1)
	}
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

// gather is a loop of its own because every load misses the cache, and the
// shorter the loop, the more of them the CPU keeps in flight.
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
