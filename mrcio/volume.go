// Package mrcio reads and writes MRC2014 files, and reads the text files that
// IMOD, AreTomo and SerialEM keep beside a tilt series.
//
// Arrays are [z][y][x] with x fastest; in a stack, z counts the views. Every
// error names its file.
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
