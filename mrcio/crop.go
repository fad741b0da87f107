package mrcio

// Crop copies a box that lies inside the volume, given along x, y and z. Each voxel of the copy is the mean of
// bin³, and what is left over at the far faces is dropped. A side shorter than bin gives one voxel.
func (v *Volume) Crop(corner, size [3]int, bin int) *Volume {
	var cell, shape [3]int
	for axis, length := range size {
		cell[axis], shape[axis] = min(bin, length), max(length/bin, 1)
	}
	part := NewVolume(shape[0], shape[1], shape[2])
	part.VoxelSize = v.VoxelSize * float64(bin)
	for axis, origin := range v.Origin {
		part.Origin[axis] = origin + (float64(corner[axis])+float64(cell[axis]-1)/2)*v.VoxelSize
	}
	sums, weight := make([]float32, shape[0]*cell[0]), 1/float32(cell[0]*cell[1]*cell[2])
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
