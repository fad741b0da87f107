// Package mrcio reads and writes the files of tomography: MRC2014 volumes and stacks, the sidecars (the text files that IMOD, AreTomo
// and SerialEM keep beside a tilt series), defocus files and lists of points. It also writes TIFF stacks and meshes.
//
// Arrays are [z][y][x] with x fastest; in a stack, z counts the views. Every error names its file.
package mrcio

// Volume is a 3D array of samples: a tomogram, or a stack of views.
type Volume struct {
	NX, NY, NZ int
	Data       []float32 // [z][y][x]
	VoxelSize  float64   // Å; 0 if unknown
	// Origin is where sample (0, 0, 0) lies, in Å along x, y and z. Sample i of an
	// axis lies at Origin + i VoxelSize.
	Origin [3]float64
}

// NewVolume returns a volume of zeros.
func NewVolume(nx, ny, nz int) *Volume {
	return &Volume{NX: nx, NY: ny, NZ: nz, Data: make([]float32, nx*ny*nz)}
}

// At returns the sample at a position, counted from 0.
func (v *Volume) At(x, y, z int) float32 {
	return v.Data[(z*v.NY+y)*v.NX+x]
}

// Section returns the [y][x] plane at z. It shares the volume's memory.
func (v *Volume) Section(z int) []float32 {
	size := v.NX * v.NY
	return v.Data[z*size : (z+1)*size : (z+1)*size]
}

// Crop copies a box that lies inside the volume, given along x, y and z. Each voxel of the copy is the mean of bin³ voxels, and any
// remainder at the far faces is dropped. A side that is shorter than bin gives one voxel.
func (v *Volume) Crop(corner, size [3]int, bin int) *Volume {
	var cell, shape [3]int
	for axis, length := range size {
		cell[axis] = min(bin, length)
		shape[axis] = max(length/bin, 1)
	}
	part := NewVolume(shape[0], shape[1], shape[2])
	part.VoxelSize = v.VoxelSize * float64(bin)
	for axis, origin := range v.Origin {
		part.Origin[axis] = origin + (float64(corner[axis])+float64(cell[axis]-1)/2)*v.VoxelSize
	}
	sums := make([]float32, shape[0]*cell[0])
	weight := 1 / float32(cell[0]*cell[1]*cell[2])
	for line := range shape[1] * shape[2] {
		y, z := corner[1]+line%shape[1]*cell[1], corner[2]+line/shape[1]*cell[2]
		clear(sums)
		for i := range cell[1] * cell[2] {
			for x, value := range v.Section(z + i/cell[1])[(y+i%cell[1])*v.NX+corner[0]:][:len(sums)] {
				sums[x] += value
			}
		}
		for x, sum := range sums {
			part.Data[line*shape[0]+x/cell[0]] += weight * sum
		}
	}
	return part
}
