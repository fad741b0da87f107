package phantom

import (
	"math"

	"github.com/unwedge/unwedge/mrcio"
)

// SlabWidth returns how wide a slab must be for every ray of a field to stay within it. The two
// differ by an even number, so that they share a middle. Rays beyond 80° leave the slab.
func SlabWidth(field, thickness int, angles []float64) int {
	var steepest float64
	for _, angle := range angles {
		steepest = max(steepest, min(math.Abs(angle), 80))
	}
	sin, cos := math.Sincos(steepest * math.Pi / 180)
	return field + 2*(reach+int(math.Ceil(((float64(field)+float64(thickness)*sin)/cos-float64(field))/2)))
}

// Slab returns a specimen cut flat above and below, as a lamella is, with empty ice in its
// outermost sections and a mean of 0. It is mirrored at its sides until it has the given width.
func Slab(specimen *mrcio.Volume, width int) *mrcio.Volume {
	slab := mrcio.NewVolume(width, specimen.NY, specimen.NZ)
	slab.VoxelSize = specimen.VoxelSize
	ice := float32(specimen.Stats().Min)
	left := (width - specimen.NX) / 2
	empty := min(3, float64(slab.NZ)/8)
	for z := range slab.NZ {
		depth := float64(min(z, slab.NZ-1-z)) + 0.5
		kept := float32(min(max((depth-empty)/2, 0), 1))
		for i := range slab.Section(z) {
			slab.Section(z)[i] = kept * (specimen.At(mirror(i%width-left, specimen.NX), i/width, z) - ice)
		}
	}
	mean := float32(slab.Stats().Mean)
	for i := range slab.Data {
		slab.Data[i] -= mean
	}
	return slab
}

// mirror folds an index into 0 to length-1.
func mirror(index, length int) int {
	index = (index%(2*length) + 2*length) % (2 * length)
	return min(index, 2*length-1-index)
}

// Widened returns a specimen mirrored at its sides until it has the given width.
func Widened(specimen *mrcio.Volume, width int) *mrcio.Volume {
	wide := mrcio.NewVolume(width, specimen.NY, specimen.NZ)
	left := (width - specimen.NX) / 2
	for i := range wide.Data {
		wide.Data[i] = specimen.Data[i/width*specimen.NX+mirror(i%width-left, specimen.NX)]
	}
	return wide
}
