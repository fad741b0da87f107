// Package mrcio reads and writes MRC2014 files and the angle lists that go with
// tilt series.
//
// Arrays are [z][y][x] with x fastest; in a stack, z counts the views. Every
// error names its file.
package mrcio

import "math"

// Volume is a 3D array of samples: a tomogram, or a stack of views.
type Volume struct {
	NX, NY, NZ int
	Data       []float32 // [z][y][x]
	VoxelSize  float64   // Å; 0 if unknown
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

// Stats describes the finite samples of a volume.
type Stats struct {
	Min, Max, Mean float64
	Deviation      float64 // standard deviation; MRC calls it RMS
	NonFinite      int     // how many samples are NaN or infinite
}

// Stats measures the volume. With no finite sample, all but NonFinite are 0.
func (v *Volume) Stats() Stats {
	low, high := float32(math.MaxFloat32), float32(-math.MaxFloat32)
	// Sums are taken about one sample, so that a large offset costs no precision.
	var pivot, sum, squares float64
	count := 0
	for _, value := range v.Data {
		if value-value != 0 {
			continue
		}
		if count == 0 {
			pivot = float64(value)
		}
		count++
		if value < low {
			low = value
		}
		if value > high {
			high = value
		}
		offset := float64(value) - pivot
		sum += offset
		squares += offset * offset
	}
	if count == 0 {
		return Stats{NonFinite: len(v.Data)}
	}
	mean := sum / float64(count)
	return Stats{
		Min: float64(low), Max: float64(high), Mean: pivot + mean,
		Deviation: math.Sqrt(max(0, squares/float64(count)-mean*mean)),
		NonFinite: len(v.Data) - count,
	}
}
