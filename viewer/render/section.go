// Package render turns volumes into pixels, for the window and for PNG files
// alike. It needs no display.
//
// A slice is an [mrcio.Volume] of one section. Its first row is drawn at the
// bottom, so that y points up, as in 3dmod.
package render

import "github.com/unwedge/unwedge/mrcio"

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
func (s Section) cut() *mrcio.Volume {
	across, up, through := s.Plane.Axes()
	shape := Shape(s.Volume)
	slab := max(s.Slab, 1)
	first, end := max(s.Index-(slab-1)/2, 0), min(s.Index+slab/2+1, shape[through])
	slice := &mrcio.Volume{NX: shape[across], NY: shape[up], NZ: 1, VoxelSize: s.Volume.VoxelSize}
	if s.Blocks != nil {
		s.paste(slice)
		return slice
	}
	if s.Plane == XY && end-first == 1 && s.Minus == nil {
		slice.Data = s.Volume.Section(first)
		return slice
	}
	slice.Data = make([]float32, slice.NX*slice.NY)
	weight := 1 / float32(end-first)
	addSlab(slice.Data, s.Volume, s.Plane, first, end, weight)
	if s.Minus != nil {
		addSlab(slice.Data, s.Minus, s.Plane, first, end, -weight)
	}
	return slice
}

// addSlab adds the slices from first up to end, each times weight.
func addSlab(slice []float32, volume *mrcio.Volume, plane Plane, first, end int, weight float32) {
	nx := volume.NX
	switch plane {
	case XY:
		for z := first; z < end; z++ {
			addScaled(slice, volume.Section(z), weight)
		}
	case XZ:
		for z := range volume.NZ {
			for y := first; y < end; y++ {
				addScaled(slice[z*nx:][:nx], volume.Section(z)[y*nx:], weight)
			}
		}
	case YZ:
		column := make([]float32, volume.NY)
		for z := range volume.NZ {
			for x := first; x < end; x++ {
				gather(column, volume.Section(z)[x:], nx)
				for y, value := range column {
					slice[y*volume.NZ+z] += weight * value
				}
			}
		}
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
